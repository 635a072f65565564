"""Families like those of tensorflow_layers.py that work on integers too."""

import functools
from itertools import product

import numpy as np
import tensorflow as tf

v1, nn = tf.compat.v1, tf.nn


def reductions(x):
    functions = tf.reduce_sum, tf.reduce_mean, tf.reduce_max, tf.reduce_min, tf.reduce_prod
    functions += (
        tf.math.count_nonzero,
        lambda y, *rest, **named: tf.reduce_any(y > 0, *rest, **named),
    )
    if x.dtype.is_floating:
        functions += tf.reduce_logsumexp, tf.math.reduce_std
    for y, axes in (x(), None), (x(3), 0), (x(2, 3, 2), [0, 2]), (x(2, 3, 2), -2), (x(2, 0), 1):
        yield from (f(y, axes, keepdims=keep) for f in functions for keep in (False, True))
    y = x(3, 4, 2)
    for axis in 0, -2:
        yield from (
            tf.argmax(y, axis),
            tf.argmin(y, axis, tf.int32),
            tf.argsort(y, axis, stable=True),
        )
        yield tf.sort(y, axis, "DESCENDING")
        for flags in product((False, True), repeat=2):
            yield from (tf.cumsum(y, axis, *flags), tf.math.cumprod(y, axis, *flags))
    for z, k in (y, 1), (y, 2), (x(5), 0), (x(2, 9), 9), (x(2, 9), tf.size(y) // 8):
        yield from nn.top_k(z, k)
    ids = x.indices(0, 0, 2)
    for kind in "sum", "mean", "max", "min", "prod":
        yield getattr(tf.math, f"segment_{kind}")(y, ids)
        yield getattr(tf.math, f"unsorted_segment_{kind}")(y, ids[::-1], 4)
    yield tf.math.zero_fraction(y)
    yield tf.add_n([y, y, y])


def products(x):
    for a, b in product((False, True), repeat=2):
        yield tf.matmul(x(3, 3), x.stored(3, 3), a, b)
        yield tf.matmul(x(2, 1, 3, 3), x(4, 3, 3), adjoint_a=a, adjoint_b=b)
    yield tf.matmul(x(2, 0), x(0, 3))
    yield tf.linalg.matvec(x(2, 3, 4), x(4))
    yield from (tf.tensordot(x(2, 3, 3), x(3, 3, 2), axes) for axes in (0, 1, 2, [[0], [2]]))
    yield from (tf.einsum(rule, x(3, 3), x(3, 3)) for rule in ("ij,jk", "ij,ij->", "ii,jk->ikj"))
    yield v1.nn.xw_plus_b(x(2, 3), x.stored(3, 4), x.stored(4))
    yield nn.bias_add(x(2, 3, 4), x(4))
    square = x(2, 3, 3)
    yield from (tf.linalg.band_part(square, *band) for band in ((-1, 0), (0, 1), (1, -1)))
    yield from (tf.linalg.diag(x(2, 3)), tf.linalg.diag_part(square), tf.linalg.trace(square))
    yield tf.linalg.set_diag(square, x(2, 3))
    yield tf.eye(tf.shape(square)[0], 3, dtype=x.dtype)
    yield tf.linalg.cross(x(2, 3), x(2, 3))


def slices(x):
    y, s, i = x(3, 4, 5), np.s_, x.indices(1)[0]
    cuts = s[1], s[-1, 1:], s[..., 0], s[None, ..., None], s[::-1, None, -2::-2], s[2:1], s[:, 9:]
    cuts += s[0, 0, 0], s[1, ..., None, ::3], s[-9:9, -1:-9:-1], s[i], s[:i, i:, ::i], s[..., -i]
    yield from (y[cut] for cut in cuts)
    yield from (tf.slice(y, [i, 0, 2], [-1, i, 0]), tf.slice(y, [0, 1, 2], [2, -1, 2]))
    yield from (*tf.split(y, 2, 1), *tf.split(y, [i, -1, 0], -1), *tf.unstack(y, axis=-2))
    yield from (tf.stack([y, -y], axis) for axis in (0, 2, -1))
    yield from (tf.stack([x(), x()]), tf.concat([y, y[:, :0], y], 1), tf.concat([y, y], i))
    yield from (
        tf.reverse(y, [0, -1]),
        tf.transpose(y),
        tf.tile(y, [i, 2, 0]),
        tf.tile(y, [2, 1, 2]),
    )
    yield from (tf.reshape(y, [-1, i, 6]), tf.squeeze(y[:1, :, :1]), tf.expand_dims(y, i))
    yield from (tf.roll(y, 2, 1), tf.roll(y, [-1, 7], [0, 2]))
    yield from (tf.repeat(y, 2, 1), tf.repeat(y, x.indices(1, 0, 2), 0))
    yield tf.reverse_sequence(y, x.indices(2, 0, 4), 1)
    yield tf.reverse_sequence(y, x.indices(2, 0, 3, 1, 1), 0, 2)
    yield from (
        tf.pad(y, [[0, 1], [2, 0], [i, 3]], m) for m in ("CONSTANT", "REFLECT", "SYMMETRIC")
    )
    yield tf.pad(x(2), [[1, 2]], constant_values=x())
    yield from (
        tf.broadcast_to(x(4, 1), tf.shape(y)),
        tf.fill([i, 2], x()),
        *tf.meshgrid(x(2), x(3)),
    )
    yield tf.broadcast_dynamic_shape(tf.shape(y), [i, 1, 1, 5])
    yield from (tf.size(y), tf.rank(y), *tf.shape_n([y, y[0]]), *tf.identity_n([y, i]))
    image = x(4, 4, 6, 4)
    yield from (nn.space_to_depth(image, 2), nn.depth_to_space(image, 2))
    yield tf.space_to_batch(image, [2, 3], [[1, 1], [0, 3]])
    yield tf.batch_to_space(image, [2, 2], [[1, 0], [0, 3]])
    yield tf.raw_ops.SpaceToBatch(input=image, paddings=[[1, 1], [0, 2]], block_size=2)
    yield tf.raw_ops.BatchToSpace(input=image, crops=[[1, 0], [0, 2]], block_size=2)
    yield from (tf.range(x(), 9, 2), tf.range(3, -i, -1), tf.linspace(0.0, 1.0, i + 3))
    yield tf.raw_ops.LinSpace(start=1.0, stop=3.0, num=i + 3)


def picking(x):
    y, ids = x(3, 4, 5), x.indices([2, 0], [1, 1], [0, 2])
    yield from (tf.boolean_mask(y, mask > 0) for mask in (x(3), x(3, 4), y, 0 * x(3)))
    yield tf.boolean_mask(y, x(4) > 0, axis=1)
    yield from (tf.where(y > 0), tf.where(x(5)), v1.where(x(3) > 0, y, -y))
    yield from (tf.gather(y, picks, axis=axis) for axis in (0, -1) for picks in (ids, 1, ids[:0]))
    yield from (tf.gather(y, ids, axis=axis, batch_dims=1) for axis in (1, 2))
    yield from (tf.gather_nd(y, ids), tf.gather_nd(y, ids, 1), tf.gather_nd(y, ids[0]))
    yield nn.embedding_lookup(y, ids)
    for strategy in "mod", "div":
        yield v1.nn.embedding_lookup([x(2, 3), x(2, 3)], ids, strategy)
    yield from (tf.one_hot(ids - 1, 3, x(), x(), axis) for axis in (0, 1, -1))
    yield from (tf.sequence_mask(ids), tf.sequence_mask(ids, 4, x.dtype))
    yield tf.scatter_nd(ids, x(3, 5), y.shape)
    for kind in "update", "add", "sub", "max", "min":
        yield getattr(tf, f"tensor_scatter_nd_{kind}")(y, ids, x(3, 5))
    yield from tf.dynamic_partition(y, ids[:, 0], 4)
    yield tf.dynamic_stitch([ids[0], ids[1, :1]], [x(2, 3), x(1, 3)])
    yield tf.sparse.to_dense(tf.sparse.from_dense(nn.relu(y)))
    yield tf.math.invert_permutation(ids[:, 0])


def repeat(times, step, start, **options):
    return tf.while_loop(
        lambda i, _: i < times, lambda i, s: (i + 1, step(i, s)), (0, start), **options
    )[1]


def branches(x):
    y, z, n = x(3, 2), x(3, 2), x.indices(3)[0]
    for p, q in product((n > 1, n > 5), repeat=2):
        inner = functools.partial(tf.cond, q, lambda: y + 1, lambda: z[:1])
        yield tf.cond(p, inner, lambda: y)
        yield tf.cond(p, lambda: z, inner) * tf.cond(q, lambda: z, inner)
        yield from tf.cond(p, lambda: (y, n, True), lambda: (y, 2, False))
        yield tf.cond(tf.cond(p, lambda q=q: q, lambda q=q: ~q), lambda: y, lambda: z)
        yield tf.case([(p, lambda: y), (q, lambda: z)], lambda: y * z)
        yield tf.cond(p, lambda q=q: tf.cond(q, lambda: tf.size(y), lambda: 1), lambda: n)
    yield tf.cond(n < 3, lambda: tf.gather(y, n), lambda: z[0])
    yield tf.cond(n < 3, lambda: tf.reshape(y, [n + 1, -1]), lambda: tf.boolean_mask(y, y > z))
    yield from (tf.switch_case(n - k, [lambda: y, lambda: z, lambda: -y]) for k in range(5))


def loops(x):
    y, w, n = x(4, 3), x.stored(3, 3), x.indices(3)[0]
    anything = tf.TensorShape([]), tf.TensorShape(None)
    any_length = tf.TensorShape([]), tf.TensorShape([None])
    for times in 0, 1, n, n - 3:
        yield repeat(times, lambda i, s: s @ w + y[i], y)
        yield from repeat(times, lambda i, s: (s[1], s[2], s[0]), (y, -y, y * y))
        yield from repeat(times, lambda i, s: (y, s[0], s[2], 7), (-y, y + 1, y, 1))
        yield from repeat(times, lambda i, s: (s[0] + 1,) * 2, (y, y))
        yield repeat(times, lambda i, s: repeat(i + 1, lambda j, t: t + y[i - j], s), y[0])
        yield repeat(
            times, lambda i, s: repeat(2, lambda j, t: repeat(j, lambda k, u: s, t), y), -y
        )
        yield repeat(
            times, lambda i, s: repeat(2, lambda j, t: t, s) + repeat(i, lambda j, t: -t, s), y
        )
        yield repeat(times, lambda i, s: tf.cond(n > 1, lambda: s + y, lambda: s), y)
        yield repeat(
            times,
            lambda i, s: tf.cond(i > 0, lambda: repeat(i, lambda j, t: t + s, s), lambda: y),
            -y,
        )
        yield repeat(times, lambda i, s: s[None], y, shape_invariants=anything)
        yield repeat(times, lambda i, s: s[s > tf.reduce_min(s)], y[0], shape_invariants=any_length)
    yield from tf.while_loop(
        lambda i, s: repeat(i, lambda j, t: t + j, 0) < n, lambda i, s: (i + 1, -s), (0, y)
    )
    yield from tf.while_loop(
        lambda i: tf.cond(i < n, lambda: True, lambda: i % 5 > 0), lambda i: [i + 1], [0]
    )
    yield from tf.while_loop(lambda s: True, lambda s: [s + s], [y], maximum_iterations=n)
    yield from tf.while_loop(lambda s: n > 5, lambda s: [s + s], [y])
    yield from tf.while_loop(lambda go, s: go, lambda go, s: (s < n, s + 1), (True, 0))
    yield from tf.map_fn(lambda pair: (pair[1], pair[0] * pair[1]), (y, y[::-1]))
    yield tf.map_fn(lambda row: tf.map_fn(lambda item: item * row, row), y)
    yield tf.map_fn(lambda row: tf.size(row[row > 0]), y, fn_output_signature=tf.int32)
    yield tf.map_fn(lambda row: row + 1, y[: n - 3])
    yield tf.vectorized_map(lambda row: tf.tensordot(row, w, 1), y)
    yield from (tf.scan(tf.subtract, y, reverse=reverse) for reverse in (False, True))
    yield from (tf.foldl(tf.subtract, y), tf.foldr(tf.subtract, y, y[0]))
    lengths = x.indices(4, 1)

    def recur(time, state):
        h, written = state
        fresh = steps.read(time) + h @ w
        return v1.where(time < lengths, fresh, h), written.write(time, fresh)

    steps = tf.TensorArray(x.dtype, 4).unstack(x(4, 2, 3))
    last, written = repeat(4, recur, (tf.zeros((2, 3), x.dtype), tf.TensorArray(x.dtype, 4)))
    yield from (last, written.stack())


def arrays(x):
    for shape, grows, stated in product(((), (3,), (2, 3)), (False, True), (False, True)):
        rows, order = x(3, *shape), x.indices(2, 0, 1)
        options = {"dynamic_size": grows, "element_shape": shape if stated else None}
        new = functools.partial(tf.TensorArray, x.dtype, 1 if grows else 3, clear_after_read=False)
        for array in (
            new(**options).write(0, rows[0]).write(2, rows[1]).write(1, rows[2]),
            new(**options).unstack(rows),
            new(**options).scatter(order, rows),
            new(**options).write(2, rows[0]),
        ):
            yield from (array.stack(), array.size(), array.read(1), array.gather(order[:2]))
            yield array.gather(order[:0])
            if shape:
                yield array.concat()
        parts = new(dynamic_size=grows, infer_shape=False).split(rows, order)
        yield from (parts.read(0), parts.read(1), parts.concat(), parts.size())
        yield tf.TensorArray(x.dtype, 0, element_shape=shape).stack()


ON_NUMBERS = reductions, products, slices, picking, branches, loops, arrays
