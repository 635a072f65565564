"""Has TensorFlow write training/: graphs of gradients, and its own results for them.

python tests/tensorflow/record_training.py
"""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf

v1, raw = tf.compat.v1, tf.raw_ops
FOLDER = Path(__file__).parent / "training"
RANDOM = np.random.default_rng(0)
STEPS, BATCH, BATCHES = 40, 16, 5
IMAGE = (2, 5, 6, 3)


def up_to(size, *shape):
    return RANDOM.uniform(-size, size, shape).astype("f4")


def batch_norm(x, scale, bias, **options):
    old = {"mean": scale * 2, "variance": bias * bias + 1}
    return v1.nn.fused_batch_norm(x, scale, bias, **old, **options)


def resized(x, method, **options):
    return [v1.image.resize(x, size, method, **options) for size in ((8, 4), (1, 13))]


def stitched(a, b):
    return tf.dynamic_stitch([[[4, 0], [1, 5]], [2, 3]], [a, b])


# Each function with the shapes of its arguments, all of which get a gradient.
FUNCTIONS = {
    **{
        function.__name__: (lambda x, function=function: function(x * 8), (3, 7))
        for function in (tf.nn.relu, tf.nn.relu6, tf.nn.leaky_relu, tf.nn.elu, tf.nn.selu)
        + (tf.nn.softplus, tf.nn.softsign, tf.sigmoid, tf.tanh, tf.nn.l2_loss, tf.nn.softmax)
    },
    "relu_at_zero": (lambda x: tf.nn.relu6(tf.round(x) * 6 + x - tf.stop_gradient(x)), (9,)),
    "powers": (lambda x: [f(x + 2) for f in (tf.sqrt, tf.math.rsqrt, tf.math.reciprocal)], (5,)),
    "broadcast": (lambda a, b, c: tf.maximum(a * b, c) - a / (c + 2), (3, 1, 4), (2, 1), ()),
    "same_shapes": (tf.math.squared_difference, (1, 3), (1, 3)),
    "sums": (lambda x: [tf.reduce_mean(x, (0, -1)), tf.reduce_max(x, 1), tf.reduce_sum(x)], IMAGE),
    "product": (lambda x: tf.reduce_prod(x, 1), (3, 4)),
    "bias": (tf.nn.bias_add, IMAGE, (3,)),
    "bias_first": (partial(tf.nn.bias_add, data_format="NCHW"), IMAGE, (5,)),
    "matmul": (partial(tf.matmul, transpose_b=True), (2, 3, 4), (5, 4)),
    "entropy": (
        lambda x, y: raw.SoftmaxCrossEntropyWithLogits(features=x * 90, labels=y)[0],
        (3, 5),
        (3, 5),
    ),
    "sparse_entropy": (
        lambda x: tf.nn.sparse_softmax_cross_entropy_with_logits([4, 0, 2], x),
        (3, 5),
    ),
    "conv": (partial(tf.nn.conv2d, strides=(2, 1), padding="SAME"), IMAGE, (2, 3, 3, 4)),
    "conv_dilated": (
        partial(tf.nn.conv2d, strides=1, padding="VALID", dilations=2),
        IMAGE,
        (2, 3, 3, 2),
    ),
    "conv_explicit": (
        partial(tf.nn.conv2d, strides=3, padding=[[0, 0], [2, 0], [1, 3], [0, 0]]),
        IMAGE,
        (3, 3, 3, 2),
    ),
    "conv_first": (
        partial(tf.nn.conv2d, strides=2, padding="SAME", data_format="NCHW"),
        IMAGE,
        (3, 2, 5, 2),
    ),
    "conv_transposed": (
        partial(tf.nn.conv2d_transpose, output_shape=(2, 9, 12, 2), strides=2),
        IMAGE,
        (3, 3, 2, 3),
    ),
    "depthwise": (
        partial(tf.nn.depthwise_conv2d, strides=(1, 2, 2, 1), padding="SAME"),
        IMAGE,
        (3, 3, 3, 2),
    ),
    "max_pool": (partial(tf.nn.max_pool2d, ksize=3, strides=2, padding="SAME"), IMAGE),
    "max_pool_ties": (lambda x: tf.nn.max_pool2d(x + tf.stop_gradient(-x), 2, 1, "VALID"), IMAGE),
    "max_pool_first": (
        partial(tf.nn.max_pool2d, ksize=2, strides=3, padding="VALID", data_format="NCHW"),
        IMAGE,
    ),
    "average_pool": (partial(tf.nn.avg_pool2d, ksize=(3, 4), strides=2, padding="SAME"), IMAGE),
    "average_pool_first": (
        partial(tf.nn.avg_pool2d, ksize=2, strides=1, padding="SAME", data_format="NCHW"),
        IMAGE,
    ),
    "batch_norm": (partial(batch_norm, exponential_avg_factor=0.25), IMAGE, (3,), (3,)),
    "batch_norm_first": (partial(batch_norm, data_format="NCHW"), IMAGE, (5,), (5,)),
    "batch_norm_frozen": (lambda *x: batch_norm(*x, is_training=False)[0], IMAGE, (3,), (3,)),
    "lrn": (partial(tf.nn.lrn, depth_radius=2, bias=1.5, alpha=0.4, beta=0.75), (1, 2, 3, 8)),
    "bilinear": (
        partial(resized, method=v1.image.ResizeMethod.BILINEAR, align_corners=True),
        IMAGE,
    ),
    "nearest": (partial(resized, method=v1.image.ResizeMethod.NEAREST_NEIGHBOR), IMAGE),
    "half_pixel": (
        lambda x: [tf.image.resize(x, (7, 4), how) for how in ("bilinear", "nearest")],
        IMAGE,
    ),
    "concat": (lambda *x: tf.concat(x, -2), (2, 1, 3), (2, 4, 3), (2, 2, 3)),
    "slices": (
        lambda x: [x[1, ::-2, None, ..., 1:], tf.slice(x, (0, 1, 2, 0), (1, -1, 2, 3))],
        IMAGE,
    ),
    "moves": (
        lambda x: tf.tile(tf.transpose(tf.split(x, 2, 2)[1], (3, 0, 1, 2)), (1, 2, 1, 1)),
        IMAGE,
    ),
    "pads": (
        lambda x: [
            tf.pad(x, [[2, 1], [0, 3]], how) for how in ("constant", "reflect", "symmetric")
        ],
        (3, 4),
    ),
    "gather": (lambda x: tf.gather(x, [[2, 0], [2, 3]]), (5, 2)),
    "stitch": (stitched, (2, 2, 3), (2, 3)),
}


