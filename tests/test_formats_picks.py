"""Operators that pick, repeat, rank, resize and pool, beside each format's own runtime."""

import itertools
import re

import numpy as np
import pytest
from formats_support import Caffe, GraphDef, Lite, Onnx, assert_close
from onnx.numpy_helper import from_array
from onnx.reference import ReferenceEvaluator
from test_formats_maps import after_conv, check

AWKWARD = [((20, 26), (6, 64)), ((4, 6), (1, 20)), ((64, 1), (26, 4))]
SAMPLINGS = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


def indices(m, limit, *shape, low=None):
    return m.feed(m.random.integers(-limit if low is None else low, limit, shape, m.INTEGER))


def fed(m, *numbers):
    return m.feed(np.array(numbers, m.INTEGER))


def corners(m, *shape, side=20):
    starts = m.random.uniform(0, side, (*shape, 2))
    return np.concatenate([starts, starts + m.random.uniform(1, side, (*shape, 2))], -1).astype(
        "f4"
    )


def steps(foveal, folder, model):
    """The operators that a run carries out."""
    model.run(foveal, folder)
    inputs = [f"--input={name}={folder}/in{i}.npy" for i, name in enumerate(model.feeds)]
    return re.findall(
        r"\b(?:transpose|convolution|pad|batch|binary|unary)\b",
        foveal("run", *model.save(folder), *inputs, "--profile", "--device=cpu").stderr,
    )


def onnx_indexing(m):
    x = m.x(4, 5, 6)
    places = indices(m, 4, 3, 9, 6)
    reductions = ("none", "add", "mul", "max", "min")
    return [
        *(m.Gather(x, indices(m, 4, 2, 3), axis=axis) for axis in (0, 1, -1)),
        m.Gather(x, np.int64(-2), axis=1),
        m.Gather(after_conv(m), [5, 0, 0], axis=1),
        m.GatherElements(x, places, axis=1),
        m.GatherND(x, indices(m, 4, 7, 2)),
        m.GatherND(x, indices(m, 5, 4, 3, 1), batch_dims=1),
        *(m.ScatterElements(x, places, m.x(3, 9, 6), axis=1, reduction=r) for r in reductions),
        m.ScatterND(x, fed(m, [3, -1], [0, 2]), m.x(2, 6)),
        m.OneHot(indices(m, 7, 2, 3), np.int64(5), [-1.0, 2.0], axis=1),
        m.Trilu(x, np.int64(1)),
        m.Trilu(x, upper=0),
        m.EyeLike(m.x(3, 5), k=1),
        m.ReverseSequence(x, fed(m, 1, 4, 0, 3, 2)),
    ]


def onnx_shapes(m):
    x, image = m.x(2, 1, 5), after_conv(m)
    modes = ("constant", "edge", "reflect", "wrap")
    return [
        m.Expand(x, fed(m, 3, 1, 4, 1)),
        m.Tile(x, fed(m, 2, 3, 2)),
        m.Range(m.feed(np.array(9, "f4")), np.float32(-2), np.float32(-0.7)),
        m.Range(np.int64(0), np.int64(70000), np.int64(1)),
        m.ConstantOfShape(m.Shape(x), value=from_array(np.array([7], "i4"))),
        m.Size(x),
        *(m.Pad(image, [0, 1, 2, 3, 0, 0, 3, 1], mode=mode) for mode in modes),
        *(m.Pad(image, fed(m, 2, -1, 1, 3), None, [-1, 2], mode=mode) for mode in modes[:3]),
        m.Pad(x, [0, 1, 1, 0, 0, 2], m.ReduceMin(x, keepdims=0)),
        m.Pad(fed(m, 1, 2), [1, 1], np.int64(2**60 + 1)),
        m.SpaceToDepth(m.x(2, 3, 4, 6), blocksize=2),
        *m.Split(x, fed(m, 1, 4), axis=-1, outputs=2),
        *m.Split(x, axis=2, num_outputs=3, outputs=3),
    ]


