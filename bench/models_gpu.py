"""Times well-known models at batch 1 on the GPU: foveal beside PyTorch, with seeded weights.

    python bench/export_models.py FOLDER --seeded
    python bench/models_gpu.py FOLDER [NAME ...] [--precision float16]

A time is the median from the call in Python until the result is ready on the device, by the host's
clock, with warm caches. PyTorch has channels-last maps, cuDNN's tuning, and no TF32. Errors are the
largest over the largest value, against PyTorch in float32 on the CPU.
"""

from __future__ import annotations

import argparse
import copy
from pathlib import Path
from typing import Any

import foveal
import numpy as np
import torch
from body25_gpu import median_ms, torch_times
from export_models import MODELS

LARGEST_ERRORS = {"float32": 1e-4, "float16": 3e-2}


def error_of(session: foveal.Session, stem: Path) -> float:
    results = session.run(np.load(f"{stem}.input.npy")).values()
    wanted = (np.load(f"{stem}.output{i or ''}.npy") for i in range(len(results)))
    errors = [abs(a - b).max() / abs(b).max() for a, b in zip(results, wanted, strict=True)]
    return float(np.max(errors))


def foveal_ms(session: foveal.Session, picture: Any) -> float:
    return median_ms(lambda: session.run(picture, on_device=True))


def torch_ms(module: Any, picture: Any, precision: str) -> dict[str, float]:
    backends: Any = torch.backends
    backends.cudnn.benchmark, backends.cudnn.allow_tf32 = True, False
    form = {"dtype": getattr(torch, precision), "memory_format": torch.channels_last}
    module, picture = copy.deepcopy(module).eval().cuda().to(**form), picture.to(**form)
    with torch.no_grad():
        return dict(torch_times(module, picture, "none"))


def main(argv: list[str] | None = None) -> dict[str, float]:
    """Gives the times of the last line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MODELS))
    parser.add_argument("--precision", choices=LARGEST_ERRORS, help="default: both")
    arguments = parser.parse_args(argv)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; milliseconds")
    print(f"{'':26}{'error':>8}{'foveal':>8}{'eager':>8}{'graph':>8}")
    all_match, times = True, {}
    for name in arguments.names or MODELS:
        stem, module = arguments.folder / name, MODELS[name][0](True)
        picture = torch.from_numpy(np.load(f"{stem}.input.npy")).cuda()
        for precision in [arguments.precision] if arguments.precision else LARGEST_ERRORS:
            session = foveal.Session(f"{stem}.onnx", device="cuda", precision=precision)
            error = error_of(session, stem)
            all_match &= error <= LARGEST_ERRORS[precision]
            times["foveal"] = foveal_ms(session, picture)
            times |= torch_ms(module, picture, precision)
            columns = "".join(f"{time:8.3f}" for time in times.values())
            print(f"{name:18}{precision:8}{error:8.1e}{columns}", flush=True)
    if not all_match:
        raise SystemExit("foveal's result differs from PyTorch's.")
    return times


if __name__ == "__main__":
    main()
