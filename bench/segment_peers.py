"""Times a Mask R-CNN from a frame on the host to its masks: foveal beside its peers.

    python bench/segment_peers.py --device cuda
    python bench/segment_peers.py --device cpu --threads 2 --runs 3

The frame is 1216x800 RGB in ordinary memory. Seeded weights give 1000 proposals and 100 detections.
foveal is called from Python and ends with run lengths on the host; its second line also unpacks
every mask to pixels. torchvision leaves its thresholded masks on the device, and ONNX Runtime runs
torchvision's own export. Each contender has a process of its own, and they take turns for several
rounds. Memory is a process's peak on the host, with Python's, and on a GPU what the whole card
holds at the end, so that it must be otherwise idle.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from cpu_peers import measure
from PIL import Image

PHOTO = Path(__file__).resolve().parent.parent / "samples/astronaut.jpg"
WIDTH, HEIGHT, PROPOSALS, DETECTIONS = 1216, 800, 1000, 100

Task = argparse.Namespace
Run = Callable[[Any], Any]  # from the frame to its boxes, once all else has been made too


def read_frame() -> Any:
    with Image.open(PHOTO) as photo:
        return np.array(photo.convert("RGB").resize((WIDTH, HEIGHT)))


def stored(task: Task, suffix: str) -> Path:
    return Path(task.folder, task.model + suffix)


def card_megabytes() -> float:
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return float(subprocess.check_output(query)) * 2**20 / 1e6


def torchvision_model(task: Task) -> Any:
    import torch
    import torchvision_peer

    torch.set_num_threads(task.threads)
    torch.set_grad_enabled(False)
    return torchvision_peer.build(task.model).to(task.device)


def write_models(task: Task) -> None:
    import torch
    from torchvision_peer import as_input, seeded

    frame = read_frame()
    model = seeded(torchvision_model(task), frame)
    counts = []
    hook = model.rpn.register_forward_hook(lambda _, __, made: counts.append(len(made[0][0])))
    counts.append(len(model([as_input(frame, task.device)])[0]["boxes"]))
    hook.remove()
    if counts != [PROPOSALS, DETECTIONS]:
        sys.exit(f"These weights give {counts[0]} proposals and {counts[1]} detections.")
    torch.save(model.cpu().state_dict(), stored(task, ".pth"))
    if "onnxruntime" in task.contenders:
        example = ([as_input(frame, "cpu")],)
        torch.onnx.export(model, example, stored(task, ".onnx"), opset_version=17, dynamo=False)


def foveal_run(task: Task, precision: str = "auto", unpacks: bool = False) -> Run:
    import foveal

    context = foveal.Context(task.device, threads=task.threads)
    if task.device == "cuda":
        print(f"{context.description}: {card_megabytes():.0f} MB with no model", file=sys.stderr)
    model = foveal.Segmenter(stored(task, ".pth"), device=context, precision=precision)

    def run(frame: Any) -> Any:
        found = model(frame)
        if unpacks and found.soft_masks.size:
            found.masks()
        return found.boxes

    return run


def torchvision_run(task: Task, half: bool = False) -> Run:
    import torch
    from torchvision_peer import as_input

    backends: Any = torch.backends
    backends.cudnn.benchmark = True
    model = torchvision_model(task).to(memory_format=torch.channels_last)
    model.load_state_dict(torch.load(stored(task, ".pth")))

    def run(frame: Any) -> Any:
        with torch.autocast(task.device, torch.float16, enabled=half):
            found = model([as_input(frame, task.device)])[0]
        if "masks" in found:
            found["masks"] = found["masks"] > 0.5
        return found["boxes"].cpu().numpy()

    return run


def onnxruntime_run(task: Task) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = task.threads, 3
    session = onnxruntime.InferenceSession(stored(task, ".onnx"), options, ["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return lambda frame: session.run(None, {name: frame.transpose(2, 0, 1) / np.float32(255)})[0]


# Each contender, and the devices that it is timed on.
CONTENDERS: dict[str, tuple[Callable[[Task], Run], set[str]]] = {
    "foveal": (foveal_run, {"cpu", "cuda"}),
    "foveal-pixels": (partial(foveal_run, unpacks=True), {"cpu", "cuda"}),
    "foveal-float32": (partial(foveal_run, precision="float32"), {"cuda"}),
    "torchvision": (torchvision_run, {"cpu", "cuda"}),
    "torchvision-float16": (partial(torchvision_run, half=True), {"cuda"}),
    "onnxruntime": (onnxruntime_run, {"cpu"}),
}


def time_contender(name: str, task: Task) -> None:
    frame, run = read_frame(), CONTENDERS[name][0](task)
    times = []
    for _ in range(task.runs + 1 + task.runs // 4):
        start = time.perf_counter()
        boxes = run(frame)
        times.append((time.perf_counter() - start) * 1e3)
    card = card_megabytes() if task.device == "cuda" else 0
    print(json.dumps({"times": times[-task.runs :], "boxes": boxes.tolist(), "card": card}))


def print_table(rounds: dict[str, list[dict[str, Any]]], times: dict[str, list[float]]) -> None:
    """`alike` counts the boxes that lie within a pixel of one of the last contender's."""
    first = statistics.median(next(iter(times.values())))
    theirs = np.array(list(rounds.values())[-1][0]["boxes"])
    print(f"{'':20}{'median ms':>10}{'min ms':>10}{'ratio':>8}{'host MB':>9}{'GPU MB':>8}  alike")
    for name, results in rounds.items():
        median, boxes = statistics.median(times[name]), np.array(results[0]["boxes"])
        alike = (abs(boxes[:, None] - theirs).max(2).min(1) < 1).sum()
        host, card = (max(r[key] for r in results) for key in ("megabytes", "card"))
        print(
            f"{name:20}{median:10.2f}{min(times[name]):10.2f}{median / first:8.2f}"
            f"{host:9.0f}{card:8.0f}  {alike} of {len(boxes)}"
        )


