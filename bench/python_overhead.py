"""What Python adds to foveal: the import, each call, and two threads beside one.

    PYTHONPATH=build/python .venv/bin/python bench/python_overhead.py [PICTURE]

ONNX Runtime's binding is the peer. Figures are medians.
"""

import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import Any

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


def calls_a_second(call: Callable[[], object], each: int, count: int, kind: Any) -> float:
    """With `count` threads or processes of `kind`, timed once each has made a first call."""
    barrier, moments = multiprocessing.Barrier(count), multiprocessing.RawArray("d", 2 * count)

    def repeat(index: int) -> None:
        call()
        barrier.wait()
        moments[index] = time.monotonic()
        for _ in range(each):
            call()
        moments[count + index] = time.monotonic()

    workers = [kind(target=repeat, args=[index]) for index in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return count * each / float(np.ptp(moments[:]))


def report(name: str, call: Callable[[], object], function: str) -> None:
    """Two processes share no GIL, so they show what the machine allows."""
    runs = max(round(2e5 / call_us(call, 3)), 5)
    added = call_us(call, 3 * runs, without=function)
    ways = (1, Thread), (2, Thread), (2, multiprocessing.get_context("fork").Process)
    rates = [[calls_a_second(call, runs, *way) for way in ways] for _ in range(7)]
    one, threads, processes = np.median(rates, axis=0)
    print(
        f"{name}: a call adds {added:.1f} us; {one:.0f} a second on one thread, "
        f"{threads / one:.2f} times that on two, {processes / one:.2f} in two processes"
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
    features, matcher = (
        foveal.ORB(2000, device=context)(image),
        foveal.Matcher(ratio=0.8, device=context),
    )
    corner = image[100:180, 180:260]
    few = orb(corner)
    added = call_us(lambda: orb(corner), 2000, without="fv_orb_extract")
    print(f"ORB on 80x80 adds {added:.1f} us")
    added = call_us(lambda: matcher(few, few), 2000, without="fv_match_descriptors")
    print(f"matching its {len(few)} features adds {added:.1f} us")

    print("Longer calls push the interpreter out of the processor's caches:")
    report("pose", lambda: pose(image), "fv_pose_detect")
    report("ORB", lambda: orb(image), "fv_orb_extract")
    report("matching 2000", lambda: matcher(features, features), "fv_match_descriptors")


if __name__ == "__main__":
    main()
