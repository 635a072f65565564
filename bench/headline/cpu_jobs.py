"""The jobs of the CPU, in float32, on all the cores that the process may use."""

from __future__ import annotations

import os
import re
import shutil
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import blazepose_video
import cpu_peers
import foveal

from .floors import Work, caffe_work, cpu_peak, exported_work
from .inputs import PHOTO, Inputs, Missing, is_installed
from .results import Row, Section, row_of

CORES = len(os.sched_getaffinity(0))
CPU_INFO = Path("/proc/cpuinfo").read_text()
PEERS = {"onnxruntime": "ONNX Runtime", "openvino": "OpenVINO"}
SCALING_GOAL = 11 / 16  # of one core's speed, for each core
SCALING_ROUNDS = 3


def describe(inputs: Inputs) -> Section:
    names = re.findall(r"model name\s*: (.*)", CPU_INFO)
    level = foveal.Context("cpu").description.removeprefix("cpu ")
    many, one = (cpu_peak(inputs.tool("peak"), n) / 1e6 for n in (CORES, 1))
    ceilings = f"{many:.0f} GFLOP/s, which is {many / one:.1f} times one thread's {one:.0f}"
    absent = [
        f"{name}: it is not installed" for key, name in PEERS.items() if not is_installed(key)
    ]
    return Section(f"{next(iter(names), 'CPU')} {level}, float32", ceilings, left_out=absent)


def times_of(flags: list[str]) -> dict[str, float]:
    return {PEERS.get(name, name): ms for name, ms in cpu_peers.main(flags).items()}


def beside_peers(
    title: str, flags: list[str], work: Work, threads: int, lead: float | None, inputs: Inputs
) -> Row:
    if not (peers := list(filter(is_installed, PEERS))):
        raise Missing("no peer is installed")
    flags = [*flags, f"--program={inputs.program}", f"--threads={threads}", "--peers", *peers]
    row = row_of(title, times_of(flags))
    goal = lead and min(row.peers.values()) / lead
    return replace(row, floor=work.operations / cpu_peak(inputs.tool("peak"), threads), goal=goal)


def body25_flags(width: int, height: int, inputs: Inputs) -> list[str]:
    flags = [f"--shape=1x3x{height}x{width}", f"--seeded={inputs.folder('body_25')}"]
    return [str(inputs.prototxt("body_25")), *flags, "--rounds=3", "--runs=3"]


def body25(width: int, height: int, lead: float | None, inputs: Inputs) -> list[Row]:
    work = caffe_work(inputs.prototxt("body_25"), height, width)
    flags = body25_flags(width, height, inputs)
    return [beside_peers(f"BODY_25 {width}x{height}", flags, work, CORES, lead, inputs)]


def scaling(inputs: Inputs) -> list[Row]:
    """Its floor is one thread's time, over what plain arithmetic gains from all threads."""
    flags = [*body25_flags(656, 368, inputs), f"--program={inputs.program}", "--peers"]
    turns = [[*flags, "--rounds=1", f"--threads={n}"] for n in (1, CORES) * SCALING_ROUNDS]
    times = [cpu_peers.main(turn)["foveal"] for turn in turns]
    one, many = statistics.median(times[::2]), statistics.median(times[1::2])
    title = f"BODY_25, {one / many:.1f} times one thread's speed"
    floor = one * cpu_peak(inputs.tool("peak"), 1) / cpu_peak(inputs.tool("peak"), CORES)
    return [Row(title, many, floor=floor, goal=one / CORES / SCALING_GOAL)]


def exported_flags(name: str, inputs: Inputs) -> list[str]:
    return [str(inputs.exported(name)), "--shape=1x3x224x224"]


def exported(name: str, title: str, lead: float | None, inputs: Inputs) -> list[Row]:
    flags = exported_flags(name, inputs)
    titles = {CORES: title} | ({1: f"{title}, one thread"} if lead else {})
    return [beside_peers(titles[n], flags, exported_work(name), n, lead, inputs) for n in titles]


def in_bf16(inputs: Inputs) -> list[Row]:
    """ONNX Runtime has no such mode, and the float32 floor does not bound it."""
    if "avx512_bf16" not in CPU_INFO or not is_installed("openvino"):
        raise Missing("it needs AVX-512 BF16 and OpenVINO")
    networks = {
        "BODY_25 656x368": body25_flags(656, 368, inputs),
        "ResNet-50": exported_flags("resnet50", inputs),
    }
    mode = [f"--program={inputs.program}", "--precision=bf16", "--peers", "openvino"]
    return [
        row_of(f"{title}, bf16", times_of([*flags, *mode])) for title, flags in networks.items()
    ]


def default_video(inputs: Inputs) -> list[Row]:
    if not all(map(shutil.which, ["ffmpeg", os.environ.get("FOVEAL_MEDIAPIPE_PYTHON", "")])):
        raise Missing("it needs ffmpeg, and MediaPipe in $FOVEAL_MEDIAPIPE_PYTHON")
    clip = inputs.folder("clips") / "one_person.mp4"
    sway = "scale=720:720,pad=1480:720:380:0,crop=1280:720:'100+100*sin(2*t)':0,format=yuv420p"
    film = ["ffmpeg", "-y", "-v", "error", "-loop", "1", "-i", str(PHOTO), "-vf", sway]
    subprocess.run([*film, "-frames:v", "300", clip], check=True)
    times = blazepose_video.main([str(PHOTO), str(clip), f"--program={inputs.program}"])
    row = row_of("Default model, 720p video of one person", times)
    return [replace(row, goal=times["MediaPipe"] / 1.5)]


JOBS: dict[str, Callable[[Inputs], list[Row]]] = {
    "body25": partial(body25, 656, 368, 2),
    "body25-small": partial(body25, 320, 240, None),
    "body25-large": partial(body25, 992, 560, None),
    "scaling": scaling,
    "resnet50": partial(exported, "resnet50", "ResNet-50", 1.3),
    "mobilenet": partial(exported, "mobilenet_v3", "MobileNetV3-Large", 1.3),
    "regnet": partial(exported, "regnet_y", "RegNetY-1.6GF, not tuned on", None),
    "convnext": partial(exported, "convnext", "ConvNeXt-T, not tuned on", None),
    "bf16": in_bf16,
    "default-video": default_video,
}