def compare(task: Task, argv: list[str]) -> dict[str, float]:
    command = [sys.executable, __file__, *argv, f"--folder={task.folder}"]
    needed = [".pth", ".onnx"] if "onnxruntime" in task.contenders else [".pth"]
    if not all(stored(task, suffix).exists() for suffix in needed):
        subprocess.run([*command, "--role=writer"], check=True)
    rounds: dict[str, list[dict[str, Any]]] = {name: [] for name in task.contenders}
    for _ in range(task.rounds):
        for name, results in rounds.items():
            results.append(measure(name, [*command, f"--role={name}"]))
            print(f"{name}: {statistics.median(results[-1]['times']):.2f} ms", file=sys.stderr)
    print(f"{task.model} on {task.device}, {task.threads} threads")
    times = {name: [t for r in results for t in r["times"]] for name, results in rounds.items()}
    print_table(rounds, times)
    return {name: statistics.median(taken) for name, taken in times.items()}


def main(argv: list[str] | None = None) -> dict[str, float]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--model", default="maskrcnn-v1", help="a name of torchvision_peer.py")
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, help="default: all")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--runs", type=int, help="timed in each round; default 3, or 100 on a GPU")
    parser.add_argument("--folder", type=Path, help="keeps the weights for later runs")
    parser.add_argument("--role", choices=["writer", *CONTENDERS], help=argparse.SUPPRESS)
    task = parser.parse_args(argv)
    task.runs = task.runs or (100 if task.device == "cuda" else 3)
    task.contenders = task.contenders or [n for n in CONTENDERS if task.device in CONTENDERS[n][1]]
    if task.role == "writer":
        write_models(task)
    elif task.role:
        time_contender(task.role, task)
    else:
        with tempfile.TemporaryDirectory() as folder:
            task.folder = task.folder or folder
            return compare(task, argv or sys.argv[1:])
    return {}


if __name__ == "__main__":
    main()
