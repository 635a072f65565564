"""SavedModels as people write them: functions with Python's control flow, and Keras layers."""

import keras
import tensorflow as tf
from keras import layers

IMAGE = 2, 8, 6, 4


def on_sequences(*stack):
    return [layers.Reshape((8, 24)), *stack]


def on_volumes(*stack):
    return [layers.Reshape((4, 4, 6, 2)), *stack]


def attention(x):
    return layers.MultiHeadAttention(2, 3)(x, x, use_causal_mask=True)


STACKS = {
    "convolutions": lambda: [
        layers.SeparableConv2D(4, 3, padding="same", dilation_rate=2, activation="hard_silu"),
        layers.Conv2DTranspose(6, 3, 2, "same", activation="mish"),
        layers.Conv2D(4, 3, groups=2),
        layers.PReLU(shared_axes=[1, 2]),
        layers.DepthwiseConv2D(2, 2, depth_multiplier=2),
    ],
    "normalisation": lambda: [
        layers.Rescaling(0.5, 1),
        layers.Normalization(mean=1, variance=2),
        layers.BatchNormalization(),
        layers.GroupNormalization(2),
        layers.LayerNormalization(),
        layers.UnitNormalization(),
        layers.SpatialDropout2D(0.5),
    ],
    "sizes": lambda: [
        layers.UpSampling2D(2),
        layers.UpSampling2D(2, interpolation="bilinear"),
        layers.ZeroPadding2D(((0, 1), (2, 0))),
        layers.Cropping2D(1),
        layers.Resizing(9, 7, crop_to_aspect_ratio=True),
        layers.CenterCrop(6, 6),
        layers.AveragePooling2D(3, 2, "same"),
        layers.Permute((3, 1, 2)),
        layers.GlobalMaxPooling2D(),
        layers.RepeatVector(2),
    ],
    "lines": lambda: on_sequences(
        layers.Conv1D(4, 3, padding="causal", dilation_rate=2),
        layers.Conv1DTranspose(3, 2, 2),
        layers.SeparableConv1D(3, 2),
        layers.MaxPooling1D(),
        layers.UpSampling1D(),
    ),
    "volumes": lambda: on_volumes(
        layers.Conv3D(3, 2, padding="same"),
        layers.MaxPooling3D(),
        layers.Conv3DTranspose(2, 2, 2),
        layers.UpSampling3D(),
        layers.GlobalAveragePooling3D(),
    ),
    "recurrent": lambda: on_sequences(
        layers.Masking(),
        layers.Bidirectional(layers.LSTM(3, return_sequences=True)),
        layers.GRU(4, return_sequences=True),
        layers.SimpleRNN(2),
    ),
    "video": lambda: on_volumes(
        layers.TimeDistributed(layers.Conv2D(3, 2)), layers.ConvLSTM2D(2, 3, padding="same")
    ),
    "attention": lambda: on_sequences(attention, layers.Dense(3, "softmax")),
}


def export_layers(name, folder):
    keras.utils.set_random_seed(0)
    y = x = keras.Input(IMAGE[1:], name="x")
    for layer in STACKS[name]():
        y = layer(y)
    keras.Model(x, y).export(str(folder), verbose=False)


def leaving_early(module, x):
    total = 0.0
    for row in tf.reshape(x, [-1, 4]):
        if row[0] < 0:
            continue
        total += row[1]
        if total > 2:
            break
    if total > 1:
        return x * total
    return -x


def counting(module, x):
    before = module.count + 0
    for _ in tf.range(tf.shape(x)[1]):
        if module.count % 3 == 0:
            module.sums.assign_add(x[0, 0, 0])
        else:
            module.sums.assign(module.sums * 0.5)
        module.count.assign_add(1)
    return before, module.sums + 0, module.count.assign_add(1)


def swapping(module, x):
    old = module.sums.read_value()
    late = tf.reduce_sum(x[x > 0])
    module.sums.assign(old + late)
    first = module.sums.read_value()
    module.sums.assign(x[0, 0, 0])
    return old, first, module.sums.read_value(), tf.gather(module.sums, [3, 1])


def updating_parts(module, x):
    module.sums[1:3].assign(x[0, 0, 0, :2])
    module.sums.scatter_nd_add([[0], [3]], x[1, 0, 0, :2])
    module.sums.scatter_update(tf.IndexedSlices(x[1, 1, 1, :1], [2]))
    return module.sums.gather_nd([[1], [2], [3]])


def collecting(module, x):
    kept = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    for pixel in tf.reshape(x, [-1, 4]):
        if tf.reduce_max(pixel) > 1:
            kept = kept.write(kept.size(), tf.function(tf.nn.softmax)(pixel))
    return kept.stack()


def salience(module, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        maps = tf.nn.relu(tf.nn.conv2d(x, tf.ones((2, 2, 4, 3)), 1, "SAME"))
        score = tf.reduce_mean(tf.nn.max_pool(maps, 2, 2, "VALID") ** 2)
    return tape.gradient(score, x)


FUNCTIONS = {
    f.__name__: f for f in (leaving_early, counting, swapping, updating_parts, collecting, salience)
}


def export_function(name, folder):
    module = tf.Module()
    module.count, module.sums = tf.Variable(0), tf.Variable([1.0, 2, 3, 4])
    image = tf.TensorSpec((None, None, None, 4), name="x")
    module.serve = tf.function(lambda x: FUNCTIONS[name](module, x), input_signature=[image])
    tf.saved_model.save(module, str(folder), module.serve)


def export(name, folder):
    (export_layers if name in STACKS else export_function)(name, folder)
