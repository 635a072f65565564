"""What Python adds to foveal: the import, each call, and two threads beside one.

    PYTHONPATH=build/python .venv/bin/python bench/python_overhead.py [PICTURE]

ONNX Runtime's binding is the peer. Figures are medians.
"""

import os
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
    with tempfile.TemporaryDirectory() as cache:  # for bytecode, which pip would have written
        command = [sys.executable, "-X", f"pycache_prefix={cache}", "-c", code]
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
        times = [float(subprocess.check_output(command, env=env)) for _ in range(6)]
    return statistics.median(times[1:]) * 1e3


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


def calls_a_second(call: Callable[[], object], threads: int, each: int) -> float:
    def repeat(_: int) -> None:
        for _ in range(each):
            call()

    with ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        list(pool.map(repeat, range(threads)))
        return threads * each / (time.perf_counter() - start)


def report(name: str, call: Callable[[], object], function: str) -> None:
    runs = max(round(2e5 / call_us(call, 3)), 5)
    added = call_us(call, 3 * runs, without=function)
    rates = [[calls_a_second(call, threads, runs) for threads in (1, 2)] for _ in range(5)]
    one, two = np.median(rates, axis=0)
    print(
        f"{name}: a call adds {added:.1f} us; {one:.0f} a second on one thread, {two:.0f} on two, "
        f"{two / one:.2f} times"
    )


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

    image = foveal.Frame(sys.argv[1] if sys.argv[1:] else SAMPLE).to_rgb()
    pose, orb = foveal.Pose(device=context, tiles=0), foveal.ORB(device=context)
    features, matcher = orb(image), foveal.Matcher(ratio=0.8, device=context)
    corner = image[100:180, 180:260]
    few = orb(corner)
    added = call_us(lambda: orb(corner), 2000, without="fv_orb_extract")
    print(f"ORB on 80x80 adds {added:.1f} us")
    added = call_us(lambda: matcher(few, few), 2000, without="fv_match_descriptors")
    print(f"matching its {len(few)} features adds {added:.1f} us")

    print("Longer calls push the interpreter out of the processor's caches:")
    report("pose", lambda: pose(image), "fv_pose_detect")
    report("ORB", lambda: orb(image), "fv_orb_extract")
    report("matching", lambda: matcher(features, features), "fv_match_descriptors")


if __name__ == "__main__":
    main()
