"""GraphDefs beside TensorFlow's recorded results. Single operators go beside their twins, on the
same numbers, in LiteRT (which shares TensorFlow's rules) or else in ONNX Runtime."""

import itertools

import numpy as np
import pytest
import test_formats_onnx as onnx_twins
import test_formats_tflite as lite_twins
from caffe_nets import wire_field
from formats_support import GraphDef, Lite, Onnx, assert_close, run_foveal
from test_formats_tflite import IMAGE, RESIZINGS

FIRST = {"data_format": "NCHW"}


def conv(m, **attributes):
    y = m.Conv2D(m.x(*IMAGE), m.w(5, 2, 3, 4).transpose(1, 2, 3, 0), **attributes)
    return m.BiasAdd(y, m.w(5))


def depthwise(m):
    window = {"strides": [1, 1, 1, 1], "dilations": [1, 1, 2, 1], "padding": "SAME"}
    y = m.DepthwiseConv2dNative(m.x(*IMAGE), m.w(3, 2, 4, 2), **window)
    return m.AddV2(y, m.w(8))


def pool(m, kind):
    window = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 3, 1]}
    return [m.node(kind, m.x(*IMAGE), padding=padding, **window) for padding in ("SAME", "VALID")]


def resize(m, kind):
    return [
        m.node(kind, m.x(*IMAGE), size, align_corners=a, half_pixel_centers=h)
        for (a, h), size in itertools.product(RESIZINGS, ([11, 4], [1, 18]))
    ]


def dense(m):
    y = m.MatMul(m.Reshape(m.x(2, 3, 4), [-1, 12]), m.w(5, 12), transpose_b=True)
    return m.Relu(m.BiasAdd(y, m.w(5)))


def channels_first_conv(m):
    y = m.Conv2D(
        m.x(*onnx_twins.IMAGE),
        m.w(5, 4, 3, 2).transpose(2, 3, 1, 0),
        strides=[1, 1, 1, 2],
        dilations=[1, 1, 2, 1],
        padding="EXPLICIT",
        explicit_paddings=[0, 0, 0, 0, 0, 2, 1, 3],
        **FIRST,
    )
    return m.BiasAdd(y, m.w(5), **FIRST)


def batch_norm(m):
    x, statistics = m.x(*onnx_twins.IMAGE), (m.w(4), m.w(4), m.w(4), m.positive(4))
    return m.FusedBatchNormV3(x, *statistics, epsilon=0.01, is_training=False, **FIRST)


def gemm(m):
    y = m.Mul(m.MatMul(m.x(5, 3), m.w(5, 4), transpose_a=True), 0.5)
    return m.Add(y, m.w(3, 1) * 2)


