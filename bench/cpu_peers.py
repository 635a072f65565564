"""Times foveal beside its peers on the CPU, and gives each one's peak resident memory.

    python bench/cpu_peers.py body_25.prototxt --shape 1x3x368x656
    python bench/cpu_peers.py pose_detection.tflite --shape 1x224x224x3 --threads 1
    python bench/cpu_peers.py mobilenet_v2_small.pb --shape 1x368x656x3
    python bench/cpu_peers.py resnet50.onnx --shape 1x3x224x224
    python bench/cpu_peers.py inception.pb --shape 1x299x299x3 --onnx inception.onnx
    python bench/cpu_peers.py resnet50.onnx --shape 1x3x224x224 --precision bf16

export_models.py and keras_nets.py write such models, and tf2onnx converts a frozen graph for ONNX
Runtime. A prototxt gets seeded weights. Each contender has a process of its own, and they take
turns for many rounds, so that a busy moment on the machine does not fall on one alone. A peer's
memory includes Python's. With bf16, the peers are OpenVINO in bf16 and foveal in float32.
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
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

BENCH = Path(__file__).resolve().parent
WARM_UP_SECONDS = 0.2

Run = Callable[[], object]


@dataclass
class Task:
    model: Path
    seeded: Path  # a folder with a prototxt's weights, as Caffe's file and as ONNX
    threads: int
    converted: Path | None  # the model as ONNX
    precision: str

    @property
    def caffemodel(self) -> str:
        return str(self.seeded / "seeded.caffemodel")

    @property
    def onnx(self) -> str:
        if self.model.suffix == ".onnx":
            return str(self.model)
        return str(self.converted or self.seeded / "seeded.onnx")


def core_count() -> int:
    """Of those that this process may use, with hyperthreads of one core counted once."""
    topology = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return len({Path(topology.format(cpu)).read_text() for cpu in os.sched_getaffinity(0)})


def onnxruntime_run(task: Task, image: Any) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = task.threads
    session = onnxruntime.InferenceSession(task.onnx, options, ["CPUExecutionProvider"])
    return lambda: session.run(None, {session.get_inputs()[0].name: image})


def openvino_run(task: Task, image: Any) -> Run:
    # The converter reports its own import to Intel, and the package does without it.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    import openvino

    core = openvino.Core()
    model = core.read_model(task.onnx if task.model.suffix == ".prototxt" else task.model)
    model.reshape(list(image.shape))
    precision = openvino.Type.bf16 if task.precision == "bf16" else openvino.Type.f32
    settings = {"INFERENCE_NUM_THREADS": task.threads, "INFERENCE_PRECISION_HINT": precision}
    settings["PERFORMANCE_HINT"] = "LATENCY"
    settings["ENABLE_HYPER_THREADING"] = task.threads > core_count()
    compiled = core.compile_model(model, "CPU", settings)
    assert compiled.get_property("INFERENCE_PRECISION_HINT") == precision
    assert compiled.get_property("INFERENCE_NUM_THREADS") == task.threads
    request = compiled.create_infer_request()
    return lambda: request.infer([image], share_inputs=True, share_outputs=True)


def opencv_run(task: Task, image: Any) -> Run:
    import cv2

    cv2.setNumThreads(task.threads)
    net = cv2.dnn.readNetFromCaffe(str(task.model), task.caffemodel)

    def run() -> object:
        net.setInput(image)
        return net.forward()

    return run


def pytorch_run(task: Task, image: Any) -> Run:
    import torch
    from caffe_nets import Net

    torch.set_num_threads(task.threads)
    module = Net(task.model).module().to(memory_format=torch.channels_last)
    tensor = torch.from_numpy(image).contiguous(memory_format=torch.channels_last)
    return lambda: module(tensor)


def litert_run(task: Task, image: Any) -> Run:
    """The files fix the batch at 1, so a larger one is run an image at a time."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(task.model), num_threads=task.threads)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image[:1])
    return lambda: [interpreter.invoke() for _ in image]


# Each peer, and the kinds of model that it is timed on.
PEERS: dict[str, tuple[Callable[[Task, Any], Run], set[str]]] = {
    "onnxruntime": (onnxruntime_run, {".prototxt", ".onnx"}),
    "openvino": (openvino_run, {".prototxt", ".onnx", ".pb"}),
    "opencv": (opencv_run, {".prototxt"}),
    "pytorch": (pytorch_run, {".prototxt"}),
    "litert": (litert_run, {".tflite"}),
}


def reads(name: str, task: Task) -> bool:
    if task.precision == "bf16" and name != "openvino":
        return False
    return task.model.suffix in PEERS[name][1] or (name == "onnxruntime" and bool(task.converted))


def time_peer(name: str, task: Task, shape: str, runs: int) -> None:
    """In the peer's own process: for each line it reads, prints what `foveal bench` would."""
    import numpy as np

    dims = [int(side) for side in shape.split("x")]
    run = PEERS[name][0](task, np.random.default_rng(0).random(dims, dtype=np.float32) - 0.5)
    for _ in sys.stdin:
        warm = time.perf_counter() + WARM_UP_SECONDS
        while time.perf_counter() < warm:
            run()
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            run()
            times.append((time.perf_counter() - start) * 1e3)
        print(json.dumps({"median_ms": statistics.median(times), "min_ms": min(times)}), flush=True)


