"""Has TensorFlow write recorded/: small models, and its own results for them in results.npz.

python tests/tensorflow/record.py
"""

import shutil
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import function

v1 = tf.compat.v1
FOLDER = Path(__file__).parent / "recorded"
RANDOM = np.random.default_rng(0)
FEEDS = [
    {"x": RANDOM.standard_normal((rows, 3)).astype("f4"), "n": np.int32(n)}
    for rows, n in ((4, 3), (2, 0), (0, 1), (5, 6), (1, -1))
]
RESULTS = {f"feed/{i}/{name}": x for i, feeds in enumerate(FEEDS) for name, x in feeds.items()}


def repeat(times, step, start, **options):
    return tf.while_loop(
        lambda i, _: i < times, lambda i, s: (i + 1, step(i, s)), (0, start), **options
    )[1]


def control_flow(x, n):
    """Both versions of TensorFlow write these, each with its own operators."""
    total = tf.reduce_sum(x)
    open_rows = (tf.TensorShape([]), tf.TensorShape([None, 3]))
    growing = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)
    sparse = tf.TensorArray(tf.float32, 3, element_shape=(2,)).write(1, [total, 2])
    rows = tf.TensorArray(tf.float32, 2, clear_after_read=False).scatter([1, 0], tf.stack([x, -x]))
    with tf.control_dependencies([tf.Assert(n < 100, ["too many", n], name="few")]):
        checked = tf.identity(x)
    return {
        "branch": tf.cond(n > 2, lambda: x * 2, lambda: x[:, :1]),
        "constant_branch": tf.cond(n > 2, lambda: 1.5, lambda: 2.5),
        "inner_branch": tf.cond(
            n > 0, lambda: tf.cond(n > 3, lambda: x, lambda: -x), lambda: x + 1
        ),
        "cases": tf.switch_case(n, [lambda: total, lambda: total + 1, lambda: 7.0, lambda: -total]),
        "loop": repeat(n, lambda i, s: s * 0.5 + x, x),
        "inner_loop": repeat(n, lambda i, s: repeat(i, lambda j, t: t + total, s) * 0.5, 1.0),
        "branch_in_loop": repeat(n, lambda i, s: tf.cond(i < 2, lambda: s + x, lambda: -s), x),
        "loop_in_branch": tf.cond(n > 1, lambda: repeat(3, lambda i, s: s * 2, 1.0), lambda: total),
        "until": tf.while_loop(lambda s: s < 50, lambda s: [s * 3], [tf.abs(total) + 1])[0],
        "doubling": repeat(n, lambda i, s: tf.concat([s, x], 0), x, shape_invariants=open_rows),
        "mapped": tf.map_fn(lambda row: row * total, x),
        "scanned": tf.scan(lambda so_far, row: so_far * 0.5 + row, x, tf.ones(3)),
        "joined": repeat(n + 2, lambda i, a: a.write(i, x[: i + 1]), growing).concat(),
        "unwritten": sparse.stack(),
        "gathered": rows.gather([1, 1, 0]),
        "cut": tf.TensorArray(tf.float32, 2, infer_shape=False)
        .split(tf.range(5.0) * total, [2, 3])
        .read(1),
        "size": rows.size(),
        "checked": checked,
    }


def placeholders():
    return v1.placeholder(tf.float32, (None, 3), "x"), v1.placeholder(tf.int32, (), "n")


def note(model, run, results):
    RESULTS.update({f"{model}/{run}/{name}": np.array(x) for name, x in results.items()})


def record_graph():
    @function.Defun(tf.float32, tf.float32)
    def both(a, b):
        return a + b, a * b

    with v1.Session(graph=tf.Graph()) as session:
        x, n = placeholders()
        results = {**control_flow(x, n), "defun": both(x, x * 3)[1]}
        results["index"] = tf.raw_ops.Merge(inputs=tf.raw_ops.Switch(data=x, pred=n > 1))[1]
        results = {name: tf.identity(value, name) for name, value in results.items()}
        for i, feeds in enumerate(FEEDS):
            note("flow.pb", i, session.run(results, {x: feeds["x"], n: feeds["n"]}))
        tf.io.write_graph(session.graph, str(FOLDER), "flow.pb", as_text=False)


def record_checkpoint():
    """Two shards, keys that are not the variables' names, and both kinds of variable."""
    with v1.Session(graph=tf.Graph(), config=v1.ConfigProto(device_count={"CPU": 2})) as session:
        x, n = placeholders()
        with tf.device("/cpu:0"):
            w = v1.Variable(FEEDS[0]["x"].T, name="w", use_resource=False)
            count = v1.Variable(0, name="count", use_resource=False)
        with tf.device("/cpu:1"):
            b = v1.Variable(np.arange(4.0), name="b", use_resource=True)

        def counting(i, _):
            with tf.control_dependencies([v1.assign_add(count, i)]):
                return tf.identity(i)

        with tf.control_dependencies([repeat(n, counting, 0, parallel_iterations=1)]):
            tf.identity(count, "counted")
        tf.identity(tf.cond(n > 2, lambda: v1.assign_sub(w, w / 4), lambda: w + 0), "shrunk")
        with tf.control_dependencies([b.assign_add(np.ones(4))]):
            tf.identity(b, "raised")
        tf.add(tf.cast(x @ w, tf.float64), b, "y")
        saver = v1.train.Saver({"kernel": w, "bias": b, "count": count}, sharded=True)
        session.run(v1.global_variables_initializer())
        session.run(["shrunk:0", "raised:0", "counted:0"], {n: 4})
        saver.save(session, str(FOLDER / "model.ckpt"), write_state=False, strip_default_attrs=True)
        tf.io.write_graph(session.graph, str(FOLDER), "model.pbtxt")
        for i, feeds in enumerate(FEEDS):
            for name in "y", "counted", "shrunk", "raised":
                result = session.run(f"{name}:0", {x: feeds["x"], n: feeds["n"]})
                note("model.ckpt", i, {name: result})


class Module(tf.Module):
    def __init__(self):
        self.table = tf.Variable(FEEDS[3]["x"], name="first")
        self.calls = tf.Variable(10, name="second")

    @tf.function(autograph=False)
    def count(self, amount):
        self.calls.assign_add(amount)
        return amount

    def serve(self, x, n):
        before = self.calls.read_value()
        repeat(n, lambda i, s: self.count(i), 0)
        tf.cond(n > 2, lambda: self.count(100), lambda: n)
        looked_up = repeat(2, lambda i, s: s + tf.gather(self.table, i), x)
        counts = {"before": before, "after": self.calls.read_value()}
        return {**control_flow(x, n), **counts, "x": looked_up}


def record_saved_model():
    module = Module()
    signature = [tf.TensorSpec((None, 3), name="x"), tf.TensorSpec((), tf.int32, "n")]
    serve = tf.function(module.serve, signature, autograph=False)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(FOLDER / "module"), serve, options)
    (FOLDER / "module/fingerprint.pb").unlink()
    for i, feeds in enumerate(FEEDS):
        note("module", i, serve(**feeds))


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    record_saved_model()
    v1.disable_control_flow_v2()
    record_graph()
    record_checkpoint()
    np.savez_compressed(FOLDER / "results.npz", **RESULTS)