def onnx_ranking(m):
    x, boxes, scores = m.x(3, 1500), m.feed(corners(m, 2, 300)), m.x(2, 3, 300)
    return [
        *m.TopK(x, fed(m, 40), outputs=2),
        *m.TopK(indices(m, 3, 4, 9, 2), [5], axis=1, largest=0, outputs=2),
        m.NonZero(m.Relu(m.x(3, 4, 5))),
        m.Compress(x, m.feed(m.w(1400) > 0), axis=1),
        m.NonMaxSuppression(boxes, scores, [2**63 - 1], [0.4]),
        m.NonMaxSuppression(boxes, scores, [20], [0.2], [1.5], center_point_box=1),
    ]


def onnx_sampling(m):
    x, boxes = m.x(2, 5, 9, 11), m.feed(corners(m, 6) - 4)
    owners, grid = indices(m, 2, 6, low=0), m.x(2, 4, 5, 2)
    bins = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5}
    for shift, samples in itertools.product(("half_pixel", "output_half_pixel"), (0, 2)):
        mode = {"coordinate_transformation_mode": shift, "sampling_ratio": samples}
        yield m.RoiAlign(x, boxes, owners, **bins, **mode)
    yield m.RoiAlign(x, boxes, owners, **bins, mode="max")
    yield m.RoiAlign(
        x, m.feed(corners(m, 6, side=300) - np.float32([400, 400, 0, 0])), owners, **bins
    )
    for mode, border, aligned in itertools.product(
        ("linear", "nearest", "cubic"), ("zeros", "border", "reflection"), (0, 1)
    ):
        yield m.GridSample(x, grid, mode=mode, padding_mode=border, align_corners=aligned)
    hidden_rank = m.Squeeze(m.x(1, 2, 3, 4, 5, 6))
    yield m.GridSample(hidden_rank, m.Squeeze(m.Tanh(m.x(1, 2, 3, 2, 4, 3))))


def onnx_pooling(m):
    for sides in ((20,), (26, 4), (7, 6, 20)):
        x, n = m.x(2, 3, *sides), len(sides)
        window = {
            "kernel_shape": [3, 2, 4][:n],
            "strides": [4, 1, 3][:n],
            "pads": [1] * n + [0] * n,
        }
        for ceil in (0, 1):
            yield from m.MaxPool(x, **window, ceil_mode=ceil, storage_order=ceil, outputs=2)
            yield m.MaxPool(x, **window, ceil_mode=ceil, dilations=[2] * n)
            yield m.AveragePool(x, **window, ceil_mode=ceil, dilations=[2] * n)
            yield m.AveragePool(x, **window, ceil_mode=ceil, count_include_pad=1)
            yield m.LpPool(x, **window, ceil_mode=ceil, p=3)
        yield m.AveragePool(x, kernel_shape=[2] * n, auto_pad="SAME_LOWER")
        yield m.GlobalLpPool(x)
        halves = {"kernel_shape": [2] * n, "strides": [2] * n}
        yield m.MaxUnpool(*m.MaxPool(x, **halves, outputs=2), m.Shape(x), **halves)


@pytest.mark.parametrize(
    "case", [onnx_indexing, onnx_shapes, onnx_ranking, onnx_sampling, onnx_pooling]
)
def test_onnx(foveal, device, tmp_path, case):
    check(foveal, device, tmp_path, Onnx(lambda m: list(case(m)), opset=20))


def awkward_resizes(m):
    for (before, after), sampling in itertools.product(AWKWARD, SAMPLINGS):
        operands = m.x(1, 2, *before), None, None, [1, 2, *after]
        modes = [{"nearest_mode": rounding} for rounding in ROUNDINGS]
        for mode, antialias, outside in itertools.product(("linear", "cubic"), (0, 1), (0, 1)):
            if mode == "cubic" or antialias or not outside:
                modes.append({"mode": mode, "antialias": antialias, "exclude_outside": outside})
        for mode in modes:
            yield m.Resize(*operands, coordinate_transformation_mode=sampling, **mode)


