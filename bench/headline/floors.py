"""The least time that a job can take: its work over the measured ceilings of the machine."""

from __future__ import annotations

import functools
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from caffe_nets import Net
from export_models import MODELS
from torch.utils.flop_counter import FlopCounterMode


class Work(NamedTuple):
    operations: float  # a multiply-add is two, and a convolution is counted as if it were direct
    weights: int


def count(module: Any, *shape: int, then: Callable[[Any], object] = id) -> Work:
    with FlopCounterMode(display=False) as counter:
        then(module.to("meta")(torch.empty(shape, device="meta")))
    return Work(counter.get_total_flops(), sum(weight.numel() for weight in module.parameters()))


@functools.cache
def caffe_work(prototxt: Path, height: int, width: int) -> Work:
    return count(Net(prototxt).module(), 1, 3, height, width)


@functools.cache
def exported_work(name: str) -> Work:
    build, height, width = MODELS[name]
    return count(build(True).eval(), 1, 3, height, width)


@functools.cache
def mask_rcnn_work() -> Work:
    from segment_peers import DETECTIONS, HEIGHT, PROPOSALS, WIDTH
    from torchvision_peer import build

    model = build("maskrcnn-v1").to("meta")
    heads = model.roi_heads

    def propose(maps: dict[str, Any]) -> object:
        return model.rpn.head(list(maps.values()))

    parts = [
        count(model.backbone, 1, 3, HEIGHT, WIDTH, then=propose),
        count(heads.box_head, PROPOSALS, 256, 7, 7, then=heads.box_predictor),
        count(heads.mask_head, DETECTIONS, 256, 14, 14, then=heads.mask_predictor),
    ]
    return Work(sum(part.operations for part in parts), sum(part.weights for part in parts))


def gpu_rate(amount: float, step: Callable[[], object]) -> float:
    """A millisecond, in the quickest of ten turns."""
    times = []
    for _ in range(10):
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return amount / min(times) / 1e3


@functools.cache
def cpu_peak(program: str, threads: int) -> float:
    """Operations a millisecond, by bench/peak.c."""
    return 1e6 * float(subprocess.check_output([program, str(threads)]))


class GpuCeilings(NamedTuple):
    """A millisecond."""

    operations: float
    memory_bytes: float
    upload_bytes: float

    def floor(self, work: Work) -> float:
        """In float16, with each weight read once."""
        return max(work.operations / self.operations, 2 * work.weights / self.memory_bytes)


@functools.cache
def gpu_ceilings() -> GpuCeilings:
    side, size = 8192, 2**30
    a, b, c = torch.randn(3, side, side, dtype=torch.float16, device="cuda")
    source, target = torch.ones(2, size, dtype=torch.uint8, device="cuda")
    pinned = torch.ones(size // 8, dtype=torch.uint8).pin_memory()
    return GpuCeilings(
        gpu_rate(2 * side**3, lambda: torch.mm(a, b, out=c)),
        gpu_rate(2 * size, lambda: target.copy_(source)),
        gpu_rate(len(pinned), lambda: target[: len(pinned)].copy_(pinned)),
    )