# A process inherits its parent's peak memory, so a small one stands between them.
WEIGHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)
"""


class Contender:
    """A process that gives a line of times for each turn. Python takes too long to start anew."""

    def __init__(self, name: str, command: list[str]) -> None:
        self.name = name
        weighed = [sys.executable, "-S", "-c", WEIGHER, *command]
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(weighed, stdin=pipe, stdout=pipe, text=True)

    def take_turn(self) -> dict[str, Any]:
        assert self.child.stdin and self.child.stdout
        print(file=self.child.stdin, flush=True)
        for line in self.child.stdout:
            if line.startswith("{"):
                return dict(json.loads(line))
            if line.strip().isdigit():  # its weight, so it has ended
                break
        self.fail()

    def finish(self) -> dict[str, Any]:
        """Its peak memory, and the last times that it printed unasked."""
        *lines, kibibytes = self.child.communicate()[0].splitlines()
        if self.child.returncode:
            self.fail()
        times = json.loads(lines[-1]) if lines else {}
        return {**times, "megabytes": int(kibibytes) * 1024 / 1e6}

    def fail(self) -> NoReturn:
        sys.exit(f"{self.name} failed. Choose the peers that are installed with --peers.")


def measure(name: str, command: list[str]) -> dict[str, Any]:
    return Contender(name, command).finish()


def print_table(rounds: dict[str, list[dict[str, Any]]], medians: dict[str, float]) -> None:
    print(f"{'':12} {'median ms':>10} {'min ms':>10} {'to foveal':>10} {'peak MB':>8}")
    for name, median in medians.items():
        least = min(r["min_ms"] for r in rounds[name])
        peak = max(r.get("megabytes", 0) for r in rounds[name])
        ratio = median / medians["foveal"]
        print(f"{name:12} {median:10.2f} {least:10.2f} {ratio:9.2f}x {peak:8.0f}")


def peer_command(name: str, task: Task) -> list[str]:
    flags = [f"--seeded={task.seeded}", f"--as-peer={name}", f"--precision={task.precision}"]
    flags += [f"--onnx={task.converted}"] if task.converted else []
    return [sys.executable, __file__, str(task.model), *flags]


def compare(arguments: argparse.Namespace, task: Task) -> dict[str, float]:
    peers = arguments.peers
    if peers is None:
        peers = [name for name in PEERS if reads(name, task)]
    ours = [arguments.program, "bench", str(task.model)]
    if task.model.suffix == ".prototxt":
        ours.append(task.caffemodel)
        files = {"--caffemodel": task.caffemodel}
        if {"onnxruntime", "openvino"} & set(peers):
            files["--onnx"] = task.onnx
        if missing := [f"{flag}={path}" for flag, path in files.items() if not Path(path).exists()]:
            subprocess.run(
                [sys.executable, BENCH / "caffe_nets.py", task.model, *missing], check=True
            )
    common = [f"--shape={arguments.shape}", f"--threads={task.threads}", f"--runs={arguments.runs}"]
    ours += [*common, "--device=cpu", f"--cpu={arguments.cpu}", "--json=-"]
    commands = {"foveal": [*ours, f"--precision={task.precision}"]}
    if task.precision != "float32":
        commands["foveal f32"] = ours
    waiting: dict[str, Contender] = {}
    rounds: dict[str, list[dict[str, Any]]] = {name: [] for name in [*commands, *peers]}
    for _ in range(arguments.rounds):
        for name, command in commands.items():
            rounds[name].append(measure(name, command))
        for name in peers:
            if name not in waiting:
                waiting[name] = Contender(name, [*peer_command(name, task), *common])
            rounds[name].append(waiting[name].take_turn())
    for name, peer in waiting.items():
        rounds[name][-1] |= peer.finish()
    print(f"{task.model.name} at {arguments.shape}, {rounds['foveal'][0]['device_description']}")
    medians = {name: statistics.median(r["median_ms"] for r in rounds[name]) for name in rounds}
    print_table(rounds, medians)
    return medians


def main(argv: list[str] | None = None) -> dict[str, float]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path, help="a .prototxt, .onnx, .tflite or .pb file")
    parser.add_argument("--onnx", type=Path, help="the same model, converted for ONNX Runtime")
    parser.add_argument("--shape", required=True, help="of the input, in the model's own order")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, help="default: all that read the model"
    )
    parser.add_argument("--cpu", default="best", help="foveal's instructions; peers use their best")
    parser.add_argument("--precision", choices=["float32", "bf16"], default="float32")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--runs", type=int, default=10, help="timed in each round")
    parser.add_argument("--program", default=str(BENCH.parent / "build/bin/foveal"))
    parser.add_argument("--seeded", type=Path, help="a folder that keeps this prototxt's weights")
    parser.add_argument("--as-peer", choices=PEERS, help=argparse.SUPPRESS)
    arguments = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder:
        seeded = arguments.seeded or Path(folder)
        task = Task(arguments.model, seeded, arguments.threads, arguments.onnx, arguments.precision)
        for name in arguments.peers or []:
            if not reads(name, task):
                kinds = " and ".join(sorted(PEERS[name][1]))
                parser.error(f"{name} is only timed on {kinds} files; in bf16, only openvino is")
        if not arguments.as_peer:
            return compare(arguments, task)
        time_peer(arguments.as_peer, task, arguments.shape, arguments.runs)
        return {}


if __name__ == "__main__":
    main()
