"""What the program says when the driver or the GPU fails, shown through the stand-in driver."""

import ctypes
import json

import numpy as np
import pytest
from conftest import ROOT

PICTURE = ROOT / "samples/astronaut.jpg"

UNUSABLE = [
    ({"DRIVER": 11080}, "The NVIDIA driver is too old: it supports CUDA 11.8"),
    ({"GPUS": 0}, "the driver finds no NVIDIA GPU"),
    ({"FAIL": "cuInit:803"}, "different driver versions. Reboot"),
    ({"FAIL": "cuDevicePrimaryCtxRetain:2"}, "the GPU is out of memory"),
    ({"FAIL": "cuModuleLoadData:209", "CAPABILITY": 52}, "compute capability is 5.2"),
]


def settings(standin, **values):
    env = {f"FOVEAL_STANDIN_{name}": value for name, value in values.items()}
    return {"LD_LIBRARY_PATH": standin.path.parent, "CUDA_VISIBLE_DEVICES": None, **env}


def find_people(standin, model, device, env, status=0):
    arguments = ("--model", model, "--tiles", 0, "--device", device, "--json", "-")
    return standin("pose", PICTURE, *arguments, env=env, status=status)


def keypoints(done):
    return np.array([person["keypoints"] for person in json.loads(done.stdout)["people"]])


@pytest.fixture(scope="module")
def on_cpu(standin, blazepose):
    found = keypoints(find_people(standin, blazepose, "cpu", {}))
    assert len(found) == 1
    return found


def test_without_a_driver_cuda_is_refused_and_auto_is_silent(standin, blazepose, on_cpu):
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        pass
    else:
        pytest.skip("this machine has an NVIDIA driver")
    refused = find_people(standin, blazepose, "cuda", {}, status=1)
    assert "No NVIDIA driver was found" in refused.stderr
    assert refused.stdout == ""
    done = find_people(standin, blazepose, "auto", {})
    assert "driver" not in done.stderr
    assert np.array_equal(keypoints(done), on_cpu)


@pytest.mark.parametrize(("values", "words"), UNUSABLE)
def test_an_unusable_gpu_is_refused_and_auto_says_why(standin, blazepose, on_cpu, values, words):
    env = settings(standin, **values)
    refused = find_people(standin, blazepose, "cuda", env, status=1)
    assert words in refused.stderr
    assert refused.stdout == ""
    done = find_people(standin, blazepose, "auto", env)
    assert "Using the CPU" in done.stderr
    assert words in done.stderr
    assert np.array_equal(keypoints(done), on_cpu)


def test_a_gpu_that_is_not_there_is_named(standin, blazepose):
    refused = find_people(standin, blazepose, "cuda:3", settings(standin), status=1)
    assert "There is no GPU cuda:3: the driver shows 1" in refused.stderr


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"MEMORY_MIB": 1}, "The GPU is out of memory"),
        ({"FAIL": "cuMemAlloc_v2:2", "FAIL_AFTER": 60}, "The GPU is out of memory"),
        ({"FAIL": "cuGraphLaunch:700"}, "the GPU is unusable until the process restarts"),
    ],
)
def test_a_failure_during_the_work_writes_no_picture(standin, blazepose, tmp_path, values, words):
    drawn = tmp_path / "drawn.png"
    arguments = ("--model", blazepose, "--device", "cuda", "--draw", drawn)
    refused = standin("pose", PICTURE, *arguments, env=settings(standin, **values), status=1)
    assert words in refused.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_gpu_kernels_find_the_person_that_the_cpu_finds(standin, blazepose, on_cpu):
    done = find_people(standin, blazepose, "cuda", settings(standin, TRACE=1))
    assert "fv_depthwise" in done.stderr
    # The last bits of the detection move the crop, and so the rounding of its pixels.
    np.testing.assert_allclose(keypoints(done), on_cpu, atol=0.5)
