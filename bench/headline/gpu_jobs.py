"""The jobs of the GPU, in float16. Their goals are for an H100."""

from __future__ import annotations

import json
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import body25_gpu
import foveal
import models_gpu
import orb_gpu
import segment_peers
import torch
import video_to_json
import whole_body_gpu

from .floors import caffe_work, exported_work, gpu_ceilings, mask_rcnn_work
from .inputs import PHOTO, Inputs, Missing
from .results import Row, Section, row_of

FRAME_BYTES = 1280 * 720 * 3


def describe(_: Inputs) -> Section:
    ceilings = gpu_ceilings()
    return Section(
        f"{torch.cuda.get_device_name()}, float16",
        f"{ceilings.operations / 1e9:.0f} TFLOP/s, {ceilings.memory_bytes / 1e9:.1f} TB/s of "
        f"memory and {ceilings.upload_bytes / 1e6:.0f} GB/s of upload",
    )


def caffe_floor(inputs: Inputs, name: str, width: int = 656, height: int = 368) -> float:
    return gpu_ceilings().floor(caffe_work(inputs.prototxt(name), height, width))


def upload_floor(size: int) -> float:
    return size / gpu_ceilings().upload_bytes


def caffe(
    name: str, width: int, height: int, batch: int, goal: float | None, inputs: Inputs
) -> list[Row]:
    flags = [f"--width={width}", f"--height={height}", f"--batch={batch}"]
    times = body25_gpu.main([str(inputs.prototxt(name)), f"--program={inputs.program}", *flags])
    title = f"{name.upper()} {width}x{height}" + (f", batch {batch}" if batch > 1 else "")
    floor = caffe_floor(inputs, name, width, height)
    return [replace(row_of(title, times, batch), floor=floor, goal=goal)]


def whole_body(inputs: Inputs) -> list[Row]:
    times = whole_body_gpu.main([str(inputs.shared("nets"))])
    hand, face = (caffe_floor(inputs, name, 368, 368) for name in ("hand", "face"))
    floor = caffe_floor(inputs, "body_25") + 3 * (2 * hand + face)
    return [replace(row_of("Body, hands and faces of three", times), floor=floor, goal=5)]


def pose_frame(inputs: Inputs, *arguments: str | Path) -> Any:
    line = subprocess.check_output([inputs.tool("pose_frame"), "cuda", *arguments], text=True)
    print(line)
    return json.loads(line)


def crowd(inputs: Inputs) -> list[Row]:
    model = inputs.prototxt("body_25"), inputs.caffemodel("body_25")
    maps = inputs.shared("golden/people/body25_crowd.npy")
    found = pose_frame(inputs, *model, "--maps", maps, "--threads=8")
    batched = pose_frame(inputs, *model, "--maps", maps, "--threads=8", "--batch=8")
    network = caffe_floor(inputs, "body_25")
    title = f"Pinned 720p to {found['people']:.0f} people"
    many = partial(Row, floor=network, goal=1e3 / 1500)
    return [
        Row(title, found["median_ms"], floor=network + upload_floor(FRAME_BYTES), goal=1.2),
        many("The same from eight threads", 1e3 / found["frames_per_second"]),
        many("The same from eight threads, batched", 1e3 / batched["frames_per_second"]),
    ]


def default_still(inputs: Inputs) -> list[Row]:
    photo = inputs.shared("images/COCO_val2014_000000000328.jpg")
    found = pose_frame(inputs, foveal.models.pull("blazepose"), "--input", photo)
    return [
        Row(f"Default model, 720p still, {found['people']:.0f} people", found["median_ms"], goal=2)
    ]


def video(model: str, inputs: Inputs) -> list[Row]:
    """Its floor is the slower of decoding alone and inference alone."""
    if not shutil.which("ffmpeg"):
        raise Missing("it needs ffmpeg")
    flags = [f"--program={inputs.program}", f"--pose-frame={inputs.tool('pose_frame')}"]
    if model == "BODY_25":
        flags += [f"--model={inputs.prototxt('body_25')}", "--callers=2"]
    else:
        flags += [f"--model={foveal.models.pull('blazepose')}"]
    rates = video_to_json.main([str(inputs.shared("video.avi")), *flags])
    floor = 1e3 / min(rates["decoding_fps"], rates["inference_fps"])
    return [Row(f"720p video to JSON, {model}", 1e3 / rates["command_fps"], {}, floor, floor / 0.8)]


def exported(name: str, title: str, goal: float | None, inputs: Inputs) -> list[Row]:
    times = models_gpu.main([str(inputs.exported(name).parent), name, "--precision=float16"])
    floor = gpu_ceilings().floor(exported_work(name))
    return [replace(row_of(title, times), floor=floor, goal=goal)]


def mask_rcnn(inputs: Inputs) -> list[Row]:
    contenders = ["--contenders", "foveal", "torchvision", "torchvision-float16"]
    flags = ["--device=cuda", f"--folder={inputs.folder('rcnn')}", "--rounds=1", "--runs=30"]
    row = row_of("Mask R-CNN, frame to masks", segment_peers.main([*flags, *contenders]))
    return [replace(row, floor=gpu_ceilings().floor(mask_rcnn_work()), goal=3.5)]


def orb(inputs: Inputs) -> list[Row]:
    times = orb_gpu.run_case(str(PHOTO), orb_gpu.CASES[0], inputs.tool("orb_gpu"), 1000)
    row = row_of("ORB, pinned 1080p, 2000 features", times)
    return [replace(row, floor=upload_floor(1920 * 1080), goal=0.25)]


JOBS: dict[str, Callable[[Inputs], list[Row]]] = {
    "body25": partial(caffe, "body_25", 656, 368, 1, 0.9),
    "body25-batch": partial(caffe, "body_25", 656, 368, 8, 0.55),
    "body25-small": partial(caffe, "body_25", 320, 240, 1, None),
    "body25-large": partial(caffe, "body_25", 1312, 736, 1, None),
    "coco-batch": partial(caffe, "coco", 656, 368, 8, 0.9),
    "whole-body": whole_body,
    "crowd": crowd,
    "default-still": default_still,
    "body25-video": partial(video, "BODY_25"),
    "default-video": partial(video, "default model"),
    "resnet50": partial(exported, "resnet50", "ResNet-50", 0.45),
    "regnet": partial(exported, "regnet_y", "RegNetY-1.6GF, not tuned on", None),
    "convnext": partial(exported, "convnext", "ConvNeXt-T", None),
    "mask-rcnn": mask_rcnn,
    "orb": orb,
}
