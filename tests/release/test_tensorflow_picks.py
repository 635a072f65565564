"""Operators that pick, repeat, rank, resize and pool, beside TensorFlow itself."""

import itertools

import numpy as np
import pytest
from test_tensorflow_maps import each, run_both, tf

raw = tf.raw_ops


def indexing(x, places, _boxes, _scores):
    three = tf.rank(x) - 1
    for axis, batch in ((0, 0), (1, 1), (three, 0), (-2, 1), (2, -1)):
        yield raw.GatherV2(params=x, indices=places, axis=axis, batch_dims=batch)
    yield from each("Gather GatherNd", x, places)
    updates = tf.stack([x[0, 0, 0] * 2, x[1, 1, 1]])
    yield raw.ScatterNd(indices=tf.tile(places, [2, 1]), updates=x[0, :4, 0], shape=[2, 2, 2, 4])
    for kind in ("Update", "Add", "Sub", "Max", "Min"):
        yield from each(f"TensorScatter{kind}", x, places, updates)
    yield from each("SparseToDense", [[0, 1], [2, 2]], [3, 4], x[0, 0, 0, :2], 5.0)
    yield from each("UnsortedSegmentSum UnsortedSegmentProd", x[:, :3], places * 2 - 1, 3)
    yield from each("InvertPermutation", tf.argsort(x[0, 0, :, 0]))
    for axis in (-1, 0, 1):
        yield from each("OneHot", places * 4 - 1, 4, 2.0, -1.0, axis=axis)


def shapes(x, places, _boxes, _scores):
    sizes, last = places[0] + 1, tf.rank(x) - 1 + places[0, 0]
    yield from each("Tile", x[0], sizes)
    yield from each("BroadcastTo", x[:, :1], [3, 2, 5, 26, 4])
    yield from each("BroadcastArgs", sizes, [5, 1, 1, 1])
    yield from each("Range", x[0, 0, 0, 0], 9.0, 0.3)
    yield from each("Fill", sizes, x[0, 0, 0, 0])
    yield from each("ZerosLike OnesLike Size Rank", x)
    yield from raw.ShapeN(input=[x, x[0]], out_type=tf.int64)
    for band in ((1, 2), (-1, 0), (3, -1)):
        yield from each("MatrixBandPart", x, *band)
    yield from each("ReverseV2", x, [-1, 1])
    yield from each("ReverseSequence", x, [7, 20], seq_dim=1)
    yield from each("Roll", x, [3, -30, 1], [1, 2, 1])
    for mode in ("REFLECT", "SYMMETRIC"):
        yield from each("MirrorPad", x, [[0, 1], [3, 2], [0, 9], [1, 1]], mode=mode)
    yield from each("PadV2", x, [[0, 1]] * 4, tf.reduce_max(x))
    yield from each("SpaceToDepth DepthToSpace", x, block_size=2)
    yield from each("SpaceToBatchND", x, [3, 2, 2], [[1, 0], [2, 2], [0, 0]])
    yield from each("BatchToSpaceND", x, [2], [[1, 2]])
    yield from each("Transpose", x, tf.range(last, -1, -1))
    yield raw.ConcatV2(values=[x, x + 1], axis=last)
    yield from raw.Split(axis=last, value=x, num_split=2)
    yield from raw.SplitV(value=x, size_splits=[sizes[1], -1, 1], axis=last, num_split=3)


def ranking(x, _places, boxes, scores):
    yield from raw.TopKV2(input=tf.round(x), k=3)
    yield from each("Where", x > 1)
    yield from each("NonMaxSuppression", boxes, scores, 30, iou_threshold=0.3)
    yield from each("NonMaxSuppressionV2", boxes, scores, 300, 0.3)
    yield from each("NonMaxSuppressionV3", boxes, scores, 30, 0.5, 0.7)
    yield from each("NonMaxSuppressionV3", boxes[:0], scores[:0], 30, 0.5, 0.7)
    for padded in (False, True):
        options = {"pad_to_max_output_size": padded}
        yield from next(each("NonMaxSuppressionV4", boxes, scores, 200, 0.3, 0.2, **options))
        for sigma in (0.0, 0.4):
            limits = 200, 0.3, 0.2, sigma
            yield from next(each("NonMaxSuppressionV5", boxes, scores, *limits, **options))
        for sets in (1, 3):
            sets, marks = (
                tf.reshape(boxes[: 40 * sets], [2, 20, sets, 4]),
                tf.reshape(scores, [2, 20, 3]),
            )
            options = {"pad_per_class": padded, "clip_boxes": padded}
            for limits in ((4, 30, 0.3, 0.6), (25, 7, 0.5, 0.1)):
                yield from next(each("CombinedNonMaxSuppression", sets, marks, *limits, **options))


def images(x, _places, boxes, _scores):
    sizes = (6, 64), (1, 4), (64, 1), (33, 19)
    corners = {"align_corners": True}
    for size, flags in itertools.product(sizes, ({}, corners, {"half_pixel_centers": True})):
        yield from each("ResizeBilinear ResizeNearestNeighbor ResizeBicubic", x, size, **flags)
    for size, flags in itertools.product(sizes, ({}, corners)):
        yield from each("ResizeArea", x, size, **flags)
    for kind in (tf.uint8, tf.int32):
        yield from each("ResizeBilinear ResizeNearestNeighbor", tf.cast(abs(x), kind), (7, 40))
    for method, size in itertools.product(("bilinear", "nearest"), ((5, 4), (1, 3))):
        options = {"method": method, "extrapolation_value": 2}
        yield from each("CropAndResize", x, boxes[:4], [1, 0, 0, 1], size, **options)
    for padding in ("SAME", "VALID"):
        window = [1, 3, 2, 1], [1, 2, 3, 1], padding
        yield from each("MaxPoolV2", x, *window)
        for batch in (False, True):
            yield from next(each("MaxPoolWithArgmax", x, *window, include_batch_in_index=batch))
        volume = tf.reshape(x, [2, 5, 4, 26, 4])
        yield from each("MaxPool3D AvgPool3D", volume, [1, 2, 3, 4, 1], [1, 2, 1, 3, 1], padding)
        weights = np.random.default_rng(1).standard_normal((3, 3, 4, 2), "f4") / 9
        yield tf.nn.atrous_conv2d(x, weights, 3, padding)
        yield tf.nn.depthwise_conv2d(x, weights, [1] * 4, padding, dilations=[2, 4])


@pytest.mark.parametrize("build", [indexing, shapes, ranking, images])
def test_operators(foveal, device, tmp_path, build):
    random = np.random.default_rng(0)
    feeds = {
        "x": random.standard_normal((2, 20, 26, 4), "f4"),
        "places": np.array([[0, 1, 1], [1, 0, 1]], "i4"),
        "boxes": random.uniform(-0.1, 1.1, (120, 4)).astype("f4"),
        "scores": random.uniform(0, 1, 120).astype("f4"),
    }
    run_both(foveal, tmp_path, build, feeds, "--device", device, "--precision", "float32")
