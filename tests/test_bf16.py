"""The precision bf16 through the program and the package. tests/bf16 has its kernels."""

import json
from pathlib import Path

import foveal as package
import numpy as np
import pytest
from conftest import ROOT

PHOTO = ROOT / "samples/astronaut.jpg"


def test_older_instructions_refuse_it(foveal, blazepose):
    flags = ("--device=cpu", "--cpu=portable", "--precision=bf16")
    done = foveal("pose", PHOTO, "--model", blazepose, *flags, status=1)
    assert "AVX-512 BF16" in done.stderr
    assert "Use float32" in done.stderr


def test_a_pose_moves_a_little_and_alike_on_any_threads(foveal, blazepose):
    flags = Path("/proc/cpuinfo").read_text()
    if "amx_bf16" not in flags and not ("avx512_bf16" in flags and "AMD" in flags):
        pytest.skip("the processor has neither AMX nor AMD's AVX-512 BF16")

    def find(*flags):
        common = ("--model", blazepose, "--device=cpu", "--tiles=0", "--json=-")
        (person,) = json.loads(foveal("pose", PHOTO, *common, *flags).stdout)["people"]
        return np.array(person["keypoints"])

    exact, rounded = find(), find("--precision=bf16", "--threads=1")
    shifts = abs(rounded - exact)[exact[:, 2] > 0.5, :2]
    assert np.median(shifts) < 2
    assert 0 < shifts.max() < 12  # the model sees this photo at under a third of its size
    np.testing.assert_array_equal(find("--precision=bf16", "--threads=5"), rounded)
    in_python = package.Pose(blazepose, device="cpu", precision="bf16", tiles=0)(PHOTO)
    np.testing.assert_allclose(in_python.keypoints[0], rounded, atol=0.01)
