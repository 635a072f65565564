"""Small graphs of the kinds in Deeplearning4j's and OpenCV's suites of TensorFlow imports.

Each family yields tensors. `x(*shape)` gives it seeded numbers, fed or stored."""

from itertools import product

import numpy as np
import tensorflow as tf

v1, nn = tf.compat.v1, tf.nn
PADDINGS = "SAME", "VALID"


def convolutions(x):
    for rank, padding, (stride, rate) in product((1, 2, 3), PADDINGS, ((1, 1), (2, 1), (1, 2))):
        image, w = x(2, *(5, 6, 7)[:rank], 2), x.stored(*(2, 1, 3)[:rank], 2, 3)
        yield nn.bias_add(nn.convolution(image, w, stride, padding, dilations=rate), x.stored(3))
        yield v1.nn.convolution(image, x(*w.shape), padding, [stride] * rank, [rate] * rank)
        yield nn.with_space_to_batch(
            image, [rate] * rank, padding, lambda y, _, p, w=w: nn.convolution(y, w, 1, p), w.shape
        )
    image, w = x(2, 7, 6, 2), x.stored(2, 3, 2, 2)
    for padding, (stride, rate) in product(PADDINGS, ((1, 1), (2, 1), (1, 2))):
        window = [1, stride, stride, 1], padding
        yield nn.depthwise_conv2d(image, w, *window, dilations=[rate, rate])
        yield nn.depthwise_conv2d(image, x(*w.shape), *window, dilations=[1, rate])
        yield nn.separable_conv2d(image, w, x.stored(1, 1, 4, 3), *window, dilations=[rate, 1])
        yield nn.atrous_conv2d(image, w, rate, padding)
    yield nn.conv2d(image, w, [1, 2], [[0, 0], [3, 0], [1, 2], [0, 0]])
    yield nn.conv2d(x(1, 4, 4, 6), x.stored(2, 2, 2, 6), 1, "SAME")
    yield nn.conv2d(x(2, 3, 4, 4, 2), w, 1, "SAME")
    yield nn.conv2d(x(1, 2, 1, 2), x.stored(5, 4, 2, 1), 3, "SAME")


def transposed_convolutions(x):
    for rank, padding, stride in product((1, 2, 3), PADDINGS, (1, 2, 3)):
        for w in x.stored(*(2, 3, 1)[:rank], 3, 2), x(*(3, 2, 2)[:rank], 3, 2):
            shape = [2, *(5, 6, 4)[:rank], 3]
            small = nn.convolution(tf.zeros(shape, x.dtype), w, stride, padding).shape
            yield nn.conv_transpose(x(*small), w, shape, stride, padding)
    image, w = x(1, 4, 5, 2), x.stored(3, 3, 4, 2)
    yield nn.conv2d_transpose(image, w, tf.shape(image) * [1, 2, 2, 2], 2)
    yield nn.atrous_conv2d_transpose(image, w, [1, 4, 5, 4], 2, "SAME")
    yield nn.atrous_conv2d_transpose(image, w, [1, 8, 9, 4], 2, "VALID")


def channels_first(x):
    for (rank, layout), padding in product(enumerate(("NCW", "NCHW", "NCDHW"), 1), PADDINGS):
        image, w = x(2, 2, *(5, 6, 7)[:rank]), x.stored(*(2, 1, 3)[:rank], 2, 2)
        for stride, rate in (1, 1), (2, 1), (1, 2):
            y = v1.nn.convolution(image, w, padding, [stride] * rank, [rate] * rank, None, layout)
            yield nn.bias_add(y, x.stored(2), layout)
        yield nn.conv_transpose(y, w, y.shape, 1, "SAME", layout)
        yield nn.max_pool(image, 2, 2, padding, layout)
        yield nn.avg_pool(image, 3, 2, padding, layout)
    image = x(2, 4, 4, 6)
    yield nn.depthwise_conv2d(image, x.stored(2, 2, 4, 2), [1, 1, 2, 2], "SAME", "NCHW")


