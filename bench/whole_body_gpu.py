"""Times the body, both hands and the face of each person in a 720p frame, with OpenPose's networks
in float16 on the GPU: foveal beside PyTorch with cuDNN.

    python bench/whole_body_gpu.py NETS

NETS holds body_25.prototxt, hand.prototxt and face.prototxt. Weights are seeded, so the body's maps
show nobody: they are searched with a threshold that no peak reaches, and the squares are given.
A time is the median by the host's clock, from a frame in host memory to keypoints there. PyTorch is
spared the search of the body's maps. Errors are against PyTorch in float32, on the same crops.
"""

from __future__ import annotations

import argparse
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import foveal
import numpy as np
import torch
from body25_gpu import LARGEST_ERROR, graph_ms, median_ms, relative_error
from caffe_nets import Blob, Net
from torch.nn import functional

WIDTH, HEIGHT, SIDE = 1280, 720, 368
NAMES = "body_25", "hand", "face"


def write_models(source: Path, folder: Path) -> dict[str, Net]:
    nets = {name: Net(source / f"{name}.prototxt") for name in NAMES}
    for name, net in nets.items():
        (folder / name).mkdir()
        shutil.copy(source / f"{name}.prototxt", folder / name)
        net.write_caffemodel(folder / name / "seeded.caffemodel")
    return nets


def grids(squares: Blob, mirrored: Any) -> Any:
    """Where each pixel of each crop lies, as grid_sample takes it."""
    x, y, side = torch.from_numpy(squares).cuda().T[..., None, None]
    steps = torch.arange(SIDE, device="cuda") / SIDE
    across = x + side * torch.where(mirrored[:, None, None], 1 - steps, steps)
    down = y + side * steps[:, None]
    places = across / (WIDTH - 1), down / (HEIGHT - 1)
    return 2 * torch.stack([axis.expand(-1, SIDE, SIDE) for axis in places], -1) - 1


def crops_of(picture: Any, grid: Any) -> Any:
    batch = picture.expand(len(grid), -1, -1, -1)
    return functional.grid_sample(batch, grid, align_corners=True).round() / 256 - 0.5


def narrow(tensor: Any) -> Any:
    return tensor.to(torch.float16, memory_format=torch.channels_last)


def planes(frame: Any) -> Any:
    return frame.permute(2, 0, 1)[None].float()


def torch_frame(modules: dict[str, Any], places: dict[str, Any], frame: Any) -> list[Any]:
    picture = planes(frame)
    small = functional.interpolate(picture, (368, 656), mode="bilinear")
    results = [modules["body_25"](narrow(small / 256 - 0.5))[0, :, 0, 0]]
    for name, grid in places.items():
        maps = modules[name](narrow(crops_of(picture, grid)))[:, :-1].contiguous()
        results += functional.interpolate(maps, scale_factor=8, mode="bicubic").flatten(2).max(2)
    return results


def torch_times(modules: dict[str, Any], places: dict[str, Any], frame: Any) -> dict[str, float]:
    on_host = torch.from_numpy(frame)
    on_gpu = on_host.cuda()
    step = partial(torch_frame, modules, places, on_gpu)

    def whole(compute: Callable[[], list[Any]]) -> None:
        on_gpu.copy_(on_host)
        for result in compute():
            result.cpu()

    times = {"PyTorch, eager": median_ms(lambda: whole(step))}
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = step()

    def replay() -> list[Any]:
        graph.replay()
        return results

    times["PyTorch, CUDA graph"] = median_ms(lambda: whole(replay))
    inputs = {name: crops_of(planes(on_gpu), grid) for name, grid in places.items()}
    inputs["body_25"] = functional.interpolate(planes(on_gpu), (368, 656)) / 256 - 0.5
    times["PyTorch, its networks alone"] = sum(
        graph_ms(modules[name], narrow(tensor)) for name, tensor in inputs.items()
    )
    return times


def main(argv: list[str] | None = None) -> dict[str, float]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("nets", type=Path)
    parser.add_argument("--people", type=int, default=3)
    arguments = parser.parse_args(argv)
    random, count = np.random.default_rng(0), arguments.people
    frame = random.integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    # Crop pixels fall on halves of the frame's, so that both sides sample alike.
    corners = random.integers(0, 500, (count, 3, 2))
    squares = np.dstack([corners, np.full((count, 3), SIDE / 2)]).astype(np.float32)
    given: dict[str, Any] = {"face_squares": squares[:, 0], "hand_squares": squares[:, 1:]}

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        nets = write_models(arguments.nets, folder)
        model = partial(foveal.Pose, device="cuda", precision="float16", threshold=1e9)
        details: dict[str, Any] = {"hands": folder / "hand", "face": folder / "face"}
        details |= {"hand_locator": "given", "face_locator": "given"}
        pose = model(folder / "body_25", **details)
        run = partial(pose, frame, format="bgr")
        times = {
            "foveal": median_ms(partial(run, **given)),
            "foveal, the body alone": median_ms(run),
            "foveal, the body and hands": median_ms(partial(run, hand_squares=squares[:, 1:])),
        }
        people = model(None, keep_maps=True, **details)(frame, format="bgr", **given)

    cudnn: Any = torch.backends.cudnn
    cudnn.allow_tf32 = False
    print(f"{count} people on {pose.context.description}")
    print(f"PyTorch {torch.__version__}, cuDNN {cudnn.version()}")
    is_left = torch.arange(2 * count, device="cuda") % 2 == 0
    places = {
        "hand": grids(squares[:, 1:].reshape(-1, 3), is_left),
        "face": grids(squares[:, 0], torch.zeros_like(is_left[:count])),
    }
    modules = {name: net.module().cuda() for name, net in nets.items()}
    errors = []
    for name, grid in places.items():
        maps = modules[name](crops_of(planes(torch.from_numpy(frame).cuda()), grid))
        # With `antialias` the cubic is OpenPose's, except near the edges.
        expected = functional.interpolate(maps, scale_factor=8, mode="bicubic", antialias=True)
        inner = np.s_[..., 16:-16, 16:-16]
        ours = getattr(people, f"{name}_maps").reshape(expected.shape)
        errors.append(relative_error(ours[inner], expected[inner].cpu().numpy()))
        print(f"relative error of the {name} maps: {errors[-1]:.1e}")

    cudnn.benchmark = True
    times |= torch_times({name: narrow(m) for name, m in modules.items()}, places, frame)
    for name, ms in times.items():
        print(f"{name:36}{ms:7.3f} ms, {ms / times['foveal']:.2f} times ours")
    if not all(error <= LARGEST_ERROR for error in errors):
        raise SystemExit("foveal's result differs from PyTorch's.")
    return times


if __name__ == "__main__":
    main()