LITE_CASES = {
    "CONV_2D": lambda m: conv(m, strides=[1, 2, 3, 1], padding="SAME"),
    "CONV_2D, dilated": lambda m: conv(m, strides=[1] * 4, dilations=[1, 3, 1, 1], padding="VALID"),
    "DEPTHWISE_CONV_2D": depthwise,
    "MAX_POOL_2D": lambda m: pool(m, "MaxPool"),
    "AVERAGE_POOL_2D": lambda m: pool(m, "AvgPool"),
    "MEAN": lambda m: m.Mean(m.x(*IMAGE), [1, 2], keep_dims=True),
    "REDUCE_MAX": lambda m: m.Max(m.x(*IMAGE), [2, 1]),
    "FULLY_CONNECTED": dense,
    "RESIZE_BILINEAR": lambda m: resize(m, "ResizeBilinear"),
    "RESIZE_NEAREST_NEIGHBOR": lambda m: resize(m, "ResizeNearestNeighbor"),
    "DEPTH_TO_SPACE": lambda m: m.DepthToSpace(m.x(1, 2, 3, 8), block_size=2),
    "ADD, SUB, MUL, DIV": lambda m: [
        m.node(kind, m.x(2, 1, 5), m.x(3, 1)) for kind in ("Add", "Sub", "Mul", "RealDiv")
    ],
    "MAXIMUM, MINIMUM": lambda m: [
        m.node(kind, m.x(2, 5), m.x(5)) for kind in ("Maximum", "Minimum")
    ],
    "ADD_N": lambda m: m.AddN(m.x(2, 5), m.StopGradient(m.x(2, 5)), m.Identity(m.w(2, 5)), N=3),
    "activations": lambda m: [
        m.node(kind, m.feed(m.w(3, 9) * 3))
        for kind in ("Square", "Abs", "Relu", "Relu6", "Sigmoid", "Tanh")
    ],
    "LEAKY_RELU": lambda m: m.LeakyRelu(m.x(3, 9)),
    "RSQRT": lambda m: m.Rsqrt(m.CheckNumerics(m.feed(m.positive(3, 9)), message="")),
    "CAST": lambda m: m.Cast(m.x(3, 9), DstT=np.dtype("i4")),
    "SHAPE": lambda m: m.Shape(m.x(*IMAGE)),
    "SQUEEZE": lambda m: m.Squeeze(m.x(1, 3, 1, 2), squeeze_dims=[2]),
    "EXPAND_DIMS": lambda m: m.ExpandDims(m.x(3, 2), m.PlaceholderWithDefault(-2)),
    "TRANSPOSE": lambda m: m.Transpose(m.x(2, 3, 4), m.Identity([1, 2, 0])),
    "CONCATENATION": lambda m: m.ConcatV2(m.x(2, 3), m.Concat(0, m.x(2, 1)), -1),
    "PACK": lambda m: m.Pack(m.x(2, 3), m.x(2, 3), axis=-1),
    "UNPACK": lambda m: m.Unpack(m.x(2, 3, 4), num=3, axis=1, outputs=3),
    "SPLIT": lambda m: m.Split(-1, m.x(2, 6), num_split=3, outputs=3),
    "SPLIT_V": lambda m: m.SplitV(m.x(2, 9), [2, -1, 1, 2], 1, num_split=4, outputs=4),
    "GATHER": lambda m: m.GatherV2(m.Gather(m.x(2, 5, 3), [0, 1]), [4, 0], 1),
    "SLICE": lambda m: m.Slice(m.x(*IMAGE), [0, 2, 1, 3], [1, -1, 4, 1]),
    "STRIDED_SLICE": lambda m: m.StridedSlice(
        *(m.x(*IMAGE), [1, 2, -2, 0], [2, 5, 0, 0], [1, 2, -3, 1]),
        **{"begin_mask": 2, "end_mask": 8, "shrink_axis_mask": 1},
    ),
    "PAD": lambda m: m.Pad(m.x(*IMAGE), [[0, 0], [1, 2], [0, 1], [0, 3]]),
    "PADV2": lambda m: m.PadV2(m.x(3, 4), [[1, 0], [2, 3]], 1.5),
}
ONNX_CASES = {"Conv": channels_first_conv, "BatchNormalization": batch_norm, "Gemm": gemm}
CASES = {**LITE_CASES, **ONNX_CASES}


@pytest.mark.parametrize("name", CASES)
def test_operator(foveal, device, tmp_path, name):
    twin = Lite(lite_twins.CASES[name]) if name in LITE_CASES else Onnx(onnx_twins.CASES[name])
    got = GraphDef(CASES[name]).run(foveal, tmp_path, "--device", device)
    assert_close(got, twin.expected(tmp_path))


@pytest.mark.parametrize("name", ["small", "odd"])
def test_the_trained_pose_graph(foveal, shared, device, tmp_path, name):
    image, want = (np.load(shared / f"pose/golden/net/{name}_{x}.npy") for x in ("input", "output"))
    files, fetches = [shared / "pose/mobilenet_v2_small.pb"], ["Openpose/concat_stage7"]
    [got] = run_foveal(foveal, tmp_path, files, {"image:0": image}, fetches, "--device", device)
    np.testing.assert_allclose(got, want, 0, 2e-4, strict=True)


def test_a_short_list_of_values_repeats_its_last(foveal, tmp_path):
    lists = [b"", wire_field(5, 1.5), wire_field(5, np.float32([1, 2]).tobytes())]
    model = GraphDef(lambda m: [m.Const(value=m.tensor("float32", [4], x)) for x in lists])
    assert np.array_equal(model.run(foveal, tmp_path), [[0] * 4, [1.5] * 4, [1, 2, 2, 2]])


def test_a_long_chain_in_the_wrong_order_does_not_exhaust_the_stack(foveal, tmp_path):
    def chain(m):
        x = m.feed(np.float32([3]))
        for _ in range(50_000):
            x = m.Identity(x)
        return x

    assert np.array_equal(GraphDef(chain).run(foveal, tmp_path), [[3]])


def test_what_nothing_uses_is_an_output_and_a_cycle_is_named(foveal, tmp_path):
    path, node = tmp_path / "loop.pb", GraphDef.encode
    nodes = [node("x", "Placeholder", dtype=np.dtype("f4"), shape=(2,)), node("go", "NoOp")]
    nodes += [node("sum", "Add", ["x", "again", "^go"]), node("again", "Relu", ["sum"])]
    path.write_bytes(b"".join([*nodes, node("result", "Identity", ["sum:0"])]))
    assert "outputs:\n  result" in foveal("inspect", path, status=None).stdout
    assert "Relu (in a cycle)" in foveal("bench", path, status=1).stderr
