"""Whole models beside TensorFlow itself, which must be installed."""

import foveal as fv
import numpy as np
import pytest
from conftest import ROOT
from release_support import tensorflow_or_skip

tf = tensorflow_or_skip()
v1 = tf.compat.v1
RECORDED = ROOT / "tests/tensorflow/recorded"


@pytest.mark.parametrize("name", ["keras_mobilenet_v2", "keras_inception_v3"])
def test_keras_networks(name, device, tmp_path):
    import keras_nets

    keras_nets.export(name, tmp_path)
    image, want = (np.load(tmp_path / f"{name}.{part}.npy") for part in ("input", "output"))
    assert want.max() > 3 * want.min()
    for path in tmp_path / name, tmp_path / f"{name}.pb", tmp_path / f"{name}.tflite":
        [got] = fv.Session(path, device=device).run(image).values()
        np.testing.assert_allclose(got, want, 1e-4, strict=True)


def test_tensorflow_restores_our_checkpoint(tmp_path):
    ours = fv.Session(RECORDED / "model.ckpt.meta")
    names = ["w", "count", "b/Read/ReadVariableOp"]
    ours.run({"n": 5}, targets=["shrunk", "counted", "raised"])
    ours.save(tmp_path / "ours")
    with v1.Session(graph=tf.Graph()) as theirs:
        saver = v1.train.import_meta_graph(str(RECORDED / "model.ckpt.meta"), clear_devices=True)
        saver.restore(theirs, str(tmp_path / "ours"))
        for name, value in ours.run((), names).items():
            np.testing.assert_array_equal(theirs.run(f"{name}:0"), value, strict=True)


def test_tensorflow_loads_a_saved_model_with_our_variables(tmp_path):
    tf.saved_model.save(tf.saved_model.load(str(RECORDED / "module")), str(tmp_path))
    feeds = {"x": np.ones((2, 3), "f4"), "n": np.int32(4)}
    ours = fv.Session(RECORDED / "module")
    after = ours.run(feeds)["after"]
    ours.save(tmp_path / "variables/variables")
    theirs = tf.saved_model.load(str(tmp_path))
    assert theirs.calls.numpy() == after != 10


def backbone(images, random, classes):
    def layer(x, channels, stride):
        w = random.standard_normal((3, 3, x.shape[-1], channels)) / np.sqrt(9 * x.shape[-1])
        return tf.nn.conv2d(x, w.astype("f4") * 2, stride, "SAME")

    x, heads = images, []
    for _ in range(3):
        ones = np.ones(16, "f4")
        x = v1.nn.fused_batch_norm(
            layer(x, 16, 2), ones, ones / 4, ones / 8, ones, is_training=False
        )
        x = tf.nn.relu6(x[0])
        heads.append(tf.reshape(layer(x, 4 + classes, 1), [tf.shape(x)[0], -1, 4 + classes]))
    return tf.split(tf.concat(heads[1:], 1), [4, classes], 2)


def decode(offsets, sides):
    cells = [tf.meshgrid(*[(tf.range(side, dtype=tf.float32) + 0.5) / side] * 2) for side in sides]
    centres = tf.concat([tf.reshape(tf.stack(cell, -1), [-1, 2]) for cell in cells], 0)
    dy, dx, dh, dw = tf.unstack(tf.transpose(offsets, [2, 0, 1]))
    centres = tf.tile(centres[None], [tf.shape(offsets)[0], 1, 1]) + tf.stack([dy, dx], -1) / 50
    halves = tf.exp(tf.stack([dh, dw], -1) / 5) / 8
    return tf.concat([centres - halves, centres + halves], -1)


def suppress(boxes, scores, threshold, most=40):
    """As the object-detection API does: one NMS for each class, then the best, padded."""
    found = []
    for label, column in enumerate(tf.unstack(scores, axis=1)):
        good = tf.cast(tf.reshape(tf.where(column > threshold), [-1]), tf.int32)
        some, column = tf.clip_by_value(tf.gather(boxes, good), 0, 1), tf.gather(column, good)
        kept = tf.raw_ops.NonMaxSuppressionV2(
            boxes=some,
            scores=column,
            max_output_size=tf.minimum(10, tf.size(good)),
            iou_threshold=0.4,
        )
        column = tf.gather(column, kept)
        found.append((tf.gather(some, kept), column, tf.zeros_like(column) + label))
    boxes, scores, labels = (tf.concat(parts, 0) for parts in zip(*found, strict=True))
    count = tf.shape(boxes)[0]
    with tf.control_dependencies([tf.Assert(tf.equal(count, tf.size(scores)), ["sizes", count])]):
        best = tf.nn.top_k(scores, count).indices[:most]

    def padded(x):
        rest = tf.concat([[most - tf.shape(x)[0]], tf.shape(x)[1:]], 0)
        return tf.cond(tf.shape(x)[0] >= most, lambda: x, lambda: tf.concat([x, tf.zeros(rest)], 0))

    return [*(padded(tf.gather(x, best)) for x in (boxes, scores, labels)), tf.size(best)]


@pytest.mark.parametrize("version", [1, 2])
def test_a_detector_like_ssd(version, device, tmp_path):
    random = np.random.default_rng(0)
    (v1.disable_control_flow_v2 if version == 1 else v1.enable_control_flow_v2)()
    with v1.Session(graph=tf.Graph()) as theirs:
        pictures = v1.placeholder(tf.uint8, (None, None, None, 3), "image_tensor")
        threshold = v1.placeholder_with_default(0.9, (), "threshold")
        images = tf.map_fn(lambda x: v1.image.resize(x, (64, 64)), tf.cast(pictures, tf.float32))
        offsets, logits = backbone(images / 128 - 1, random, classes=90)
        results = tf.map_fn(
            lambda pair: suppress(*pair, threshold),
            [decode(offsets, (16, 8)), tf.sigmoid(logits / 2)],
            fn_output_signature=[tf.float32] * 3 + [tf.int32],
        )
        names = [tf.identity(x, f"detection_{i}").name for i, x in enumerate(results)]
        path = tf.io.write_graph(theirs.graph, str(tmp_path), "ssd.pb", as_text=False)
        ours, counts = fv.Session(path, device=device), set()
        for shape, least in (
            ((1, 50, 70), 0.9),
            ((3, 90, 64), 0.97),
            ((2, 9, 9), 1),
            ((1, 64, 64), 0.985),
        ):
            feeds = {"image_tensor:0": random.integers(0, 256, (*shape, 3), "u1")}
            feeds["threshold:0"] = np.float32(least)
            want = theirs.run(names, feeds)
            counts.update(want[-1])
            for got, wanted in zip(ours.run(feeds, names).values(), want, strict=True):
                np.testing.assert_allclose(got, wanted, 1e-4, 1e-5, strict=True)
    v1.enable_control_flow_v2()
    assert {0, 40} < counts


def test_every_result_with_a_name_of_its_own_is_known():
    """A function names its operators' results, and src/formats/tensorflow/ports.c numbers them."""
    from tensorflow.python.framework import op_def_registry

    listed = (ROOT / "src/formats/tensorflow/ports.c").read_text().replace('"', " ").split()
    for op in filter(None, map(op_def_registry.get, dir(tf.raw_ops))):
        if len(op.output_arg) > 1 and op.name not in listed:
            with pytest.raises(fv.UnsupportedError):
                fv.Builder().node("y", op.name)