def pooling(x):
    for rank, padding, kind in product((1, 2, 3), PADDINGS, ("MAX", "AVG")):
        image = x(2, *(5, 6, 7)[:rank], 2)
        yield nn.pool(image, (2, 3, 2)[:rank], kind, (2, 1, 2)[:rank], padding)
        yield (nn.max_pool if kind == "MAX" else nn.avg_pool)(image, 2, 3, padding)
        yield nn.pool(image, [2] * rank, kind, None, "VALID", dilations=[2] * rank)
    image = x(2, 5, 6, 4)
    yield nn.max_pool2d(image, 3, 2, [[0, 0], [1, 2], [0, 1], [0, 0]])
    yield tf.raw_ops.MaxPoolV2(input=image, ksize=[1, 2, 2, 1], strides=[1] * 4, padding="SAME")
    for batch in False, True:
        yield from nn.max_pool_with_argmax(image, 2, 2, "SAME", include_batch_in_index=batch)
    for padding in PADDINGS:
        window = [1, 2, 1, 1], padding, "NHWC", [1, 1, 2, 1]
        yield nn.dilation2d(image, x.stored(2, 3, 4), *window)
        yield nn.erosion2d(image, x.stored(2, 3, 4), *window)
        yield tf.image.extract_patches(image, [1, 2, 3, 1], [1, 2, 1, 1], [1, 1, 2, 1], padding)


def normalisation(x):
    for shape in (3, 5), (3, 4, 5), (3, 2, 4, 5), (2, 3, 2, 2, 5):
        y = x(*shape)
        for axes, keep in ([0], False), ([0, 1], True), ([-1], True):
            mean, variance = nn.moments(y, axes, keepdims=keep)
            yield nn.batch_normalization(y, mean, variance, x.stored(5), x.stored(5), 0.1)
        yield from nn.weighted_moments(y, [0], abs(x(*shape)))
        yield from (f(y, axis) for f in (nn.softmax, nn.log_softmax) for axis in (0, 1, -1))
        yield nn.l2_normalize(y, 1)
    image = x(3, 5, 5, 5)
    for training, layout, factor in product((False, True), ("NHWC", "NCHW"), (1.0, 0.5)):
        numbers = x.stored(5), x.stored(5), x.stored(5), abs(x.stored(5))
        if x.dtype == tf.float32:
            yield from v1.nn.fused_batch_norm(image, *numbers, 0.1, layout, training, None, factor)
    for radius, beta in product((0, 1, 3, 7), (0.2, 0.5, 1)):
        yield nn.lrn(tf.cast(image, tf.float32), radius, 0.5, 0.5, beta)
    yield from (f(image) for f in (nn.crelu, nn.silu, nn.gelu, tf.math.log_sigmoid))
    yield nn.gelu(image, approximate=True)
    yield nn.dropout(image, 0)


def losses(x):
    losses, how = v1.losses, v1.losses.Reduction
    y, z = x(3, 4), x(3, 4)
    likely, labels = tf.sigmoid(y), tf.cast(z > 0, x.dtype)
    weights = 1.0, tf.cast(x(3, 1) > 0, tf.float32)
    for w, reduction in product(weights, (how.NONE, how.MEAN, how.SUM_BY_NONZERO_WEIGHTS)):
        for loss in losses.absolute_difference, losses.huber_loss, losses.mean_squared_error:
            yield loss(y, z, w, reduction=reduction)
        yield losses.log_loss(labels, likely, w, reduction=reduction)
        yield losses.hinge_loss(labels, y, w, reduction=reduction)
        yield losses.cosine_distance(y, z, 1, w, reduction=reduction)
        yield losses.sigmoid_cross_entropy(labels, y, w, 0.1, reduction=reduction)
        w = tf.squeeze(w)
        yield losses.softmax_cross_entropy(labels, y, w, 0.1, reduction=reduction)
        yield losses.sparse_softmax_cross_entropy(tf.argmax(z, 1), y, w, reduction=reduction)
    yield losses.mean_pairwise_squared_error(y, z)
    yield nn.l2_loss(y)
    yield nn.weighted_cross_entropy_with_logits(labels, y, 2)
    yield nn.log_poisson_loss(abs(z), y, True)
    yield nn.softmax_cross_entropy_with_logits(tf.sigmoid(x(2, 3, 4)), x(2, 3, 4), axis=1)
    yield tf.math.in_top_k(tf.argmax(z, 1), tf.cast(y, tf.float32), 2)
    yield tf.math.confusion_matrix(tf.argmax(y, 1), tf.argmax(z, 1))
    yield from (tf.norm(y, order, axis) for order in (1, 2, 3, np.inf) for axis in (None, 1))
    yield tf.clip_by_norm(y, 1)
    yield from tf.clip_by_global_norm([y, z], 1)[0]


