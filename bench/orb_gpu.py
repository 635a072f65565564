"""Times foveal's ORB on the GPU beside cv2.ORB on every core, and compares their bytes.

    python bench/orb_gpu.py ../shared/orb/images/wall1.png

A time runs from the frame to the result on the host, with warm caches. OpenCV keeps its detector,
and foveal makes one for every frame. With several threads, each has its own copy of the frame.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from orb_cpu import read_frame

MEMORIES = ["pageable", "pinned", "device"]
FEATURE_BYTES, DESCRIPTOR_BYTES = 24, 32


class Case(NamedTuple):
    size: str
    features: int
    memory: str = "pinned"
    colour: bool = False
    threads: int = 1
    spread: bool = False


CASES = [
    Case("1920x1080", 2000),
    Case("1920x1080", 2000, "device"),
    Case("1920x1080", 2000, "pageable"),
    Case("1920x1080", 2000, "pageable", colour=True),
    Case("1920x1080", 2000, spread=True),
    Case("3840x2160", 8000),
    Case("640x480", 500),
    Case("640x480", 500, threads=8),
    Case("640x480", 2000, threads=8),
    Case("640x480", 2000, "pageable", colour=True, threads=8),
]


def time_opencv(frame: Any, case: Case, runs: int = 10) -> tuple[float, float]:
    def film(_thread: int) -> list[float]:
        orb = cv2.ORB.create(case.features)
        times = [time.perf_counter()]
        for _ in range(runs):
            orb.detectAndCompute(frame, None)
            times.append(time.perf_counter())
        return list(np.diff(times))

    with ThreadPoolExecutor(case.threads) as pool:
        median = statistics.median(np.concatenate(list(pool.map(film, range(case.threads)))))
    return 1e3 * median, case.threads / median


def opencv_bytes(frame: Any, features: int) -> bytes:
    points, descriptors = cv2.ORB.create(features).detectAndCompute(frame, None)
    rows = [((*p.pt, p.size, p.angle, p.response), p.octave) for p in points]
    order = sorted(range(len(points)), key=lambda i: (points[i].octave, *points[i].pt[::-1]))
    keypoints = np.array(rows, dtype=[("floats", "f4", 5), ("octave", "i4")])
    return bytes(keypoints[order].tobytes() + descriptors[order].tobytes()) if rows else b""


def run_case(path: str, case: Case, program: str, runs: int) -> dict[str, float]:
    frame = read_frame(path, case.size, case.colour)
    shape = [frame.shape[1], frame.shape[0], 3 if case.colour else 1]
    setting = [case.features, int(case.spread), MEMORIES.index(case.memory), case.threads]
    command = [program, *map(str, [*shape, *setting, runs])]
    done = subprocess.run(command, input=frame.tobytes(), stdout=subprocess.PIPE, check=True)
    figures, _, result = done.stdout.partition(b"\n")
    median, slow, rate, device = figures.decode().split(maxsplit=3)
    line = (
        f"{Path(path).stem:7}{case.size:>10} {case.memory:8} {'BGR' if case.colour else 'grey':4}"
        f" x{case.threads} {len(result) // (FEATURE_BYTES + DESCRIPTOR_BYTES):5} features"
        f"  {median} ms, p99 {slow}, {rate:>6}/s on {device}"
    )
    if case.spread:
        print(f"{line}  spread as ORB-SLAM3", flush=True)
        return {"foveal": float(median)}
    theirs, their_rate = time_opencv(frame, case)
    print(f"{line}  cv2 {theirs:.1f} ms, {their_rate:.0f}/s", flush=True)
    if result != opencv_bytes(frame, case.features):
        raise SystemExit("foveal's result differs from OpenCV's.")
    return {"foveal": float(median), "OpenCV on the CPU": theirs}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pictures", nargs="+")
    parser.add_argument("--runs", type=int, default=1000, help="for each thread")
    parser.add_argument("--program", default="build/bench/orb_gpu")
    args = parser.parse_args()
    print(f"cv2 {cv2.__version__} on {cv2.getNumThreads()} threads")
    for path in args.pictures:
        for case in CASES:
            run_case(path, case, args.program, args.runs)


if __name__ == "__main__":
    main()
