"""Times the whole of `foveal pose VIDEO --json FILE`, beside decoding alone and inference alone.

    python bench/video_to_json.py clip.mp4 --repeats 30 --model body_25.prototxt --weights WEIGHTS

The clip is repeated into one file, without being encoded again. The command is timed from its start
to its exit, and so is `ffmpeg -f null`, which only decodes. Inference alone is pose_frame's rate
on the clip's frames in pinned memory, when all is warm. Prints one object of JSON, whose `share` is
the command's speed over that of the slower of the two.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from caffe_nets import Net

BUILD = Path(__file__).resolve().parent.parent / "build"
FFMPEG = ("ffmpeg", "-nostdin", "-loglevel", "error")


def run(*command: str | Path) -> tuple[str, float]:
    """What a command prints, and the seconds that it takes."""
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout, seconds


def write_faint_weights(prototxt: str, path: Path) -> Path:
    """Plain seeded weights fill the maps with thousands of false peaks, which no real scene has."""
    net = Net(prototxt)
    for blob in [layer for layer in net.layers if layer.kind == "Convolution"][-1].blobs:
        blob *= 1e-3
    net.write_caffemodel(path)
    return path


def measure(given: argparse.Namespace, folder: Path) -> dict[str, Any]:
    video, lines = folder / "video.mp4", folder / "people.jsonl"
    loop = ("-stream_loop", str(given.repeats - 1))
    run(*FFMPEG, *loop, "-i", given.clip, "-map", "0:V:0", "-c", "copy", video)
    if given.model.endswith(".prototxt") and not given.weights:
        given.weights = write_faint_weights(given.model, folder / "faint.caffemodel")
    weights = [given.weights] if given.weights else []
    flags = ["--model", given.model, "--device", given.device, "--json", lines]
    flags += ["--weights", given.weights] if weights else []

    alone = ("--input", given.clip, "--seconds", "0.4", "--threads", str(given.callers))
    inference = json.loads(run(given.pose_frame, given.device, given.model, *weights, *alone)[0])
    decode = (*FFMPEG, "-i", video, "-f", "null", "-")
    decoding = min(run(*decode)[1] for _ in range(given.runs))
    command = min(run(given.program, "pose", video, *flags)[1] for _ in range(given.runs))
    with lines.open() as records:
        people = [record.count('"keypoints"') for record in records]
    frames, inference_fps = len(people), inference["frames_per_second"]
    return {
        "device": inference["device"],
        "ffmpeg": run("ffmpeg", "-version")[0].split()[2],
        "frames": frames,
        "people": round(sum(people) / frames, 2),
        "command_seconds": round(command, 3),
        "command_fps": round(frames / command, 1),
        "decoding_fps": round(frames / decoding, 1),
        "inference_fps": inference_fps,
        "share": round(max(decoding, frames / inference_fps) / command, 3),
    }


def main(argv: list[str] | None = None) -> dict[str, Any]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clip")
    parser.add_argument("--repeats", type=int, default=45)
    parser.add_argument("--runs", type=int, default=1, help="keep the least time of so many")
    parser.add_argument(
        "--callers",
        type=int,
        default=1,
        help="frames at once in inference alone. The command takes 2, or 1 with blazepose, which "
        "needs the last frame's people",
    )
    parser.add_argument("--model", required=True, help="a file, or the folder of blazepose")
    parser.add_argument(
        "--weights", help="by default a .prototxt gets seeded ones that find nobody"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    parser.add_argument("--program", default=os.environ.get("FOVEAL_PROGRAM", BUILD / "bin/foveal"))
    parser.add_argument("--pose-frame", default=BUILD / "bench/pose_frame")
    given = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder:
        found = measure(given, Path(folder))
    print(json.dumps(found))
    return found


if __name__ == "__main__":
    main()
