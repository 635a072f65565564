"""Graphs that no exporter writes get an error that says what is wrong, and get it quickly."""

import re

import foveal as fv
import numpy as np
import pytest
from formats_support import Caffe, GraphDef, Lite, Onnx

FORMATS = {Onnx: "Relu", Lite: "RELU", GraphDef: "Relu", Caffe: "ReLU"}
MANY = 1 << 20


def refusal(model, folder):
    with pytest.raises(fv.Error) as caught:
        fv.Session(*model.save(folder), device="cpu").run(model.feeds, model.outputs)
    assert str(folder) in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("source", ["t2", "t3", "t4"], ids=["itself", "its user", "nothing"])
@pytest.mark.parametrize("builder", FORMATS)
def test_a_node_that_reads_what_is_not_made_before_it(tmp_path, builder, source):
    model = builder(lambda m: m.node(FORMATS[builder], m.node(FORMATS[builder], m.x(1, 2, 3, 4))))
    model.new_name()
    model.nodes[0][1][0] = source
    complaint = refusal(model, tmp_path)
    assert f"'{source}'" in complaint or "in a cycle" in complaint


def pixel(m):
    return m.x(1, 1, 1, 1)


ABSURD = {
    "ConstantOfShape": (Onnx, lambda m: m.ConstantOfShape([MANY, MANY])),
    "Expand": (Onnx, lambda m: m.Expand(pixel(m), [2**62, 4, 1, 1])),
    "Range": (Onnx, lambda m: m.Range(0.0, 1e30, 1e-30)),
    "Tile": (Onnx, lambda m: m.Tile(pixel(m), [MANY] * 4)),
    "Pad": (Onnx, lambda m: m.Pad(pixel(m), [2**63 - 1] * 8)),
    "Resize": (Onnx, lambda m: m.Resize(pixel(m), None, [1.0, 1, 1e30, 1e30])),
    "MaxPool": (Onnx, lambda m: m.MaxPool(pixel(m), kernel_shape=[MANY] * 2, pads=[MANY] * 4)),
    "sizes from data": (Onnx, lambda m: m.ConstantOfShape(m.Abs(m.feed(np.int64([-MANY] * 3))))),
    "FILL": (Lite, lambda m: m.FILL([MANY, MANY], 1.0)),
    "RESIZE": (Lite, lambda m: m.RESIZE_BILINEAR(pixel(m), [2**31 - 1] * 2)),
    "a stored tensor": (Lite, lambda m: m.RELU(m.marked([1.0], shape=[MANY, MANY]))),
    "Fill": (GraphDef, lambda m: m.Fill([MANY, MANY], 1.0)),
    "OneHot": (GraphDef, lambda m: m.OneHot([0, 1, 2], 2**31 - 1, 1.0, 0.0)),
    "DynamicStitch": (GraphDef, lambda m: m.DynamicStitch([2**31 - 1], [[1.0, 2.0]])),
    "Pooling": (
        Caffe,
        lambda m: m.Pooling(pixel(m), text=f"pooling_param {{ kernel_size: {MANY} }}"),
    ),
}


@pytest.mark.parametrize("name", ABSURD)
def test_an_absurd_size_meets_a_limit(tmp_path, name):
    builder, case = ABSURD[name]
    assert re.search("limit|past|claims the shape|too much|1e.30", refusal(builder(case), tmp_path))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_window_far_larger_than_its_image_costs_no_more_than_the_image(tmp_path, dtype):
    window = {"ksize": [1, 65536, 65536, 1], "strides": [1, 1, 1, 1], "padding": "SAME"}
    image = np.arange(100, dtype=dtype).reshape(1, 10, 10, 1)

    def pools(m):
        x = m.feed(image)
        gradient = m.AvgPoolGrad(list(image.shape), x, **window)
        return [m.MaxPool(x, **window), m.AvgPool(x, **window), gradient]

    model = GraphDef(pools)
    results = fv.Session(*model.save(tmp_path), device="cpu").run(model.feeds, model.outputs)
    for got, want in zip(results.values(), (99, 49.5, 49.5), strict=True):
        np.testing.assert_allclose(got, np.full_like(image, want), 1e-5, strict=True)


def test_braces_within_braces_in_a_text_graph(tmp_path):
    nested = 'attr { key: "f" value { func { ' * 10**5
    (path := tmp_path / "deep.pbtxt").write_text(f'node {{ name: "a" op: "If" {nested}')
    with pytest.raises(fv.Error, match="line 1: braces nest past the limit"):
        fv.Session(path)


def test_loops_within_loops_meet_a_limit(tmp_path):
    def nest(m):
        x = pixel(m)
        for depth in range(5000):
            x = m.Enter(x, frame_name=f"loop {depth}", is_constant=True)
        for _ in range(5000):
            x = m.Exit(x)
        return x

    assert "more than 64 deep" in refusal(GraphDef(nest), tmp_path)