def with_gradients(name, function, shapes, feeds):
    """Sizes are left open, so that TensorFlow writes its arithmetic on shapes too."""
    arguments = [v1.placeholder("float32", [None] * len(s), f"{name}/x") for s in shapes]
    feeds |= {x.name: up_to(1, *shape) for x, shape in zip(arguments, shapes, strict=True)}
    results = tf.nest.flatten(function(*arguments))
    carried = results[:1] if "batch_norm" in name else results
    weights = [
        tf.cos(tf.reshape(tf.cast(tf.range(tf.size(y)), "float32"), tf.shape(y))) for y in carried
    ]
    return results + tf.gradients(carried, arguments, weights)


def random_numbers(feeds):
    seed = v1.placeholder("int32", (2,), "seed")
    feeds[seed.name] = np.int32([-5, 77])
    for dtype in "float16", "float32", "float64":
        for kind in "uniform", "normal", "truncated_normal":
            yield (
                f"{kind}_{dtype}",
                [
                    getattr(tf.random, kind)((7, 9), dtype=dtype, seed=3),
                    getattr(tf.random, f"stateless_{kind}")((5,), seed, dtype=dtype),
                ],
            )
    for dtype in "int32", "int64":
        bounds = {"minval": tf.constant(-9, dtype), "maxval": tf.constant(2**31 - 1, dtype)}
        yield (
            f"uniform_{dtype}",
            [
                tf.random.uniform((11,), **bounds, dtype=dtype, seed=4),
                tf.random.stateless_uniform((3,), seed, **bounds, dtype=dtype),
                raw.StatelessRandomUniformInt(shape=(3,), seed=seed, **bounds),
            ],
        )
    yield "seeded_normal", [raw.StatelessRandomNormal(shape=(6,), seed=seed)]


# The arguments that are variables, then the others, then any attribute to try both ways.
ADAM = "beta1_power lr beta1 beta2 epsilon grad"
OPTIMIZERS = {
    "GradientDescent": ("var", "alpha delta"),
    "Momentum": ("var accum", "lr grad momentum", "use_nesterov"),
    "KerasMomentum": ("var accum", "lr grad momentum", "use_nesterov"),
    "Adam": ("var m v", f"{ADAM} beta2_power", "use_nesterov"),
    "AdamWithAmsgrad": ("var m v vhat", f"{ADAM} beta2_power"),
    "AdaMax": ("var m v", ADAM),
    "RMSProp": ("var ms mom", "lr rho momentum epsilon grad"),
    "CenteredRMSProp": ("var mg ms mom", "lr rho momentum epsilon grad"),
    "Adagrad": ("var accum", "lr grad", "update_slots"),
    "AdagradV2": ("var accum", "lr epsilon grad"),
    "Adadelta": ("var accum accum_update", "lr rho epsilon grad"),
}


def updated(op, variables, others, **attributes):
    resource = op.startswith("Resource")
    state = {k: v1.Variable(up_to(0.2, 2, 3) + 0.5, use_resource=resource) for k in variables}
    numbers = {k: up_to(1, 2, 3) if k in ("grad", "delta") else up_to(0.4) + 0.5 for k in others}
    handles = {k: x.handle if resource else x for k, x in state.items()}
    with tf.control_dependencies([getattr(raw, op)(**handles, **numbers, **attributes)]):
        return [tf.stack([x.read_value() for x in state.values()])]


