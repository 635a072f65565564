"""Times a training step beside TensorFlow's, on the CPU, and has TensorFlow read the checkpoint.

python bench/training.py [--threads N] [--steps N]

The network is that of tests/tensorflow/record_training.py, at the size of the usual MNIST one.
"""

import argparse
import importlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import foveal as fv
import numpy as np
import tensorflow as tf

BATCH, SIDE, WIDTHS, CLASSES = 64, 28, (32, 64, 256), 10
v1 = tf.compat.v1


def timed(step: Callable[[], Any], steps: int) -> tuple[float, list[float]]:
    """The median milliseconds of a step, and the losses."""
    seconds, losses = [], []
    for _ in range(steps):
        start = time.perf_counter()
        losses.append(float(step()))
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds) * 1e3, losses


def compare(folder: Path, target: str, threads: int, steps: int) -> None:
    random = np.random.default_rng(0)
    feeds: dict[str, Any] = {
        "images:0": random.random((BATCH, SIDE, SIDE, 1), np.float32),
        "labels:0": random.integers(0, CLASSES, BATCH),
    }
    config = v1.ConfigProto(intra_op_parallelism_threads=threads, inter_op_parallelism_threads=1)
    with v1.Session(config=config) as peer:
        peer.run("init")
        theirs, curve = timed(lambda: peer.run(["loss:0", target], feeds)[0], steps)
        ours = fv.Session(folder / "graph.pb", device=fv.Context("cpu", threads=threads))
        ours.run(targets="init")
        own, losses = timed(lambda: ours.run(feeds, "loss", targets=target)["loss"], steps)
        ours.save(folder / "model")
        v1.train.Saver().restore(peer, str(folder / "model"))
        for variable in v1.global_variables():
            name = f"{variable.op.name}/Read/ReadVariableOp"
            assert np.array_equal(peer.run(variable), ours.run(outputs=name)[name]), name
    print(
        f"{target:15} foveal {own:6.2f} ms, TensorFlow {theirs:6.2f} ms: {theirs / own:.2f}x; loss "
        f"{losses[0]:.4f} to {losses[-1]:.4f}, TensorFlow's {curve[0]:.4f} to {curve[-1]:.4f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--steps", type=int, default=20)
    options = parser.parse_args()
    sys.path.append(str(Path(__file__).parent.parent / "tests/tensorflow"))
    recipe = importlib.import_module("record_training")
    with tf.Graph().as_default() as graph, tempfile.TemporaryDirectory() as folder:
        v1.set_random_seed(0)
        images = v1.placeholder("float32", (None, SIDE, SIDE, 1), "images")
        labels = v1.placeholder("int64", (None,), "labels")
        targets = recipe.add_training(recipe.network(images, labels, WIDTHS, CLASSES), rate=0.002)
        tf.io.write_graph(graph, folder, "graph.pb", as_text=False)
        for target in targets:
            compare(Path(folder), target, options.threads, options.steps)


if __name__ == "__main__":
    main()
