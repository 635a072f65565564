"""Operators that are written out in others, beside NumPy. tests/release has TensorFlow's word."""

import foveal as fv
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.standard_normal((2, 3, 4, 5, 3), "f4")
IDS, LEAST = np.int32([0, 0, 2]), np.finfo("f4").min
SAME = {"strides": [1, 2, 1, 1], "rates": [1, 1, 2, 1], "padding": "SAME"}
KERNEL, MEAN = Y[0, :3, :2], X.mean((1, 2), keepdims=True)


def windows(outside):
    padded = np.pad(X, [(0, 0), (0, 1), (1, 1), (0, 0)], constant_values=outside)
    return np.moveaxis(sliding_window_view(padded, (3, 3), (1, 2))[:, ::2, ..., ::2], 3, -1)


def groups(join, empty):
    return np.stack([join(X[:2], 0), np.full_like(X[0], empty), X[2]])


def with_diagonal(x, line):
    x = x.copy()
    x[..., range(3), range(3)] = line
    return x


CASES = {
    "ExtractImagePatches": ([X], {"ksizes": [1, 3, 2, 1], **SAME}, windows(0).reshape(3, 2, 5, 18)),
    "Dilation2D": ([X, KERNEL], SAME, (windows(-np.inf) + KERNEL).max((3, 4))),
    "SegmentSum": ([X, IDS], {}, groups(np.sum, 0)),
    "SegmentProd": ([X, IDS], {}, groups(np.prod, 1)),
    "SegmentMean": ([X, IDS], {}, groups(np.mean, 0)),
    "SegmentMin": ([X, IDS], {}, groups(np.min, 0)),
    "UnsortedSegmentMax": ([X, IDS, np.int32(3)], {}, groups(np.max, LEAST)),
    "DynamicPartition": ([X, IDS], {"num_partitions": 3}, X[:2]),
    "MatrixDiag": ([X], {}, X[..., None] * np.eye(3, dtype="f4")),
    "MatrixDiagPart": ([X], {}, X.diagonal(0, -2, -1)),
    "MatrixSetDiag": ([X, Y[:, :, 0]], {}, with_diagonal(X, Y[:, :, 0])),
    "Cross": ([X, Y], {}, np.cross(X, Y)),
    "LinSpace": ([*np.float32([1, -2]), np.int32(5)], {}, np.linspace(1, -2, 5, dtype="f4")),
    "AdjustContrastv2": ([X, np.float32(2)], {}, 2 * X - MEAN),
    "InTopK": (
        [np.float32([[1, 2, 3], [1, 1, 3], [np.nan, 1, 3]]), IDS],
        {"k": 2},
        IDS + [0, 1, -2] > 0,
    ),
    "Dequantize": (
        [np.uint8([0, 9]), *np.float32([-2.6, 252.4])],
        {"mode": "MIN_FIRST"},
        np.float32([-3, 6]),
    ),
    "FakeQuantWithMinMaxArgs": (
        [X],
        {"min": -0.6, "max": 0.9, "num_bits": 2},
        (2 * X).round().clip(-1, 2) / 2,
    ),
    "FusedPadConv2D": (
        [X, np.int32([[0, 0], [2, 1], [0, 3], [0, 0]]), Y[:1, :1, :3]],
        {"mode": "REFLECT", "strides": [1] * 4, "padding": "VALID"},
        np.pad(X, [(0, 0), (2, 1), (0, 3), (0, 0)], "reflect") @ Y[0, 0, :3],
    ),
    "SpaceToBatch": (
        [X[:1], np.int32([[0, 0], [0, 1]])],
        {"block_size": 2},
        np.stack([np.pad(X[0], [(0, 0), (0, 1), (0, 0)])[i::2, j::2] for i, j in np.ndindex(2, 2)]),
    ),
}


@pytest.mark.parametrize("op", CASES)
def test_operator(device, op):
    inputs, attributes, want = CASES[op]
    graph = fv.Builder()
    graph.node(
        "y", op, *(graph.input(f"x{i}", x.dtype) for i, x in enumerate(inputs)), **attributes
    )
    got = fv.Session(graph, device=device).run(tuple(inputs), "y")["y"]
    np.testing.assert_allclose(got, want, 1e-5, 1e-6, strict=True)


def test_assigning_to_a_slice(device):
    graph, want = fv.Builder(), X.copy()
    graph.node("v", "VariableV2", dtype=np.float32, shape=X.shape)
    graph.node("init", "Assign", "v", graph.constant("first", X))
    cut = {"from": [1, 3], "to": [2, 0], "by": [1, -2], "new": Y[0, :2]}
    operands = (graph.constant(*pair) for pair in cut.items())
    graph.node("y", "StridedSliceAssign", "v", *operands, shrink_axis_mask=1)
    session = fv.Session(graph, device=device)
    session.run(targets="init")
    session.run(targets="y")
    want[1, 3:0:-2] = Y[0, :2]
    np.testing.assert_array_equal(session.run((), "v")["v"], want, strict=True)


def test_another_diagonal_is_refused():
    graph = fv.Builder()
    graph.node("y", "MatrixDiagPartV3", *map(graph.constant, "xkp", (X, 1, 0.0)))
    with pytest.raises(fv.UnsupportedError, match="main diagonal"):
        fv.Session(graph).run()
