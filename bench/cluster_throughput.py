"""foveal.ray's throughput beside the command's, on the same files and the same cores.

    PYTHONPATH=build/python .venv/bin/python bench/cluster_throughput.py [--seconds S] [CASE...]

Each side reads an archive that keeps the command busy for about S seconds, and stores all results:
the command as JSON, Ray as Parquet. Each also reads a tiny archive, with as many actors. That time
is its start-up, and the rate is the difference in frames over the difference in time. "With
start-up" compares the whole times instead, and charges every case with the start of Ray itself and
a first run on one picture. `taskset` chooses the cores.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import foveal
import foveal.ray
import pyarrow.parquet
from foveal.ray import _cluster
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = ROOT / "samples/astronaut.jpg"
PROGRAM = os.environ.get("FOVEAL_PROGRAM", ROOT / "build/bin/foveal")
CASES = ["pose-pictures", "orb-pictures", "pose-videos", "orb-videos"]
CORES = len(os.sched_getaffinity(0))
CLIP_FRAMES = 100
GOAL = 0.85


def make_sample(folder: Path, kind: str) -> Path:
    """1280x720."""
    if kind == "pictures":
        Image.open(SAMPLE).resize((1280, 720)).save(path := folder / "sample.jpg", quality=90)
        return path
    pan = "crop=440:440:'35+35*sin(n/10)':10,scale=1280:720"
    source = ["-v", "error", "-loop", "1", "-i", str(SAMPLE), "-frames:v", str(CLIP_FRAMES)]
    path = folder / "sample.mp4"
    subprocess.run(["ffmpeg", *source, "-vf", pan, "-pix_fmt", "yuv420p", path], check=True)
    return path


def make_archive(sample: Path, count: int) -> Path:
    folder = Path(tempfile.mkdtemp(dir=sample.parent))
    for number in range(count):
        os.link(sample, folder / f"{number}{sample.suffix}")
    return folder


def timed(call: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def by_command(job: str, archive: Path) -> tuple[int, float]:
    """The frames that were stored, and the seconds."""
    output = archive.with_suffix(".jsonl")
    words = [PROGRAM, job, archive, "--device", "cpu", "--quiet", "--json", output]
    seconds = timed(subprocess.run, words, check=True)
    with output.open("rb") as lines:
        frames = sum(1 for _ in lines)
    output.unlink()
    return frames, seconds


def by_ray(job: str, archive: Path) -> tuple[int, float]:
    output = archive.with_suffix(".parquet")
    model: Any = (foveal.Pose if job == "pose" else foveal.ORB)(device="cpu")
    seconds = timed(foveal.ray.write_parquet, model, archive, output)
    frames = pyarrow.parquet.read_table(output, columns=["frame"])["frame"].drop_null()
    shutil.rmtree(output)
    return len(frames), seconds


def compare(case: str, folder: Path, seconds: float, ray_start: float) -> None:
    job, kind = case.split("-")
    sample = make_sample(folder, kind)
    probe = CORES * (8 if kind == "pictures" else 1)
    _, probe_time = by_command(job, make_archive(sample, probe))
    large = make_archive(sample, CORES * max(2, round(probe * seconds / probe_time / CORES)))
    tiny = make_archive(make_sample(folder, "pictures"), CORES)
    rates, starts, totals = [], [], []
    for side in by_command, by_ray:
        (few, start), (frames, total) = side(job, tiny), side(job, large)
        assert frames == len(os.listdir(large)) * (1 if kind == "pictures" else CLIP_FRAMES)
        if total < 1.5 * start:
            raise SystemExit(f"{case}: start-up hides the work. Give more --seconds.")
        rates.append((frames - few) / (total - start))
        starts.append(start + ray_start * (side is by_ray))
        totals.append(total + ray_start * (side is by_ray))
    share = rates[1] / rates[0]
    print(
        f"{case}, {frames} frames: the command {rates[0]:.1f} a second, Ray {rates[1]:.1f}, "
        f"{share:.0%}. Start-up {starts[0]:.1f} s and {starts[1]:.1f} s. With start-up "
        f"{totals[0]:.1f} s and {totals[1]:.1f} s, {totals[0] / totals[1]:.0%}."
    )
    if share > GOAL:
        length = max(0, GOAL * starts[1] - starts[0]) / (1 - GOAL / share)
        print(f"  By these figures, {GOAL:.0%} with start-up needs {length:.0f} s of work.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()
    ray_start = timed(_cluster.connect, "local")
    with tempfile.TemporaryDirectory() as folder:  # the first run starts Ray Data's own actors
        ray_start += by_ray("orb", make_archive(make_sample(Path(folder), "pictures"), 1))[1]
    print(f"{CORES} cores. Ray started in {ray_start:.1f} s.")
    for case in given.cases or CASES:
        with tempfile.TemporaryDirectory() as folder:
            compare(case, Path(folder), given.seconds, ray_start)


if __name__ == "__main__":
    main()
