"""ONNX models beside ONNX Runtime."""

import itertools

import numpy as np
import onnx
import pytest
from caffe_nets import Net
from formats_support import Onnx, assert_close, run_foveal, run_onnxruntime

IMAGE = (2, 4, 7, 9)
LAST = 2**63 - 1


def tensor(values, dtype):
    return onnx.numpy_helper.from_array(np.array(values, dtype))


def resize_to_a_neighbour(m):
    x = m.x(*IMAGE)
    sizes = m.Concat(m.Shape(x, end=2), m.Shape(m.x(1, 1, 10, 5), start=-2), axis=0)
    return m.Resize(x, None, None, sizes, mode="linear")


def view_by_batch(m):
    x = m.x(*IMAGE)
    batch = m.Unsqueeze(m.Gather(m.Shape(x), 0), [0])
    return m.Reshape(x, m.Concat(batch, [-1], axis=0))


def pad_as_pytorch_writes_it(m):
    pairs = m.Concat([1, 2, 0, 3], m.ConstantOfShape([4], value=tensor([0], "i8")), axis=0)
    backwards = m.Slice(m.Reshape(pairs, [-1, 2]), [-1], [-LAST], [0], [-1])
    return m.Pad(m.x(*IMAGE), m.Reshape(m.Transpose(backwards, perm=[1, 0]), [-1]))


def squeeze_and_excite(m):
    x = m.Conv(m.x(*IMAGE), m.w(8, 4, 1, 1))
    gate = m.HardSigmoid(m.Conv(m.GlobalAveragePool(x), m.w(8, 8, 1, 1) / 20))
    return m.Gemm(m.Flatten(m.GlobalAveragePool(m.Mul(x, gate))), m.w(3, 8), m.w(3), transB=1)


def batch_norm(m, x, channels):
    statistics = m.w(channels), m.w(channels), m.w(channels), m.positive(channels)
    return m.BatchNormalization(x, *statistics, epsilon=0.01)


def window(**attributes):
    return {"kernel_shape": [3, 2], "strides": [2, 3], **attributes}


