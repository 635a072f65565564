"""Seeded programs of branches, loops, lists and variables beside TensorFlow itself."""

import functools
import random

import foveal as fv
import numpy as np
import pytest
from release_support import tensorflow_or_skip

tf = tensorflow_or_skip()
v1 = tf.compat.v1


def statements(draw, known, depth, variables):
    """Adds to the known values. Each is three small whole numbers, so that every type is exact."""
    known = list(known)
    for _ in range(draw.randint(1, 4)):
        known += statement(draw, known, depth, variables)
    return known


def statement(draw, known, depth, variables):
    (a, b, c), seed = draw.choices(known, k=3), draw.random()
    few = tf.cast(a[0], tf.int32) % 3

    def inner(which, given, count):
        again = random.Random(seed + which)
        values = statements(again, [*known, *given], depth - 1, variables)
        return [again.choice(values[-3:] if again.random() < 0.6 else values) for _ in range(count)]

    kinds = ["sum", "constant", "mask", "size"] + ["variable"] * 2 * len(variables)
    match draw.choice(kinds + ["branch", "counted", "open", "map"] * min(depth, 1)):
        case "sum":
            return [(3 * a + b) % 17]
        case "constant":
            return [tf.constant(draw.choices(range(10), k=3), a.dtype)]
        case "mask":
            return [tf.reshape(tf.concat([a[b > 7], c], 0)[:3], [3])]
        case "size":
            return [tf.fill([3], tf.cast(tf.size(tf.tile(b, [few])), a.dtype))]
        case "variable":
            variable = draw.choice(variables)
            draw.choice([variable.assign, variable.assign_sub, tf.identity])(a % 3)
            return [variable.read_value()]
        case "branch":
            fixed = tf.identity(draw.random() < 0.5)
            taken = draw.choice([a[0] > b[1], known[0][0] > 8, fixed])
            return tf.cond(taken, lambda: inner(0, [], 2), lambda: inner(1, [], 2))
        case "map":
            return [tf.map_fn(lambda row: inner(0, [row], 1)[0], tf.stack([a, b]))[1]]
        case kind:
            times = draw.choice([0, 2, few])

            def goes_on(i, *states):
                return (
                    i < times if kind == "counted" else (i < 3) & (inner(1, states, 1)[0][0] < 12)
                )

            return tf.while_loop(goes_on, lambda i, *s: [i + 1, *inner(0, s, 3)], [0, a, b, c])[1:]


def program(seed, x, variables):
    draw = random.Random(seed)
    return statements(draw, statements(draw, tf.unstack(x), 2, variables), 2, variables)[2:]


@pytest.mark.parametrize("seed", range(36))
def test_program(seed, device, tmp_path):
    style = ("frames", "functions", "variables")[seed % 3]
    dtype = ("float32", "int32", "float16", "float64")[seed % 4]

    def new_variables():
        names = "uv" if style == "variables" else ""
        return [tf.Variable(np.arange(3, dtype=dtype), name=name) for name in names]

    (v1.disable_control_flow_v2 if style == "frames" else v1.enable_control_flow_v2)()
    with tf.Graph().as_default() as graph:
        traced = functools.partial(program, seed, variables=new_variables())
        if style == "variables":
            traced = tf.function(traced, autograph=False)
        names = [tf.identity(y).name for y in traced(v1.placeholder(dtype, (2, 3), "x"))]
        start = tf.group(v1.global_variables_initializer()).name
    v1.enable_control_flow_v2()
    ours = fv.Session(tf.io.write_graph(graph, str(tmp_path), "program.pb", False), device=device)
    ours.run(targets=start)
    variables = new_variables()
    for run, x in enumerate(np.random.default_rng(seed).integers(0, 17, (4, 2, 3)).astype(dtype)):
        # Eagerly, as TensorFlow's optimiser breaks some of these graphs.
        wanted = dict(zip(names, program(seed, tf.constant(x), variables), strict=True))
        for name, got in ours.run(x, names[-1:] if run % 2 else names).items():
            np.testing.assert_array_equal(got, wanted[name].numpy(), strict=True)
