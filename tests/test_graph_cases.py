"""Graphs from the public suites of TensorFlow, Caffe and ONNX, with their recorded results."""

import json

import foveal as fv
import numpy as np
import pytest
from conftest import SHARED

CASES = sorted(path.parent.name for path in SHARED.glob("graph/cases/*/case.json"))


def load(folder, files):
    return {name: np.load(folder / file) for name, file in files.items()}


@pytest.mark.parametrize("name", CASES or ["absent"])
def test_case(shared, device, name):
    folder = shared / "graph/cases" / name
    case = json.loads((folder / "case.json").read_text())
    inputs, expected = load(folder, case["inputs"]), load(folder, case["outputs"])
    weights = folder / case["weights"] if case.get("weights") else None
    for model in [folder / case["model"], *folder.glob("*.pbtxt")]:
        session = fv.Session(model, weights, device=device)
        for step in case.get("run_first", []):
            for _ in range(step["times"]):
                session.run(inputs, targets=step["target"])
        results = session.run(inputs, list(expected))
        for got, (output, want) in zip(results.values(), expected.items(), strict=True):
            where = f"{output} of {model.name}"
            np.testing.assert_allclose(
                got, want, case["rtol"], case["atol"], err_msg=where, strict=True
            )
