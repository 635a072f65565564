"""Times element-wise operators, reductions, transposes and products of computed matrices on one
thread, beside ONNX Runtime.

    python bench/elementwise.py [build/bin/foveal]

Each figure is the best of several runs with warm caches. It comes from the runtime's own profile,
and so leaves out the copies of inputs and results.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime

ROUNDS = 4
TOKENS, HIDDEN, SCORES = (197, 768), (197, 3072), (12, 197, 197)
PLANES = (1, 21, 260, 260)
GELU = "a = Div(x, root) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half)"
PRODUCT = "y = MatMul(x, v)"
CONSTANTS = "float root = {1.4142135}, float one = {1}, float half = {0.5}, int64[2] hw = {1, 2}"

# The operators, and the shapes of x, v and w.
CASES: dict[str, tuple[str, list[tuple[int, ...]]]] = {
    "sum": ("y = Add(x, v)", [TOKENS, TOKENS]),
    "gate by channel": ("y = Mul(x, v)", [(1, 28, 28, 120), (1, 1, 1, 120)]),
    "scale and residual": ("a = Mul(x, v) y = Add(a, w)", [TOKENS, TOKENS[1:], TOKENS]),
    "GELU": (GELU, [HIDDEN]),
    "SiLU": ("a = Sigmoid(x) y = Mul(x, a)", [(1, 56, 56, 96)]),
    "hard swish": ("y = HardSwish(x)", [(1, 56, 56, 96)]),
    "exp": ("y = Exp(x)", [TOKENS]),
    "sin": ("y = Sin(x)", [TOKENS]),
    "compare and select": ("a = Less(x, v) y = Where(a, x, half)", [TOKENS, TOKENS]),
    "softmax": ("y = Softmax(x)", [SCORES]),
    "softmax of planes": ("y = Softmax<axis = 1>(x)", [PLANES]),
    "layer norm": ("y = LayerNormalization(x, v, w)", [TOKENS, TOKENS[1:], TOKENS[1:]]),
    "mean of pixels": ("y = ReduceMean(x, hw)", [(1, 56, 56, 96)]),
    "arg-max of rows": ("y = ArgMax<axis = -1>(x)", [(1, 260, 260, 21)]),
    "arg-max of planes": ("y = ArgMax<axis = 1>(x)", [PLANES]),
    "transpose": ("y = Transpose(x)", [TOKENS]),
    "split into heads": ("y = Transpose<perm = [0, 2, 1, 3]>(x)", [(1, 197, 12, 64)]),
    "to channels last": ("y = Transpose<perm = [0, 2, 3, 1]>(x)", [(1, 3, 480, 640)]),
    "to channels first": ("y = Transpose<perm = [0, 3, 1, 2]>(x)", [(1, 480, 640, 3)]),
    "square product": (PRODUCT, [(512, 512), (512, 512)]),
    "product by heads": (PRODUCT, [(12, 197, 64), (12, 64, 197)]),
    "masks from bases": (PRODUCT, [(100, 32), (32, 25600)]),
    "row by matrix": (PRODUCT, [(1, 1024), (1024, 1000)]),
    "few rows by matrix": (PRODUCT, [(4, 1024), (1024, 1000)]),
    "row by transpose": ("y = Gemm<transB = 1>(x, v)", [(1, 512), (2000, 512)]),
    "matrix by column": (PRODUCT, [(2000, 512), (512, 1)]),
    "narrow product": (PRODUCT, [(2000, 256), (256, 4)]),
    "tiny products": (PRODUCT, [(5000, 4, 4), (5000, 4, 4)]),
    "small products": (PRODUCT, [(192, 49, 32), (192, 32, 49)]),
}


def foveal_seconds(program: str, model: Path, feeds: dict[str, np.ndarray]) -> float:
    command = [program, "run", str(model), "--profile", "--threads", "1", "--device", "cpu"]
    for name, array in feeds.items():
        np.save(model.parent / name, array)
        command += ["--input", f"{name}={model.parent / name}.npy"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    steps = [line.split() for line in table.splitlines() if "%" in line]
    return sum(float(step[0]) for step in steps) / 1e3


def onnxruntime_seconds(model: Path, feeds: dict[str, np.ndarray]) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_profiling = True
    options.profile_file_prefix = str(model)
    session = onnxruntime.InferenceSession(model, options)
    for _ in range(20):
        session.run(None, feeds)
    times = defaultdict(list)
    for event in json.loads(Path(session.end_profiling()).read_text()):
        if event["name"].endswith("_kernel_time"):
            times[event["name"]].append(event["dur"])
    return sum(min(runs) for runs in times.values()) / 1e6


def compare(name: str, program: str, text: str, feeds: dict[str, np.ndarray]) -> None:
    """The two take turns, so that a busy moment on the machine does not fall on one alone."""
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(onnx.parser.parse_model(text), model := Path(folder, "model.onnx"))
        rounds = [
            (foveal_seconds(program, model, feeds), onnxruntime_seconds(model, feeds))
            for _ in range(ROUNDS)
        ]
    ours, theirs = np.min(rounds, axis=0)
    print(f"{name:20}{ours * 1e6:8.0f}{theirs * 1e6:14.0f}{theirs / ours:7.2f}", flush=True)


def main(program: str = "build/bin/foveal") -> None:
    print(f"{'microseconds':20}{'foveal':>8}{'ONNX Runtime':>14}{'ratio':>7}")
    for name, (body, shapes) in CASES.items():
        random = np.random.default_rng(0)
        feeds = {
            key: random.standard_normal(shape, "f4")
            for key, shape in zip("xvw", shapes, strict=False)
        }
        inputs = ", ".join(f"float{list(array.shape)} {key}" for key, array in feeds.items())
        result = "int64" if "ArgMax" in body else "float"
        header = '<ir_version: 9, opset_import: ["": 18]>'
        text = f"{header} case ({inputs}) => ({result}[] y) <{CONSTANTS}> {{ {body} }}"
        compare(name, program, text, feeds)


if __name__ == "__main__":
    main(*sys.argv[1:])