def other_resizes(m):
    x, linear = m.x(2, 3, 10, 7), {"mode": "linear"}
    for sampling, mode in itertools.product(SAMPLINGS, ("linear", "cubic")):
        modes = {"coordinate_transformation_mode": sampling, "mode": mode}
        yield m.Resize(x, None, [1.0, 1.0, 0.65, 1.75], **modes)
    for policy in ("not_larger", "not_smaller"):
        yield m.Resize(
            x, None, None, [9, 6], axes=[3, 2], keep_aspect_ratio_policy=policy, **linear
        )
    region = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    yield m.Resize(x, [0.1, 0.4, 0.9, 1.3], None, [6, 5], axes=[2, 3], **region, **linear)
    yield m.Resize(m.x(2, 3, 20), None, None, fed(m, 2, 3, 6), **linear)
    yield m.Resize(m.x(1, 2, 3, 4, 5), None, [1.0, 1.0, 2.0, 0.5, 3.0], **linear)
    yield m.Resize(m.x(1, 4, 4, 3), None, None, [1, 8, 6, 3], **linear)
    yield m.Resize(indices(m, 999, 1, 2, 4, 3), None, [1.0, 1.0, 2.0, 3.0])


@pytest.mark.parametrize("case", [awkward_resizes, other_resizes])
def test_resize_matches_the_reference_of_onnx(foveal, device, tmp_path, case):
    model = Onnx(lambda m: list(case(m)), opset=19)
    model.expected = lambda _: ReferenceEvaluator(model.proto()).run(None, model.feeds)
    check(foveal, device, tmp_path, model, 2e-5)


def test_resize_before_it_had_modes(foveal, device, tmp_path):
    factors = [1.0, 1.0, 0.3, 0.6], [1.0, 1.0, 2.5, 3.0]
    forms = list(itertools.product(factors, ("nearest", "linear")))
    model = Onnx(
        lambda m: [m.Resize(m.x(1, 2, 21, 4), f, mode=mode) for f, mode in forms], opset=10
    )
    check(foveal, device, tmp_path, model)


def test_a_detector_may_find_nothing(foveal, device, tmp_path):
    def head(m):
        boxes = m.feed(corners(m, 1, 9))
        kept = m.NonMaxSuppression(boxes, m.x(1, 1, 9), [5], [0.5], [99.0])
        chosen = m.Gather(m.Squeeze(boxes, [0]), m.Gather(kept, np.int64(2), axis=1))
        crops = m.RoiAlign(m.x(1, 3, 8, 8), chosen, m.Gather(kept, np.int64(0), axis=1))
        return [kept, m.Flatten(crops), m.Reshape(crops, [0, -1]), m.NonZero(chosen)]

    ours = Onnx(head).run(foveal, tmp_path, "--device", device)
    assert [x.shape for x in ours] == [(0, 3), (0, 3), (0, 3), (2, 0)]


@pytest.mark.parametrize(
    "case",
    [
        lambda m: m.Gather(m.x(3, 2), fed(m, 0, 77)),
        lambda m: m.GatherND(m.x(3, 2), fed(m, [0, 77])),
        lambda m: m.ScatterElements(m.x(3), fed(m, 77), m.x(1)),
        lambda m: m.RoiAlign(m.x(1, 2, 4, 4), m.x(1, 4), fed(m, 77)),
    ],
)
def test_an_index_out_of_range_is_named(foveal, tmp_path, case):
    with pytest.raises(AssertionError, match=r"exit status 2\s.*index 77 is out of range"):
        Onnx(case).run(foveal, tmp_path, "--device", "cpu")


def test_images_stay_channels_last_through_resizes_and_mirrors(foveal, tmp_path):
    def network(m):
        x = m.Pad(after_conv(m), [0, 0, 1, 1] * 2, mode="reflect")
        x = m.Resize(x, None, None, m.Mul(m.Shape(x), [1, 1, 2, 2]), mode="cubic")
        return m.Conv(x, m.w(4, 6, 1, 1))

    check(foveal, "cpu", tmp_path, Onnx(network))
    assert steps(foveal, tmp_path, Onnx(network)).count("transpose") == 2


