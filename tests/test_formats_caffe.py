"""Caffe models beside OpenCV 4's reader."""

import numpy as np
import pytest
from caffe_nets import Net, saved_layer, wire_field
from formats_support import Caffe, assert_close, load_opencv, run_foveal

IMAGE = (2, 4, 7, 9)


def layer(kind, parameters, *weights, message=None, outputs=None):
    """A case of one layer on an image, with weights of these shapes."""
    text = f"{message or kind.lower()}_param {{ {parameters} }}" if parameters else ""
    return lambda m: m.node(
        kind, m.x(*IMAGE), *(m.w(*shape) for shape in weights), text=text, outputs=outputs
    )


def batch_norm_and_scale(m):
    x = m.Convolution(m.x(*IMAGE), m.w(3, 4, 1, 1), m.w(3), text=ONE_BY_ONE)
    x = m.BatchNorm(
        x, m.w(3), m.positive(3), np.float32([2.5]), text="batch_norm_param {eps: 1e-2}"
    )
    return m.Scale(x, m.w(3), m.w(3), text="scale_param { bias_term: true }")


def excite(m):
    x = m.x(*IMAGE)
    gate = m.Pooling(x, text="pooling_param { pool: AVE global_pooling: true }")
    gate = m.InnerProduct(gate, m.w(4, 4), m.w(4), text="inner_product_param { num_output: 4 }")
    return m.Scale(x, m.Sigmoid(gate), text="scale_param { axis: 0 }")


def crop(parameters):
    return lambda m: m.Crop(m.x(*IMAGE), m.x(2, 3, 4, 5), text=f"crop_param {{ {parameters} }}")


def eltwise(parameters):
    return lambda m: m.Eltwise(m.x(*IMAGE), m.x(*IMAGE), text=f"eltwise_param {{ {parameters} }}")


ONE_BY_ONE = "convolution_param { num_output: 3 kernel_size: 1 }"
SIDES = "kernel_h: 3 kernel_w: 2 stride_h: 2 stride_w: 3 pad_h: 1 pad_w: 0"
CASES = {
    "Convolution": layer("Convolution", f"num_output: 5 {SIDES}", (5, 4, 3, 2), (5,)),
    "Convolution, repeated fields": layer(
        "Convolution",
        "num_output: 6 group: 2 bias_term: false kernel_size: [2, 3] dilation: 2 pad: 1 pad: 2",
        (6, 2, 2, 3),
    ),
    "Pooling": layer("Pooling", "kernel_size: 2 stride: 2"),
    "Pooling, rounding down": layer("Pooling", "kernel_size: 2 stride: 2 ceil_mode: false"),
    "Pooling, average": layer("Pooling", f"pool: AVE {SIDES.replace('w: 2', 'w: 4')}"),
    "Pooling, padded": layer("Pooling", "pool: AVE kernel_size: 2 stride: 2 pad: 1"),
    "Pooling, global": layer("Pooling", "pool: MAX global_pooling: true"),
    "InnerProduct": layer("InnerProduct", "num_output: 3", (3, 252), (3,), message="inner_product"),
    "InnerProduct of rows": layer(
        "InnerProduct", "num_output: 3 axis: 3 bias_term: false", (3, 9), message="inner_product"
    ),
    "BatchNorm and Scale": batch_norm_and_scale,
    "Scale by a bottom": excite,
    "Scale on two axes": layer("Scale", "axis: 1 num_axes: 2 bias_term: true", (4, 7), (4, 7)),
    "Scale on the last axis": layer("Scale", "axis: 3", (9,)),
    "Crop": crop(""),
    "Crop by one offset": crop("axis: 1 offset: 1"),
    "Crop by an offset for each axis": crop("axis: -2 offset: 3 offset: 1"),
    "Eltwise": eltwise("coeff: 2 coeff: -0.5"),
    "Eltwise, product": eltwise("operation: PROD"),
    "Eltwise, maximum": eltwise("operation: MAX"),
    "Power": layer("Power", "power: 2 scale: 0.5 shift: -1"),
    "ReLU": layer("ReLU", ""),
    "ReLU, leaky": layer("ReLU", "negative_slope: 0.1"),
    "ReLU6": lambda m: m.ReLU6(m.feed(m.w(*IMAGE) * 3)),
    "PReLU": layer("PReLU", "", (4,)),
    "PReLU, shared": layer("PReLU", "channel_shared: true", (1,)),
    "Sigmoid": layer("Sigmoid", ""),
    "TanH": layer("TanH", ""),
    "AbsVal": layer("AbsVal", ""),
    "Dropout": layer("Dropout", "dropout_ratio: 0.3"),
    "Split": lambda m: m.Concat(*m.Split(m.x(*IMAGE), outputs=2)),
    "Concat": lambda m: m.Concat(m.x(*IMAGE), m.x(2, 3, 7, 9)),
    "Slice": layer("Slice", "axis: 3 slice_point: 2 slice_point: 7", outputs=3),
    "Slice evenly": lambda m: m.Concat(*m.Slice(m.x(*IMAGE), outputs=2)[::-1]),
    "Flatten": layer("Flatten", ""),
    "Flatten the middle": layer("Flatten", "axis: 1 end_axis: 2"),
    "Reshape": layer("Reshape", "shape { dim: 0 dim: -1 dim: 3 }"),
    "Reshape one axis": layer("Reshape", "shape { dim: [2, 2] } axis: 1 num_axes: 1"),
    "Permute": layer("Permute", "order: [0, 2, 3, 1]"),
}


