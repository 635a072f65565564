"""Times the default model beside MediaPipe, on a still and on a video.

    python bench/blazepose_video.py photo.jpg clip.mp4 --mediapipe-python VENV/bin/python

A still's time is the median of warm calls. A frame's is the mean over the video: MediaPipe's leaves
decoding out, while foveal's is the whole program's run, less a run on the still for starting up.
MediaPipe's Python solution has no setting for threads: use `taskset` to give both the same cores.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
LIKE_MEDIAPIPE = ["--tiles", "0", "--max-people", "1"]
STILL_RUNS = 15


def run(*command: str) -> tuple[list[Any], float]:
    """The lines of JSON that a command prints, and the seconds that it takes."""
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()], seconds


def mediapipe(python: str, *arguments: str, holistic: bool = False) -> list[Any]:
    peer = "holistic_peer.py" if holistic else "mediapipe_peer.py"
    return run(python, str(HERE / peer), *arguments)[0]


def time_mediapipe(
    python: str, still: str, video: str, holistic: bool
) -> tuple[float, float, float]:
    """Seconds for the still, seconds for a frame, and the people in a frame."""
    stills = mediapipe(python, *[still] * (STILL_RUNS + 1), holistic=holistic)[1:]
    frames = mediapipe(python, video, holistic=holistic)[1:]
    return (
        statistics.median(record["seconds"] for record in stills),
        statistics.mean(record["seconds"] for record in frames),
        statistics.mean(bool(record["keypoints"]) for record in frames),
    )


def time_foveal(program: str, still: str, video: str, *flags: str) -> tuple[float, float, float]:
    flags = (*flags, "--json", "-")
    (timing,), _ = run(program, "bench", "pose", still, "--runs", str(STILL_RUNS), *flags)
    _, start_up = run(program, "pose", still, *flags)
    frames, seconds = run(program, "pose", video, *flags)
    return (
        timing["median_ms"] / 1000,
        (seconds - start_up) / (len(frames) - 1),
        statistics.mean(len(frame["people"]) for frame in frames),
    )


def main(argv: list[str] | None = None) -> dict[str, float]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("still")
    parser.add_argument("video")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--holistic", action="store_true", help="with hands and faces")
    built = str(HERE.parent / "build/bin/foveal")
    parser.add_argument("--program", default=os.environ.get("FOVEAL_PROGRAM", built))
    peer = os.environ.get("FOVEAL_MEDIAPIPE_PYTHON")
    parser.add_argument("--mediapipe-python", default=peer, required=not peer)
    given = parser.parse_args(argv)

    ours = (given.program, given.still, given.video, "--device", given.device)
    details = ["--hands", "--face"] if given.holistic else []
    rows = {
        "MediaPipe": time_mediapipe(
            given.mediapipe_python, given.still, given.video, given.holistic
        ),
        "foveal " + " ".join(LIKE_MEDIAPIPE): time_foveal(*ours, *details, *LIKE_MEDIAPIPE),
        "foveal": time_foveal(*ours, *details),
    }
    peer_still, peer_frame, _ = rows["MediaPipe"]
    print(f"{'':32}{'still, ms':>10}{'speed':>8}{'frame, ms':>12}{'speed':>8}{'people':>8}")
    for name, (still, frame, people) in rows.items():
        print(
            f"{name:32}{still * 1000:10.1f}{peer_still / still:7.2f}x"
            f"{frame * 1000:12.1f}{peer_frame / frame:7.2f}x{people:8.1f}"
        )
    return {name: 1000 * frame for name, (_, frame, _) in rows.items()}


if __name__ == "__main__":
    main()