def test_a_convolution_between_space_and_batch_is_one_step(foveal, device, tmp_path):
    def written_out(m):
        x = m.SpaceToBatchND(m.x(2, 7, 10, 3), [2, 3], [[2, 3], [3, 5]])
        y = m.Conv2D(x, m.w(3, 3, 3, 4), strides=[1] * 4, padding="VALID")
        return m.Relu(m.Mul(m.BatchToSpaceND(y, [2, 3], [[0, 1], [0, 2]]), m.w(4)))

    def dilated(m):
        x, weights = m.Transpose(m.x(2, 7, 10, 3), perm=[0, 3, 1, 2]), m.w(3, 3, 3, 4)
        y = m.Conv(x, weights.transpose(3, 2, 0, 1), dilations=[2, 3], pads=[2, 3, 2, 3])
        return m.Relu(m.Mul(m.Transpose(y, perm=[0, 2, 3, 1]), m.w(4)))

    ours = GraphDef(written_out).run(foveal, tmp_path, "--device", device, "--precision", "float32")
    assert_close(ours, Onnx(dilated).expected(tmp_path))
    assert steps(foveal, tmp_path, GraphDef(written_out)) == ["convolution"]


def tflite_operators(m):
    def typed(name, kind):
        m.tensors[name] = {"type": {"i4": 2, "i8": 4}[kind]}
        return name

    x, few = m.x(2, 4, 6, 3), indices(m, 2, 5, 2, low=0)
    boxes, scores = m.feed(corners(m, 60)), m.feed(m.positive(60))
    limits = np.int32(70), np.float32(0.4), np.float32(0.5)
    top, hard = m.TOPK_V2(m.x(3, 50), np.int32(7), outputs=2), (boxes, scores, *limits)
    kept = m.NON_MAX_SUPPRESSION_V4(*hard, outputs=2)
    soft = m.NON_MAX_SUPPRESSION_V5(*hard, np.float32(0.3), outputs=3)
    window = {"strideW": 2, "strideH": 1, "filterWidth": 3, "filterHeight": 2}
    return [
        m.GATHER(x, few, options="Gather", axis=2),
        m.GATHER(x, indices(m, 4, 2, 3, low=0), options="Gather", axis=1, batchDims=1),
        m.GATHER_ND(x, few),
        m.SCATTER_ND(few, m.x(5, 3), [2, 2, 3]),
        m.SPARSE_TO_DENSE(fed(m, 1, 4), [6], m.x(2), np.float32(7), options="SparseToDense"),
        m.UNSORTED_SEGMENT_SUM(m.x(4, 3), fed(m, 1, -1, 0, 1), [3]),
        m.TILE(x, [1, 2, 1, 3]),
        m.BROADCAST_TO(m.x(3, 1), [2, 3, 4]),
        typed(m.RANGE(np.int32(3), np.int32(20), np.int32(4)), "i4"),
        m.ADD(m.ZEROS_LIKE(x), m.FILL([6, 3], np.float32(2)), options="Add"),
        typed(m.RANK(x), "i4"),
        m.ONE_HOT(few, np.int32(3), np.float32(2), np.float32(-1), options="OneHot", axis=-1),
        m.REVERSE_V2(x, [1]),
        m.REVERSE_SEQUENCE(x, fed(m, 5, 2), options="ReverseSequence", seqDim=2, batchDim=0),
        *(m.MIRROR_PAD(x, [[0, 0], [1, 2]] * 2, options="MirrorPad", mode=i) for i in (0, 1)),
        m.SPACE_TO_DEPTH(x, options="SpaceToDepth", blockSize=2),
        m.SPACE_TO_BATCH_ND(x, [2, 4], [[1, 1], [0, 2]]),
        m.BATCH_TO_SPACE_ND(x, [1, 2], [[1, 0], [2, 1]]),
        m.L2_POOL_2D(x, options="Pool2D", **window),
        typed(m.WHERE(m.feed(m.w(3, 4) > 0)), "i8"),
        top[0],
        soft[1],
        *(typed(name, "i4") for name in (top[1], *kept, soft[0], soft[2])),
    ]


def test_tflite(foveal, device, tmp_path):
    check(foveal, device, tmp_path, Lite(tflite_operators))


def test_caffe_tiles(foveal, tmp_path):
    model = Caffe(lambda m: m.Tile(m.x(2, 3, 4), text="tile_param { tiles: 3 }"))
    assert_close(model.run(foveal, tmp_path), [np.tile(model.feeds["t1"], (1, 3, 1))], 0)
