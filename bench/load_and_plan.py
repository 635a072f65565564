"""Times opening a model and its first run on the CPU, beside ONNX Runtime.

    PYTHONPATH=build/python python bench/load_and_plan.py [MODEL.onnx]...

Without models it makes graphs of three lengths: a chain of layers, and a chain of branches. A time
is the least of a few tries, with the file in the page cache. The first run includes the planning.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import foveal
import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

TRIES = 3
SHAPE = [1, 8, 4, 4]


def floats(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, SHAPE)


def layer(source: str, result: str) -> list[onnx.NodeProto]:
    return [
        helper.make_node("Conv", [source, "filter"], [f"{result}.sum"]),
        helper.make_node("Tanh", [f"{result}.sum"], [result]),
    ]


def branch(source: str, result: str) -> list[onnx.NodeProto]:
    sides: dict[str, Any] = {
        side: helper.make_graph(layer(source, side + result), side, [], [floats(side + result)])
        for side in ("then_branch", "else_branch")
    }
    return [helper.make_node("If", ["which"], [result], **sides)]


def write_chain(link: Callable[[str, str], list[onnx.NodeProto]], length: int, path: Path) -> None:
    graph = helper.make_graph(
        [node for i in range(length) for node in link(f"x{i}", f"x{i + 1}")],
        "chain",
        [floats("x0"), helper.make_tensor_value_info("which", TensorProto.BOOL, [])],
        [floats(f"x{length}")],
        [numpy_helper.from_array(np.eye(8, dtype=np.float32).reshape(8, 8, 1, 1), "filter")],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def least_times(load: Callable[[], Any], run: Callable[[Any], object]) -> str:
    times = []
    for _ in range(TRIES):
        start = time.perf_counter()
        session = load()
        loaded = time.perf_counter()
        run(session)
        times.append((loaded - start, time.perf_counter() - loaded))
        del session
    opening, first = min(times, key=sum)
    return f"{opening * 1e3:9.1f} {first * 1e3:9.1f}"


def compare(path: Path) -> None:
    feeds = {
        given.name: np.ones([side or 1 for side in given.shape or ()], given.dtype)
        for given in foveal.Session(path, device="cpu").inputs
    }
    ours = least_times(lambda: foveal.Session(path, device="cpu"), lambda s: s.run(feeds))
    theirs = least_times(lambda: onnxruntime.InferenceSession(path), lambda s: s.run(None, feeds))
    print(f"{path.stem:20} {path.stat().st_size / 1e6:7.1f} {ours}    {theirs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", type=Path)
    models = parser.parse_args().models
    print(f"{'ms':28} {'foveal':>19}    {'ONNX Runtime':>19}")
    print(f"{'':20} {'MB':>7} {'open':>9} {'first run':>9}    {'open':>9} {'first run':>9}")
    for model in models:
        compare(model)
    with tempfile.TemporaryDirectory() as folder:
        for link, lengths in (
            [] if models else [(layer, (100, 1000, 10000)), (branch, (10, 100, 1000))]
        ):
            for length in lengths:
                path = Path(folder, f"{length} x {link.__name__}.onnx")
                write_chain(link, length, path)
                compare(path)


if __name__ == "__main__":
    main()