@pytest.mark.parametrize("name", CASES)
def test_layer(foveal, device, tmp_path, name):
    model = Caffe(CASES[name])
    assert_close(model.run(foveal, tmp_path, "--device", device), model.expected(tmp_path))


def test_forms_that_opencv_lacks(foveal, tmp_path):
    bias, matrix = np.float32([1, -2, 3]), np.arange(6, dtype="f4").reshape(3, 2)
    text = "inner_product_param { num_output: 2 transpose: true bias_term: false }"
    model = Caffe(
        lambda m: m.InnerProduct(m.Bias(m.x(5, 3), bias), matrix, text=text),
        layer("Permute", "order: 2"),
    )
    rows, image = model.feeds.values()
    assert_close(model.run(foveal, tmp_path), [(rows + bias) @ matrix, image.transpose(2, 0, 1, 3)])


def test_scales_and_reshapes_that_opencv_lacks(foveal, tmp_path):
    def both(m):
        return m.Scale(m.x(*IMAGE), m.x(7), m.w(7), text="scale_param {axis: -2 bias_term: true}")

    model = Caffe(
        both,
        layer("Scale", "num_axes: 0", ()),
        layer("Bias", "axis: 2 num_axes: -1", (7, 9)),
        layer("Reshape", "shape { dim: 1 } axis: -2 num_axes: 0"),
    )
    a, factors, b, c, d = model.feeds.values()
    bias, number, plane = (inputs[-1] for _, inputs, _, _ in model.nodes[:3])
    want = [a * factors[:, None] + bias[:, None], b * number, c + plane, d[..., None, :]]
    assert_close(model.run(foveal, tmp_path), want)


def test_a_crop_past_the_edge_fails(foveal, tmp_path):
    files = Caffe(crop("offset: 4")).save(tmp_path)
    shapes = ["--shape", "t1=2x4x7x9", "--shape", "t2=2x3x4x5"]
    assert "2x4x3x5 cannot become 2x4x4x5" in foveal("bench", *files, *shapes, status=2).stderr


@pytest.mark.parametrize("name", ["body_25", "coco", "mpi", "mpi_4_stages", "face", "hand"])
def test_openpose_network(foveal, shared, device, tmp_path, name):
    files = [shared / f"pose/nets/{name}.prototxt", tmp_path / "seeded.caffemodel"]
    # The shorter MPI network uses the weights of the longer one.
    Net(shared / f"pose/nets/{name.removesuffix('_4_stages')}.prototxt").write_caffemodel(files[1])
    feeds = {"image": np.random.default_rng(0).random((1, 3, 29, 40), "f4") - 0.5}
    got = run_foveal(foveal, tmp_path, files, feeds, ["net_output"], "--device", device)
    want = [load_opencv(files, feeds).forward()]
    files[1].unlink()
    assert_close(got, want, 1e-4)