def images(x):
    im, batch = tf.image, tf.sigmoid(x(2, 7, 9, 3))
    single = tf.cast(batch, tf.float32)
    for size, method in product(((3, 4), (16, 11)), ("bilinear", "nearest", "bicubic", "area")):
        yield im.resize(batch, size, method)
        yield v1.image.resize(batch[0], size, method)
        yield v1.image.resize(batch, size, method, align_corners=True)
    yield from (im.resize_with_pad(batch, 8, 5), im.resize_with_crop_or_pad(batch, 9, 4))
    yield from (im.central_crop(batch, 0.5), im.flip_left_right(batch), im.rot90(batch, 3))
    yield im.rot90(batch[0], x.indices(1)[0])
    yield from (
        im.per_image_standardization(batch),
        im.rgb_to_grayscale(batch),
        im.rgb_to_yuv(batch),
    )
    yield from (im.convert_image_dtype(batch, tf.uint8, True), im.adjust_gamma(batch, 2))
    yield from (im.adjust_brightness(batch, 0.1), im.adjust_contrast(single, 2))
    yield from (im.sobel_edges(batch), *im.image_gradients(batch), im.total_variation(batch))
    yield from (im.psnr(single[0], single[1], 1), im.ssim(single[0], single[1], 1, 3))
    boxes, scores = tf.cast(tf.sigmoid(x(12, 4)), tf.float32), tf.cast(x(12), tf.float32)
    for method in "bilinear", "nearest":
        yield im.crop_and_resize(batch, boxes[:3] * 1.3, [1, 0, 1], (3, 1), method, 0.5)
    yield im.non_max_suppression(boxes, scores, 5, 0.1, -0.5)
    yield from im.non_max_suppression_with_scores(boxes, scores, 9, 0.3, 0.0, 0.5)
    yield from im.non_max_suppression_padded(boxes, scores, 9, 0.1, pad_to_max_output_size=True)
    classes = tf.stack([scores, -scores], 1)[None]
    yield from im.combined_non_max_suppression(boxes[None, :, None], classes, 4, 7, 0.2, 0.1)


def deployment(x):
    image, w, quantization = x(2, 5, 6, 3), x.stored(3, 2, 3, 2), tf.quantization
    stored = tf.constant(np.arange(256, dtype="u1"), tf.quint8)
    for low, high in (-1.3, 2.1), (0.2, 0.9), (-3.0, -1.0), (0.0, 0.0), (-6.0, 6.0):
        for mode in "MIN_COMBINED", "MIN_FIRST":
            yield quantization.dequantize(stored, low, high, mode)
        for levels in (8, False), (8, True), (3, False):
            yield quantization.fake_quant_with_min_max_vars(image, low, high, *levels)
    yield quantization.fake_quant_with_min_max_args(image)
    yield quantization.fake_quant_with_min_max_vars_per_channel(image, -abs(x(3)), abs(x(3)))
    # One image: for later ones, TensorFlow 2.19 differs from its own separate operators.
    for mode, padding in product(("REFLECT", "SYMMETRIC"), PADDINGS):
        given = {"input": image[:1], "filter": w, "paddings": [[0, 0], [1, 2], [2, 0], [0, 0]]}
        given |= {"mode": mode, "strides": [1, 2, 2, 1], "padding": padding}
        yield tf.raw_ops.FusedPadConv2D(**given)
        for aligns in False, True:
            yield tf.raw_ops.FusedResizeAndPadConv2D(
                **given, size=[8, 9], resize_align_corners=aligns
            )


ON_SINGLES = channels_first, pooling, deployment
ON_FLOATS = convolutions, transposed_convolutions, normalisation, losses, images