def optimizers():
    for kind, (variables, others, *flags) in OPTIMIZERS.items():
        step = partial(updated, variables=variables.split(), others=others.split())
        yield kind, step(f"ResourceApply{kind}", **dict.fromkeys(flags, True))
        op = f"Apply{kind}" if hasattr(raw, f"Apply{kind}") else f"ResourceApply{kind}"
        yield f"plain_{kind}", step(op, **dict.fromkeys(flags, False))


def save(session, name, arrays):
    graph = session.graph.as_graph_def()
    (FOLDER / f"{name}.pb").write_bytes(graph.SerializeToString(deterministic=True))
    np.savez_compressed(FOLDER / f"{name}.npz", **arrays)


def record(name, make_cases, runs):
    """A result is "run|case|tensor". Later runs show what random numbers and variables keep."""
    with v1.Session(graph=tf.Graph()) as session:
        v1.set_random_seed(1)
        feeds, arrays = {}, {}
        cases = {
            k: [tf.identity(tf.convert_to_tensor(y)) for y in ys] for k, ys in make_cases(feeds)
        }
        session.run(v1.global_variables_initializer())
        for run in range(runs):
            for case, results in cases.items():
                got = session.run({y.name: y for y in results}, feeds)
                arrays |= {f"{run}|{case}|{tensor}": y for tensor, y in got.items()}
        save(session, name, arrays | feeds)


def gradients(feeds):
    for name, (function, *shapes) in FUNCTIONS.items():
        yield name, with_gradients(name, function, shapes, feeds)


def network(images, labels, widths=(8, 16, 32), classes=4):
    """Convolutions, batch normalisation, both pools, dropout and weight decay."""
    filters = []

    def weights(*shape):
        spread = np.sqrt(2 / np.prod(shape[:-1]))
        filters.append(v1.Variable(tf.random.truncated_normal(shape, stddev=spread), name="w"))
        return filters[-1]

    def vector(value, size):
        return v1.Variable(tf.fill((size,), value), name="b")

    first, second, hidden = widths
    x = tf.nn.conv2d(images, weights(5, 5, images.shape[3], first), 1, "SAME")
    x = tf.nn.max_pool2d(tf.nn.relu(tf.nn.bias_add(x, vector(0.1, first))), 2, 2, "SAME")
    x = tf.nn.conv2d(x, weights(3, 3, first, second), 1, "SAME")
    x = v1.nn.fused_batch_norm(x, vector(1.0, second), vector(0.0, second))[0]
    x = tf.nn.avg_pool2d(tf.nn.relu(x), 2, 2, "VALID")
    x = tf.reshape(x, (-1, x.shape[1:].num_elements()))
    x = tf.nn.dropout(tf.nn.relu(x @ weights(x.shape[1], hidden) + vector(0.1, hidden)), 0.25)
    logits = tf.nn.bias_add(x @ weights(hidden, classes), vector(0.0, classes))
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
    return tf.add(loss, 1e-4 * tf.add_n([tf.nn.l2_loss(w) for w in filters]), "loss")


def add_training(loss, rate=0.02):
    """The targets "init", "train_sgd", "train_momentum" and "train_adam"."""
    steps = tf.gradients(loss, v1.trainable_variables(), gate_gradients=True)
    optimizers = {
        "train_sgd": v1.train.GradientDescentOptimizer(rate * 5),
        "train_momentum": v1.train.MomentumOptimizer(rate, 0.9),
        "train_adam": v1.train.AdamOptimizer(rate / 4),
    }
    count = v1.train.get_or_create_global_step()
    for name, optimizer in optimizers.items():
        pairs = zip(steps, v1.trainable_variables(), strict=True)
        tf.group(optimizer.apply_gradients(pairs, count), name=name)
    v1.global_variables_initializer()
    return list(optimizers)


def stripes():
    """Noisy stripes in four directions."""
    labels = RANDOM.integers(0, 4, (BATCHES, BATCH))
    angle, (y, x) = labels[..., None, None] * np.pi / 4, np.mgrid[:12, :12]
    waves = np.sin(x * np.cos(angle) + y * np.sin(angle) + up_to(3, *labels.shape, 1, 1))
    return (waves + up_to(1, *waves.shape))[..., None].astype("f2"), labels


def record_network():
    images, labels = stripes()
    arrays = {"images": images, "labels": labels}
    with tf.Graph().as_default():
        v1.set_random_seed(2)
        x = v1.placeholder("float32", (None, 12, 12, 1), "images")
        y = v1.placeholder("int64", (None,), "labels")
        for target in add_training(network(x, y)):
            with v1.Session() as session:
                session.run("init")
                batches = [{x: images[i % BATCHES], y: labels[i % BATCHES]} for i in range(STEPS)]
                arrays[target] = [session.run(["loss:0", target], feeds)[0] for feeds in batches]
        save(session, "network", arrays)


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    record("gradients", gradients, runs=1)
    record("random", random_numbers, runs=2)
    record("optimizers", lambda feeds: optimizers(), runs=2)
    record_network()