NEW_TEXT = """name: "small"
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 2, 4, 4] } } }
layer { name: "shift" type: "Power" bottom: "data" top: "data" power_param { scale: 0.75 } }
layer {
  name: "conv" type: "Convolution" bottom: "data" top: "maps"
  param { lr_mult: 1.0 }
  convolution_param { num_output: 3 kernel_size: 3 weight_filler { type: "xavier" } }
}
layer { name: "relu" type: "ReLU" bottom: "maps" top: "maps" relu_param { negative_slope: 0.25 } }
layer {
  name: "fc" type: "InnerProduct" bottom: "maps" top: "fc"
  inner_product_param { num_output: 2 }
}
"""
OLD_TEXT = """input: "data" input_dim: 1 input_dim: 2 input_dim: 4 input_dim: 4
layers { name: "shift" type: POWER bottom: "data" top: "data" power_param { scale: 0.75 } }
layers {
  name: "conv" type: CONVOLUTION bottom: "data" top: "maps" blobs_lr: 1 blobs_lr: 2
  convolution_param { num_output: 3 kernel_size: 3 }
}
layers { name: "relu" type: RELU bottom: "maps" top: "maps" relu_param { negative_slope: 0.25 } }
layers {
  name: "fc" type: INNER_PRODUCT bottom: "maps" top: "fc"
  inner_product_param { num_output: 2 }
}
"""
TRAINING = """
layer { name: "noise" type: "TanH" bottom: "fc" top: "fc" include { phase: TRAIN } }
layer { name: "loss" type: "EuclideanLoss" bottom: "fc" bottom: "label" exclude { phase: TEST } }
"""
SPELLINGS = {
    "plain": NEW_TEXT,
    "old": OLD_TEXT,
    "Windows": "\ufeff" + NEW_TEXT.replace("\n", "\r\n"),
    "old Mac": NEW_TEXT.replace("\n", " # a remark\r"),
    "comments": '# Réseau 网络 { "\n' + NEW_TEXT.replace("\n", " # layer { } '\n"),
    "terse": NEW_TEXT.replace("\n", "\t").replace(": ", ":").replace('"', "'").strip(),
    "angles": NEW_TEXT.replace("{", ": <").replace("}", ">;").replace("0.75", "75e-2f"),
    "escapes": NEW_TEXT.replace('"conv"', '"\\143o" "\\x6ev"'),
    "training": NEW_TEXT + TRAINING,
}


def old_layer(name, kind, blobs):
    """With four sizes to each blob, and the numbers one by one."""
    codes = {"Convolution": 4, "InnerProduct": 14, "Deconvolution": 39}
    fields = [wire_field(4, name), wire_field(5, codes[kind])]
    for blob in blobs:
        sizes = [wire_field(i + 1, n) for i, n in enumerate((1, 1, 1, *blob.shape)[-4:])]
        fields.append(wire_field(6, b"".join(sizes + [wire_field(5, float(x)) for x in blob.flat])))
    return wire_field(2, b"".join(fields))


def small_weights(encode, pixels=4):
    w = Caffe().w
    conv, fc = [w(3, 2, 3, 3), w(3)], [w(2, 3 * pixels), w(2)]
    return encode("conv", "Convolution", conv) + encode("fc", "InnerProduct", fc)


def check_small_network(foveal, folder, text, encode):
    files, feeds = (
        [folder / "a net.prototxt", folder / "сеть.caffemodel"],
        {"data": Caffe().w(1, 2, 4, 4)},
    )
    files[0].write_text(NEW_TEXT)
    files[1].write_bytes(small_weights(saved_layer))
    want = [load_opencv(files, feeds).forward()]
    files[0].write_bytes(text.encode())
    files[1].write_bytes(small_weights(encode))
    assert_close(run_foveal(foveal, folder, files, feeds, ["fc"]), want)


@pytest.mark.parametrize("encode", [saved_layer, old_layer])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_one_network_however_it_is_written(foveal, tmp_path, spelling, encode):
    check_small_network(foveal, tmp_path, SPELLINGS[spelling], encode)