CASES = {
    "Conv": lambda m: m.Conv(
        m.x(*IMAGE), m.w(5, 4, 3, 2), m.w(5), pads=[0, 1, 2, 3], strides=[1, 2], dilations=[2, 1]
    ),
    "Conv in groups": lambda m: m.Conv(m.x(*IMAGE), m.w(6, 2, 3, 3), group=2, auto_pad="VALID"),
    "Conv, depthwise": lambda m: m.Conv(
        m.x(*IMAGE), m.w(8, 1, 2, 2), group=4, auto_pad="SAME_UPPER"
    ),
    "Conv, same lower": lambda m: m.Conv(m.x(*IMAGE), m.w(3, 4, 2, 4), auto_pad="SAME_LOWER"),
    "MaxPool": lambda m: m.MaxPool(m.x(*IMAGE), **window(pads=[1, 0, 2, 1])),
    "MaxPool, rounding up": lambda m: m.MaxPool(m.x(2, 4, 8, 10), **window(ceil_mode=1)),
    "MaxPool, dilated": lambda m: m.MaxPool(m.x(*IMAGE), **window(dilations=[2, 3])),
    "AveragePool": lambda m: m.AveragePool(m.x(*IMAGE), **window(pads=[1, 1, 2, 0])),
    "AveragePool with padding": lambda m: m.AveragePool(
        m.x(*IMAGE), **window(pads=[1, 1, 1, 1], count_include_pad=1)
    ),
    "GlobalAveragePool": lambda m: m.GlobalAveragePool(m.x(*IMAGE)),
    "GlobalMaxPool": lambda m: m.GlobalMaxPool(m.x(*IMAGE)),
    "ReduceMean": lambda m: m.ReduceMean(m.x(*IMAGE), [-1, -2]),
    "ReduceMax": lambda m: m.ReduceMax(m.x(*IMAGE), [1, 2], keepdims=0),
    "BatchNormalization": lambda m: batch_norm(m, m.x(*IMAGE), 4),
    "BatchNormalization, folded": lambda m: batch_norm(m, m.Conv(m.x(*IMAGE), m.w(5, 4, 1, 1)), 5),
    "BatchNormalization of rows": lambda m: batch_norm(m, m.x(2, 3, 5), 3),
    "BatchNormalization of any rank": lambda m: batch_norm(m, view_by_batch(m), 252),
    "InstanceNormalization": lambda m: m.InstanceNormalization(m.x(*IMAGE), m.w(4), m.w(4)),
    "DepthToSpace": lambda m: m.DepthToSpace(m.x(1, 8, 2, 3), blocksize=2),
    "DepthToSpace, CRD": lambda m: m.DepthToSpace(m.x(1, 8, 2, 3), blocksize=2, mode="CRD"),
    "Resize": lambda m: m.Resize(m.x(*IMAGE), None, [1.0, 1.0, 2.0, 1.5]),
    "Resize of two axes": lambda m: m.Resize(m.x(*IMAGE), None, None, [3, 11], axes=[2, 3]),
    "Resize to a neighbour": resize_to_a_neighbour,
    "Gemm": lambda m: m.Gemm(m.x(5, 3), m.w(5, 4), m.w(3, 1), transA=1, alpha=0.5, beta=2.0),
    "Gemm without C": lambda m: m.Gemm(m.x(3, 5), m.w(4, 5), transB=1),
    "MatMul": lambda m: m.MatMul(m.x(2, 3, 5), m.w(5, 4)),
    "Add, Sub, Mul, Div": lambda m: [
        m.node(kind, m.x(2, 1, 5), m.x(3, 1)) for kind in ("Add", "Sub", "Mul", "Div")
    ],
    "Sum, Max, Min": lambda m: [
        m.node(kind, m.x(2, 5), m.x(5), m.w(2, 1)) for kind in ("Sum", "Max", "Min")
    ],
    "PRelu": lambda m: m.PRelu(m.x(*IMAGE), m.w(4, 1, 1)),
    "activations": lambda m: [
        m.node(kind, m.x(3, 9))
        for kind in ("Abs", "Relu", "LeakyRelu", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish")
    ],
    "activations with attributes": lambda m: [
        m.LeakyRelu(m.x(3, 9), alpha=0.3),
        m.HardSigmoid(m.x(3, 9), alpha=0.1, beta=0.3),
    ],
    "Clip": lambda m: [m.Clip(m.x(3, 9), -1.0, 2.0), m.Clip(m.x(3, 9), None, 0.5)],
    "Clip by a fed bound": lambda m: m.Clip(m.x(3, 9), m.feed(np.array(0.25, "f4"))),
    "Cast": lambda m: m.Cast(m.x(3, 9), to=onnx.TensorProto.INT32),
    "Constant": lambda m: [
        m.Add(m.x(2), m.Constant(value=tensor([1, 2], "f4"))),
        m.Add(m.x(2), m.Constant(value_float=1.5)),
        m.Add(m.x(2), m.Constant(value_floats=[1.5, -3.0])),
        m.Reshape(m.x(6), m.Constant(value_ints=[-1, 2])),
        m.Gather(m.x(6, 2), m.Constant(value_int=-2)),
    ],
    "ConstantOfShape": lambda m: m.Mul(m.x(3), m.ConstantOfShape([2, 3], value=tensor([7], "f4"))),
    "Identity, Dropout": lambda m: m.Dropout(m.Identity(m.x(3, 4)), 0.5),
    "Shape": lambda m: m.Shape(m.x(*IMAGE), start=1, end=-1),
    "Reshape": lambda m: m.Reshape(m.x(*IMAGE), [0, -1, 3]),
    "Reshape by the batch": view_by_batch,
    "Flatten": lambda m: [m.Flatten(m.x(2, 3, 4, 2), axis=axis) for axis in (0, 1, 3, 4, -1, -3)],
    "Squeeze": lambda m: [m.Squeeze(m.x(1, 3, 1, 2)), m.Squeeze(m.x(1, 3, 1, 2), [-2])],
    "Unsqueeze": lambda m: m.Unsqueeze(m.x(3, 2), [-1, 1]),
    "Transpose": lambda m: [m.Transpose(m.x(2, 3, 4)), m.Transpose(m.x(2, 3, 4), perm=[1, 2, 0])],
    "Concat": lambda m: m.Concat(m.x(2, 3), m.w(2, 1), m.x(2, 2), axis=-1),
    "Split": lambda m: m.Split(m.x(2, 7), [1, 4, 2], axis=1, outputs=3),
    "Split evenly": lambda m: m.Split(m.x(2, 7), axis=-1, num_outputs=3, outputs=3),
    "Slice": lambda m: m.Slice(m.x(*IMAGE), [1, -2], [LAST, 0], [2, -1], [2, -3]),
    "Gather": lambda m: m.Gather(m.x(2, 3, 4), [2, -1, 0, 1], axis=1),
    "Pad": lambda m: m.Pad(m.x(*IMAGE), [0, 1, 2, -1, 0, 0, 1, 3], 1.5),
    "Pad as PyTorch writes it": pad_as_pytorch_writes_it,
    "squeeze and excite": squeeze_and_excite,
}

OLD_CASES = {
    "Upsample-7": lambda m: m.Upsample(m.x(*IMAGE), scales=[1.0, 1.0, 2.0, 3.0]),
    "Upsample-9": lambda m: m.Upsample(m.x(*IMAGE), [1.0, 1.0, 2.0, 3.0], mode="linear"),
    "Resize-10": lambda m: m.Resize(m.x(*IMAGE), [1.0, 1.0, 2.0, 3.0], mode="linear"),
    "Resize-11": lambda m: m.Resize(m.x(*IMAGE), m.w(0), m.w(0), [2, 4, 10, 10], mode="linear"),
    "Clip-9": lambda m: m.Clip(m.x(3, 9), min=0.0),
    "Pad-9": lambda m: m.Pad(m.x(3, 9), pads=[1, 2, 3, 0], value=2.0),
    "Slice-9": lambda m: m.Slice(m.x(3, 9), starts=[2], ends=[-1], axes=[1]),
    "Split-11": lambda m: m.Split(m.x(3, 9), split=[2, 1], outputs=2),
    "Squeeze-11": lambda m: m.Squeeze(m.Unsqueeze(m.x(3, 1), axes=[0]), axes=[2]),
    "ReduceMean-11": lambda m: m.ReduceMean(m.x(*IMAGE), axes=[2, 3], keepdims=0),
}


@pytest.mark.parametrize("name", CASES)
def test_operator(foveal, device, tmp_path, name):
    model = Onnx(CASES[name])
    assert_close(model.run(foveal, tmp_path, "--device", device), model.expected(tmp_path))


@pytest.mark.parametrize("name", OLD_CASES)
def test_operator_of_an_older_opset(foveal, tmp_path, name):
    model = Onnx(OLD_CASES[name], opset=int(name.split("-")[1]))
    assert_close(model.run(foveal, tmp_path), model.expected(tmp_path))


@pytest.mark.parametrize(
    "sampling", ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
)
def test_each_way_to_resize(foveal, device, tmp_path, sampling):
    ways = [{"mode": "linear"}]
    ways += [
        {"nearest_mode": x} for x in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    ]
    targets = [([1.0, 1.0, 2.0, 0.6],), (None, [1, 2, 1, 13]), (None, [1, 2, 12, 4])]
    model = Onnx(
        lambda m: [
            m.Resize(m.x(1, 2, 6, 8), None, *target, coordinate_transformation_mode=sampling, **way)
            for way, target in itertools.product(ways, targets)
        ]
    )
    assert_close(model.run(foveal, tmp_path, "--device", device), model.expected(tmp_path))


@pytest.mark.parametrize(
    "dtype", ["f2", "f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "b1"]
)
def test_weights_listed_as_numbers_read_like_raw_bytes(foveal, tmp_path, dtype):
    array = np.array([[-3, 0, 100], [1, -128, 7]]).astype(dtype)
    model = Onnx(lambda m: m.Identity(array))
    proto = model.proto()
    raw = proto.graph.initializer[0]
    raw.CopyFrom(onnx.helper.make_tensor(raw.name, raw.data_type, raw.dims, array))
    assert not raw.raw_data
    proto.graph.output[0].type.tensor_type.elem_type = raw.data_type
    onnx.save(proto, tmp_path / "listed.onnx")
    [got] = run_foveal(foveal, tmp_path, [tmp_path / "listed.onnx"], {}, model.outputs)
    np.testing.assert_array_equal(got, array, strict=True)


def test_a_float16_model_keeps_its_types(foveal, device, tmp_path):
    model = Onnx(
        lambda m: m.Relu(m.Conv(m.feed(m.w(*IMAGE).astype("f2")), m.w(3, 4, 3, 3).astype("f2")))
    )
    proto = onnx.shape_inference.infer_shapes(model.proto())
    onnx.save(proto, path := tmp_path / "half.onnx")
    got = run_foveal(foveal, tmp_path, [path], model.feeds, model.outputs, "--device", device)
    assert_close(got, run_onnxruntime(path, model.feeds), 2e-3)


def save_with_external_data(folder, **options):
    model = Onnx(CASES["Conv"])
    folder.mkdir()
    path = folder / "model.onnx"
    onnx.save(model.proto(), path, save_as_external_data=True, size_threshold=0, **options)
    return model, path


@pytest.mark.parametrize("one_file", [True, False])
def test_external_data(foveal, tmp_path, one_file):
    options = {"all_tensors_to_one_file": one_file, "location": "веса 1.data"}
    model, path = save_with_external_data(tmp_path / "模型", **options)
    got = run_foveal(foveal, tmp_path, [path], model.feeds, model.outputs)
    assert_close(got, model.expected(tmp_path))
    assert "parameters: 125" in foveal("inspect", path.name, cwd=path.parent).stdout


def test_external_data_in_a_download_cache_of_links(foveal, tmp_path):
    model, path = save_with_external_data(tmp_path / "blobs", location="data")
    (tmp_path / "snapshot").mkdir()
    for name in ("model.onnx", "data"):
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name}")
    got = run_foveal(
        foveal, tmp_path, [tmp_path / "snapshot/model.onnx"], model.feeds, model.outputs
    )
    assert_close(got, model.expected(tmp_path))


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("location", "../model-data/data", "outside its folder"),
        ("location", "{outside}/data", "outside its folder"),
        ("location", "link/data", "outside its folder"),
        ("location", "absent", "Put the file that was exported with it there"),
        ("location", ".", "outside its folder"),
        ("offset", "499", "past the end of data"),
        ("offset", "-1", "past the end of data"),
        ("length", str(2**64), "past the end of data"),
        ("length", "16", "needs 480 bytes but has 16"),
    ],
)
def test_bad_external_data_is_refused(foveal, tmp_path, key, value, words):
    outside = tmp_path / "model-data"
    save_with_external_data(outside, location="data")
    _, path = save_with_external_data(tmp_path / "model", location="data")
    (path.parent / "link").symlink_to(outside)
    proto = onnx.load(path, load_external_data=False)
    [entry] = (x for x in proto.graph.initializer[0].external_data if x.key == key)
    entry.value = value.format(outside=outside)
    path.write_bytes(proto.SerializeToString())
    complaint = foveal("inspect", path, status=1).stderr
    assert str(path) in complaint and words in complaint


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [False, True], ids=["TorchScript", "dynamo"])
def test_body_25_as_pytorch_exports_it(foveal, shared, device, tmp_path, dynamo):
    pytest.importorskip("torch")
    pytest.importorskip("onnxscript")
    net, path = Net(shared / "pose/nets/body_25.prototxt"), tmp_path / "body_25.onnx"
    net.write_onnx(path, dynamo=dynamo)
    for shape in (1, 3, 48, 64), (2, 3, 29, 21):
        feeds = {net.input: np.random.default_rng(0).random(shape, "f4") - 0.5}
        got = run_foveal(foveal, tmp_path, [path], feeds, [net.output], "--device", device)
        assert_close(got, run_onnxruntime(path, feeds), 1e-4)
    # One step for each convolution and no more than a few others: all else fuses or cancels.
    plan = foveal("inspect", path, "--shape", "1x3x368x656", "--device", "cpu").stdout
    assert 114 <= int(plan.split("287.3 GFLOP in ")[1].split()[0]) <= 125
    for file in tmp_path.glob("body_25.*"):
        file.unlink()


def test_slopes_run_along_the_channels_before_opset_7(foveal, tmp_path):
    model = Onnx(lambda m: m.PRelu(m.x(2, 3, 3), m.w(3)), opset=6)
    [x], [slopes] = model.feeds.values(), model.constants.values()
    assert_close(model.run(foveal, tmp_path), [np.where(x > 0, x, x * slopes[:, None])])
