"""What Python adds to foveal: the import, each call, and two threads beside one.

    PYTHONPATH=build/python .venv/bin/python bench/python_overhead.py [PICTURE]

ONNX Runtime's binding is the peer. Figures are medians.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import foveal
import numpy as np
import onnx
import onnxruntime
from foveal._library import lib

SAMPLE = Path(__file__).resolve().parent.parent / "samples/astronaut.jpg"
RELU = '<ir_version: 9, opset_import: ["": 18]> relu (float[8] x) => (float[8] y) { y = Relu(x) }'


def import_ms(module: str) -> float:
    clock = "time.perf_counter()"
    code = f"import numpy, time; start = {clock}; import {module}; print({clock} - start)"
    times = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5)]
    return statistics.median(times) * 1e3


def call_us(call: Callable[[], object], runs: int, without: str | None = None) -> float:
    """The time of a call, less that which it spends in the C function named `without`."""
    function, inside, times = getattr(lib, without) if without else None, 0.0, []

    def timed(*arguments: object) -> object:
        nonlocal inside
        assert function
        start = time.perf_counter()
        status = function(*arguments)
        inside = time.perf_counter() - start
        return status

    if without:
        setattr(lib, without, timed)
    for _ in range(runs):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start - inside)
    if without:
        setattr(lib, without, function)
    return statistics.median(times) * 1e6


def calls_a_second(call: Callable[[], object], threads: int, each: int = 20) -> float:
    with ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        list(pool.map(lambda _: call(), range(threads * each)))
        return threads * each / (time.perf_counter() - start)


def main() -> None:
    ours, theirs = import_ms("foveal"), import_ms("onnxruntime")
    print(f"import, beyond NumPy: {ours:.1f} ms; onnxruntime {theirs:.1f} ms")

    context = foveal.Context("cpu", threads=1)
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(onnx.parser.parse_model(RELU), file.name)
        session = foveal.Session(file.name, device=context)
        peer, feeds = onnxruntime.InferenceSession(file.name), {"x": np.ones(8, np.float32)}
        ours = call_us(lambda: session.run(feeds), 5000)
        theirs = call_us(lambda: peer.run(None, feeds), 5000)
    print(f"a whole run of a one-node network: {ours:.1f} us; onnxruntime {theirs:.1f} us")

    pose = foveal.Pose(device=context, tiles=0)
    image = foveal.Frame(sys.argv[1] if sys.argv[1:] else SAMPLE).to_rgb()
    added = call_us(lambda: pose(image), 60, without="fv_pose_detect")
    print(f"a pose call adds {added:.1f} us, with the caches as the networks leave them")

    rates = [[calls_a_second(lambda: pose(image), count) for count in (1, 2)] for _ in range(5)]
    one, two = np.median(rates, axis=0)
    print(f"poses a second: {one:.1f} on one thread, {two:.1f} on two, {two / one:.2f} times")


if __name__ == "__main__":
    main()
