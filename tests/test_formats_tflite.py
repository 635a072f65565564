"""TensorFlow Lite models beside LiteRT."""

import itertools
import os
import subprocess
from pathlib import Path

import cv2
import foveal as fv
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from formats_support import Lite, assert_close, filled, run_foveal, run_litert
from python_support import PHOTO

IMAGE = (2, 7, 9, 4)
SAME, VALID = schema.Padding.SAME, schema.Padding.VALID
RESIZINGS = [(False, False), (True, False), (False, True)]  # align corners, half-pixel centres


def index_vector(values, kind):
    table = filled(getattr(schema, kind + "T")(), values=values)
    return getattr(schema.SparseIndexVector, kind), table


def sparse(m, block, kind, dtype):
    """A 4 x 6 matrix that stores only some of its blocks, row by row."""
    kept = m.random.random((4 // block[0], 6 // block[1])) < 0.6
    rows = filled(schema.DimensionMetadataT(), denseSize=len(kept))
    columns = filled(schema.DimensionMetadataT(), format=schema.DimensionType.SPARSE_CSR)
    columns.arraySegmentsType, columns.arraySegments = index_vector(
        [0, *kept.sum(1).cumsum()], kind
    )
    columns.arrayIndicesType, columns.arrayIndices = index_vector(list(kept.nonzero()[1]), kind)
    cut = [axis for axis in (0, 1) if block[axis] > 1]
    sparsity = filled(
        schema.SparsityParametersT(),
        traversalOrder=list(range(2 + len(cut))),
        blockMap=cut,
        dimMetadata=[rows, columns]
        + [filled(schema.DimensionMetadataT(), denseSize=block[axis]) for axis in cut],
    )
    values = m.w(kept.sum() * block[0] * block[1]).astype(dtype)
    dense = m.DENSIFY(m.marked(values, shape=[4, 6], sparsity=sparsity))
    if dtype == "f2":
        dense = m.DEQUANTIZE(m.marked(dense, type=schema.TensorType.FLOAT16))
    return m.ADD(m.x(4, 6), dense, options="Add")


def pool(m, kind, padding):
    window = {"filterHeight": 3, "filterWidth": 2, "strideH": 2, "strideW": 3}
    return m.node(kind, m.x(*IMAGE), options="Pool2D", padding=padding, **window)


def resize(m, kind, options):
    return [
        m.node(kind, m.x(*IMAGE), size, options=options, alignCorners=a, halfPixelCenters=h)
        for (a, h), size in itertools.product(RESIZINGS, ([11, 4], [1, 18]))
    ]


def integers(m, name):
    return m.marked(name, type=schema.TensorType.INT32)


def branch(taken):
    def case(m):
        m.subgraphs = [Lite(lambda s: s.MUL(s.x(2, 3), s.x(3))), Lite(other_branch)]
        inputs = m.feed(np.array([taken])), m.x(2, 3), m.x(3)
        return m.IF(*inputs, options="If", thenSubgraphIndex=1, elseSubgraphIndex=2)

    def other_branch(s):
        return s.TANH(s.SUB(s.x(2, 3), s.x(3)))

    return case


def loop(passes):
    def condition(s):
        count, _ = s.feed(np.int32(0)), s.x(2, 3)
        return s.marked(s.LESS(count, np.int32(passes)), type=schema.TensorType.BOOL)

    def body(s):
        count = s.marked(s.ADD(s.feed(np.int32(0)), np.int32(1)), type=schema.TensorType.INT32)
        return [count, s.MUL(s.x(2, 3), s.w(3))]

    def case(m):
        m.subgraphs = [Lite(condition), Lite(body)]
        indices = {"condSubgraphIndex": 1, "bodySubgraphIndex": 2}
        count, y = m.WHILE(np.int32(0), m.x(2, 3), options="While", outputs=2, **indices)
        m.marked(count, type=schema.TensorType.INT32)
        return y

    return case


CONTROL = {"IF": branch(True), "IF not": branch(False), "WHILE": loop(3), "WHILE not": loop(0)}
CASES = {
    "CONV_2D": lambda m: m.CONV_2D(
        m.x(*IMAGE), m.w(5, 2, 3, 4), m.w(5), options="Conv2D", strideH=2, strideW=3
    ),
    "CONV_2D, dilated": lambda m: m.CONV_2D(
        *(m.x(*IMAGE), m.w(5, 2, 3, 4), m.w(5)),
        **{"options": "Conv2D", "strideH": 1, "strideW": 1, "dilationHFactor": 3, "padding": VALID},
    ),
    "DEPTHWISE_CONV_2D": lambda m: m.DEPTHWISE_CONV_2D(
        *(m.x(*IMAGE), m.w(1, 3, 2, 8), m.w(8)),
        **{"options": "DepthwiseConv2D", "strideH": 1, "strideW": 1, "dilationWFactor": 2},
    ),
    "MAX_POOL_2D": lambda m: [pool(m, "MAX_POOL_2D", padding) for padding in (SAME, VALID)],
    "AVERAGE_POOL_2D": lambda m: [pool(m, "AVERAGE_POOL_2D", padding) for padding in (SAME, VALID)],
    "MEAN": lambda m: m.MEAN(m.x(*IMAGE), [1, 2], options="Reducer", keepDims=True),
    "REDUCE_MAX": lambda m: m.REDUCE_MAX(m.x(*IMAGE), [2, 1], options="Reducer"),
    "FULLY_CONNECTED": lambda m: m.FULLY_CONNECTED(
        m.x(2, 3, 4), m.w(5, 12), m.w(5), options="FullyConnected", fusedActivationFunction=1
    ),
    "FULLY_CONNECTED, keeping axes": lambda m: m.FULLY_CONNECTED(
        m.x(2, 3, 4), m.w(5, 4), None, options="FullyConnected", keepNumDims=True
    ),
    "RESIZE_BILINEAR": lambda m: resize(m, "RESIZE_BILINEAR", "ResizeBilinear"),
    "RESIZE_NEAREST_NEIGHBOR": lambda m: resize(
        m, "RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"
    ),
    "DEPTH_TO_SPACE": lambda m: m.DEPTH_TO_SPACE(
        m.x(1, 2, 3, 8), options="DepthToSpace", blockSize=2
    ),
    "ADD, SUB, MUL, DIV": lambda m: [
        m.node(kind.upper(), m.x(2, 1, 5), m.x(3, 1), options=kind)
        for kind in ("Add", "Sub", "Mul", "Div")
    ],
    "fused activations": lambda m: [
        m.MUL(m.x(9, 5), m.x(5), options="Mul", fusedActivationFunction=code) for code in (1, 2, 3)
    ],
    "MAXIMUM, MINIMUM": lambda m: [
        m.node(kind, m.x(2, 5), m.x(5)) for kind in ("MAXIMUM", "MINIMUM")
    ],
    "ADD_N": lambda m: m.ADD_N(m.x(2, 5), m.x(2, 5), m.w(2, 5)),
    "PRELU": lambda m: m.PRELU(m.x(*IMAGE), m.w(1, 1, 4)),
    "activations": lambda m: [
        m.node(kind, m.feed(m.w(3, 9) * 3))
        for kind in ("SQUARE", "ABS", "RELU", "RELU6", "LOGISTIC", "TANH")
    ],
    "more activations": lambda m: [
        m.node(kind, m.x(3, 9)) for kind in ("RELU_N1_TO_1", "RELU_0_TO_1", "HARD_SWISH")
    ],
    "LEAKY_RELU": lambda m: m.LEAKY_RELU(m.x(3, 9), options="LeakyRelu", alpha=0.2),
    "RSQRT": lambda m: m.RSQRT(m.feed(m.positive(3, 9))),
    "CAST": lambda m: integers(m, m.CAST(m.x(3, 9))),
    "DEQUANTIZE": lambda m: m.MUL(m.x(9), m.DEQUANTIZE(m.w(3, 9).astype("f2")), options="Mul"),
    "DENSIFY": lambda m: [
        sparse(m, (1, 1), "Uint8Vector", "f2"),
        sparse(m, (1, 3), "Uint16Vector", "f4"),
        sparse(m, (2, 2), "Int32Vector", "f4"),
    ],
    "SHAPE": lambda m: integers(m, m.SHAPE(m.x(*IMAGE), options="Shape", outType=2)),
    "RESHAPE": lambda m: [
        m.RESHAPE(m.x(1, 4, 6), [1, -1, 3]),
        m.RESHAPE(m.x(4, 6), [1, 24]),
        m.RESHAPE(m.x(4, 6), integers(m, m.SHAPE(m.x(3, 8), options="Shape", outType=2))),
    ],
    "RESHAPE by its options": lambda m: m.RESHAPE(m.x(4, 6), options="Reshape", newShape=[3, -1]),
    "SQUEEZE": lambda m: m.SQUEEZE(m.x(1, 3, 1, 2), options="Squeeze", squeezeDims=[2]),
    "EXPAND_DIMS": lambda m: m.EXPAND_DIMS(m.x(3, 2), -2),
    "TRANSPOSE": lambda m: m.TRANSPOSE(m.x(2, 3, 4), [1, 2, 0]),
    "CONCATENATION": lambda m: m.CONCATENATION(
        m.x(2, 3), m.x(2, 1), options="Concatenation", axis=-1
    ),
    "PACK": lambda m: m.PACK(m.x(2, 3), m.x(2, 3), options="Pack", valuesCount=2, axis=-1),
    "UNPACK": lambda m: m.UNPACK(m.x(2, 3, 4), options="Unpack", num=3, axis=1, outputs=3),
    "SPLIT": lambda m: m.SPLIT(-1, m.x(2, 6), options="Split", numSplits=3, outputs=3),
    "SPLIT_V": lambda m: m.SPLIT_V(
        m.x(2, 9), [2, -1, 1, 2], 1, options="SplitV", numSplits=4, outputs=4
    ),
    "GATHER": lambda m: m.GATHER(m.x(2, 5, 3), [4, 0], options="Gather", axis=1),
    "SLICE": lambda m: m.SLICE(m.x(*IMAGE), [0, 2, 1, 3], [1, -1, 4, 1]),
    "STRIDED_SLICE": lambda m: m.STRIDED_SLICE(
        *(m.x(*IMAGE), [1, 2, -2, 0], [2, 5, 0, 0], [1, 2, -3, 1]),
        **{"options": "StridedSlice", "beginMask": 2, "endMask": 8, "shrinkAxisMask": 1},
    ),
    "PAD": lambda m: m.PAD(m.x(*IMAGE), [[0, 0], [1, 2], [0, 1], [0, 3]]),
    "PADV2": lambda m: m.PADV2(m.x(3, 4), [[1, 0], [2, 3]], 1.5),
}


@pytest.mark.parametrize("name", CASES)
def test_operator(foveal, device, tmp_path, name):
    model = Lite(CASES[name])
    assert_close(model.run(foveal, tmp_path, "--device", device), model.expected(tmp_path))


@pytest.mark.parametrize("name", CONTROL)
def test_subgraphs(foveal, device, tmp_path, name):
    model = Lite(CONTROL[name])
    assert_close(model.run(foveal, tmp_path, "--device", device), model.expected(tmp_path))


def test_a_subgraph_that_uses_itself(foveal, tmp_path):
    model = Lite(lambda m: m.WHILE(m.x(1), options="While"))
    assert "uses itself" in foveal("inspect", *model.save(tmp_path), status=1).stderr


@pytest.mark.parametrize(
    ("name", "side", "darkest"), [("pose_detection", 224, -1), ("pose_landmark_full", 256, 0)]
)
def test_the_default_model_in_a_batch(foveal, blazepose, device, tmp_path, name, side, darkest):
    path = blazepose / f"{name}.tflite"
    photo = cv2.imread(PHOTO, cv2.IMREAD_COLOR_RGB)
    photo = cv2.resize(photo, (side, side)) / 255
    noise = np.random.default_rng(0).random(photo.shape)
    batch = (np.stack([photo, noise, photo[:, ::-1]]) * (1 - darkest) + darkest).astype("f4")
    wanted = [run_litert(path, {"input_1": image[None]}) for image in batch]
    got = run_foveal(foveal, tmp_path, [path], {"input_1": batch}, wanted[0], "--device", device)
    for i, tensors in enumerate(wanted):
        assert_close([array[i : i + 1] for array in got], tensors.values(), 1e-3)


@pytest.fixture(scope="session")
def mediapipe_modules():
    if not (python := os.environ.get("FOVEAL_MEDIAPIPE_PYTHON")):
        pytest.skip("FOVEAL_MEDIAPIPE_PYTHON does not name a Python that has mediapipe 0.10.21")
    where = "import importlib.util as u; print(u.find_spec('mediapipe').origin, end='')"
    return Path(subprocess.check_output([python, "-c", where], text=True)).parent / "modules"


@pytest.mark.parametrize(
    "name",
    [
        "pose_detection",
        "pose_landmark_full",
        "hand_recrop",
        "hand_landmark_full",
        "palm_detection_full",
        "face_detection_short_range",
        "face_landmark",
    ],
)
def test_mediapipe_model(mediapipe_modules, device, name):
    [path] = mediapipe_modules.glob(f"*/{name}.tflite")
    session = fv.Session(path, device=device)
    [port] = session.inputs
    photo = cv2.resize(cv2.imread(PHOTO, cv2.IMREAD_COLOR_RGB), port.shape[2:0:-1])
    batch = (np.stack([photo, photo[:, ::-1]]) / 255).astype("f4")
    wanted = [run_litert(path, {port.name: image[None]}) for image in batch]
    got = session.run(batch, list(wanted[0])).values()
    want = [np.concatenate([each[key] for each in wanted]) for key in wanted[0]]
    # On that model's mask, LiteRT's own two sets of kernels differ by 2e-4.
    assert_close(got, want, 1e-3 if name == "pose_landmark_full" else 1e-4)


def test_slices_and_reshapes_that_spell_out_a_batch_of_one_take_any(foveal, tmp_path):
    def case(m):
        x = m.marked(m.SLICE(m.x(1, 5, 6), [0, 1, 0], [1, 4, 6]), shape=[1, 4, 6])
        x = m.STRIDED_SLICE(x, [0, 0, 0], [1, 4, 3], [1, 1, 1], options="StridedSlice")
        return m.marked(m.RESHAPE(m.marked(x, shape=[1, 4, 3]), [1, 12]), shape=[1, 12])

    model = Lite(case)
    files, batch = model.save(tmp_path), model.w(3, 5, 6)
    want = [run_litert(files[0], {"t1": item[None]})[model.outputs[0]] for item in batch]
    got = run_foveal(foveal, tmp_path, files, {"t1": batch}, model.outputs)
    assert_close(got, [np.concatenate(want)])


@pytest.mark.parametrize(
    "case",
    [
        lambda m: m.marked(m.RESHAPE(m.x(1, 1, 6), [-1, 2]), shape=[3, 2]),
        lambda m: m.marked(m.TRANSPOSE(m.x(1, 1, 6), [1, 0, 2]), shape=[1, 1, 6]),
        lambda m: m.marked(m.EXPAND_DIMS(m.x(1, 1, 6), 0), shape=[1, 1, 1, 6]),
        lambda m: m.marked(m.REVERSE_V2(m.x(1, 1, 6), [0]), shape=[1, 1, 6]),
        lambda m: m.marked(m.GATHER(m.x(1, 1, 6), [0]), shape=[1, 1, 6]),
    ],
)
def test_a_model_that_would_mix_up_a_batch_takes_none(foveal, tmp_path, case):
    files = Lite(case).save(tmp_path)
    assert "shape 1x1x6" in foveal("bench", *files, "--shape", "2x1x6", status=2).stderr


def test_quantised_operators_are_refused_and_not_got_wrong(foveal, tmp_path):
    def case(m):
        scaling = filled(schema.QuantizationParametersT(), scale=[0.5], zeroPoint=[3])
        return m.MUL(m.x(3), m.DEQUANTIZE(m.marked(np.int8([1, 2, 3]), quantization=scaling)))

    assert "DEQUANTIZE (quantised)" in foveal("bench", *Lite(case).save(tmp_path), status=1).stderr


def test_operators_go_by_the_names_of_the_schema(foveal, tmp_path):
    names = [name for name, code in vars(schema.BuiltinOperator).items() if code in range(162)]
    names = [name for name in names if name not in ("CUSTOM", "IF", "WHILE")]
    model = Lite(lambda m: m.x(1), lambda m: [m.node(name, "t1", outputs=2)[1] for name in names])
    files = model.save(tmp_path)
    for (name, *_), output in list(zip(model.nodes, model.outputs[1:], strict=True))[::10]:
        assert f": {name}" in foveal("run", *files, "--target", output, status=1).stderr