OLD_CLASSIFIER = """input: "data" input_dim: 2 input_dim: 4 input_dim: 7 input_dim: 9
layers { name: "up" type: DECONVOLUTION bottom: "data" top: "up"
  convolution_param { num_output: 4 group: 2 kernel_size: 4 stride: 2 pad: 1 } }
layers { name: "norm" type: LRN bottom: "up" top: "norm" lrn_param { local_size: 3 alpha: 0.5 } }
layers { name: "pool" type: POOLING bottom: "norm" top: "pool"
  pooling_param { pool: AVE kernel_size: 3 stride: 2 } }
layers { name: "sum" type: ELTWISE bottom: "pool" bottom: "data" top: "sum" }
layers { name: "cut" type: SLICE bottom: "sum" top: "a" top: "b" slice_param { slice_point: 1 } }
layers { name: "abs" type: ABSVAL bottom: "a" top: "c" }
layers { name: "join" type: CONCAT bottom: "b" bottom: "c" top: "join" }
layers { name: "drop" type: DROPOUT bottom: "join" top: "join" }
layers { name: "flat" type: FLATTEN bottom: "join" top: "flat" }
layers { name: "prob" type: SOFTMAX bottom: "flat" top: "prob" }
"""


def test_the_other_layers_of_the_old_generation(foveal, device, tmp_path):
    files, w = [tmp_path / "old.prototxt", tmp_path / "old.caffemodel"], Caffe().w
    files[0].write_text(OLD_CLASSIFIER)
    files[1].write_bytes(old_layer("up", "Deconvolution", [w(4, 2, 4, 4), w(4)]))
    feeds = {"data": w(*IMAGE)}
    got = run_foveal(foveal, tmp_path, files, feeds, ["prob"], "--device", device)
    assert_close(got, [load_opencv(files, feeds).forward()])


@pytest.mark.parametrize(
    ("old", "new", "culprit", "words"),
    [
        ("num_output: 3", "num_output: 4", 1, "'conv' has weights of 3x2x3x3, but"),
        ("kernel_size: 3", "kernel_size: 1", 1, "needs 3x?x1x1. Give the .caffemodel"),
        ("kernel_size: 3", "kernel_size: 3 bias_term: false", 1, "has 2 sets of weights"),
        ('name: "fc"', 'name: "fc8"', 1, "no weights for layer 'fc8'"),
        (
            'bottom: "maps" top: "fc"',
            'bottom: "map" top: "fc"',
            0,
            "line 11: layer 'fc' reads 'map'",
        ),
        ("num_output: 3", "num_output: three", 0, "line 7: num_output is 'three'. Make it a whole"),
        ("num_output: 3", "num_output: 99999999999", 0, "at most 2147483647"),
        ("0.25", "0,25", 0, "line 9: there is a '}' where a colon"),
        ('"Power"', "“Power”", 0, "line 3: there is a byte 0xe2"),
        ('"Power"', '"Power', 0, "line 3"),
        (' type: "Power"', "", 0, "line 3: the layer has no type"),
        ("num_output: 2 }\n}", "num_output: 2 }", 0, "cut short or lacks a closing brace"),
        (
            "param { lr_mult",
            "param { " * 10**5 + "lr_mult",
            0,
            "line 6: braces nest past the limit of 100",
        ),
        ("[1, 2, 4, 4]", str([1] * 9), 0, "has 9 dimensions, and the limit is 8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_names_its_file_and_place(foveal, tmp_path, old, new, culprit, words):
    files = [tmp_path / "net.prototxt", tmp_path / "net.caffemodel"]
    files[0].write_bytes(NEW_TEXT.replace(old, new).encode())
    files[1].write_bytes(small_weights(saved_layer))
    complaint = foveal("inspect", *files, status=1).stderr
    assert f"{files[culprit]}: " in complaint and words in complaint


def test_the_two_files_missing_swapped_or_doubled(foveal, tmp_path):
    text, weights = Caffe(CASES["Convolution"]).save(tmp_path)
    for files, words in [
        ([text], "Give the network's .caffemodel as well"),
        ([weights], "Give the network's .prototxt as the model"),
        ([weights, text], "Give the network's .prototxt as the model"),
        ([text, text], "must be a .caffemodel"),
    ]:
        complaint = foveal("inspect", *files, status=None).stderr
        assert str(files[0]) in complaint and words in complaint
