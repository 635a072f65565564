"""Times BODY_25 in float16 on the GPU: foveal beside PyTorch with cuDNN, with seeded weights.

    python bench/body25_gpu.py body_25.prototxt

OpenPose's other networks work too. A time is the median from the call until the result is ready on
the device, by the host's clock, with warm caches. Errors are against PyTorch in float32. The GPU
must be otherwise idle, as memory is read from what the whole card has free.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from caffe_nets import Blob, Net

RUNS = 300
LARGEST_ERROR = 0.01
IDLE_NETWORK = """
input: "x" input_dim: 1 input_dim: 1 input_dim: 1 input_dim: 1
layer { name: "y" type: "ReLU" bottom: "x" top: "y" }
"""


def median_ms(step: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    warm_up = RUNS // 10
    return 1e3 * statistics.median([once() for _ in range(warm_up + RUNS)][warm_up:])


def graph_ms(module: Any, picture: Any) -> float:
    module(picture)  # tuning and compiling cannot be captured
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        module(picture)
    return median_ms(graph.replay)


def torch_times(module: Any, picture: Any, compile_mode: str) -> Iterator[tuple[str, float]]:
    yield "PyTorch, eager", median_ms(lambda: module(picture))
    yield "PyTorch, CUDA graph", graph_ms(module, picture)
    if compile_mode != "none":
        torch.compiler.reset()
        compiled = torch.compile(module, mode=compile_mode, dynamic=False)
        yield "PyTorch, compiled, CUDA graph", graph_ms(compiled, picture)


def bench_foveal(program: str, arguments: list[str]) -> tuple[dict[str, Any], int]:
    """Its figures, and the most GPU memory that it held."""
    command = [program, "bench", *arguments, "--json", "-"]
    least_free = free = torch.cuda.mem_get_info()[0]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            least_free = min(least_free, torch.cuda.mem_get_info()[0])
            time.sleep(0.02)
        output = process.communicate()[0]
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return json.loads(output), free - least_free


def measure_foveal(
    program: str, prototxt: Path, net: Net, picture: Blob
) -> tuple[dict[str, Any], int, Blob]:
    """Its figures, its GPU memory beyond that of a network that does nothing, and its result."""
    device = ["--device", "cuda", "--precision", "float16"]
    with tempfile.TemporaryDirectory() as name:
        weights, given, result, idle = (
            Path(name, file) for file in ("seeded.caffemodel", "in.npy", "out.npy", "idle.prototxt")
        )
        net.write_caffemodel(weights)
        np.save(given, picture)
        idle.write_text(IDLE_NETWORK)
        job = [str(prototxt), str(weights), "--input", str(given), *device]
        figures, memory = bench_foveal(program, job)
        _, context = bench_foveal(program, [str(idle), "--shape", "1x1x1x1", *device])
        subprocess.run([program, "run", *job, "--output", result, "--quiet"], check=True)
        return figures, memory - context, np.load(result)


def relative_error(result: Blob, expected: Blob) -> float:
    return float(np.linalg.norm(result - expected) / np.linalg.norm(expected))


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("prototxt", type=Path)
    parser.add_argument("--program", default="build/bin/foveal")
    parser.add_argument("--width", type=int, default=656)
    parser.add_argument("--height", type=int, default=368)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument(
        "--compile",
        choices=["none", "default", "max-autotune-no-cudagraphs"],
        default="default",
        help="the mode of torch.compile, which takes from one minute to several",
    )
    return parser.parse_args(argv)


def main(argv: list[str] | None = None) -> dict[str, float]:
    arguments = parse_arguments(argv)
    net = Net(arguments.prototxt)
    shape = (arguments.batch, 3, arguments.height, arguments.width)
    picture = np.random.default_rng(0).uniform(-0.5, 0.5, shape).astype(np.float32)
    figures, memory, result = measure_foveal(arguments.program, arguments.prototxt, net, picture)

    cudnn: Any = torch.backends.cudnn
    cudnn.allow_tf32 = False
    module, tensor = net.module().cuda(), torch.from_numpy(picture).cuda()
    expected = module(tensor).cpu().numpy()
    cudnn.benchmark = True
    module = module.to(torch.float16, memory_format=torch.channels_last)
    tensor = tensor.to(torch.float16, memory_format=torch.channels_last)
    error = relative_error(result, expected)
    torch_error = relative_error(module(tensor).float().cpu().numpy(), expected)

    ours = figures["median_ms"]
    print(f"{arguments.prototxt.name} at {shape} on {figures['device_description']}")
    print(f"PyTorch {torch.__version__}, cuDNN {cudnn.version()}")
    print(f"relative error: foveal {error:.1e}, PyTorch in float16 {torch_error:.1e}")
    print(f"foveal's GPU memory beyond its context: {memory / 1e6:.0f} MB")
    print(f"foveal's first result: {figures['first_result_ms']:.0f} ms after its start")
    print(f"{'foveal':32}{ours:7.3f} ms", flush=True)
    times = {"foveal": ours}
    for name, theirs in torch_times(module, tensor, arguments.compile):
        times[name] = theirs
        print(f"{name:32}{theirs:7.3f} ms, {theirs / ours:.2f} times ours", flush=True)
    if not error <= LARGEST_ERROR:
        raise SystemExit("foveal's result differs from PyTorch's.")
    return times


if __name__ == "__main__":
    main()
