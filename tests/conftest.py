"""What the Python tests share: the program, unshipped data, devices and the default model."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("FOVEAL_SHARED", ROOT.parent / "shared")).resolve()


class Program:
    """Runs `foveal` as a user would."""

    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, status=0, env=None, **options):
        """Gives the finished process, and fails the test unless it exited with `status`.

        None for `status` accepts any. `env` adds to the environment, where None removes a variable.
        The other options are those of subprocess.run.
        """
        merged = {**os.environ, **(env or {})}
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300}
        done = subprocess.run(
            self.command(*arguments),
            env={name: str(value) for name, value in merged.items() if value is not None},
            encoding="utf-8",
            errors="surrogateescape",
            check=False,
            **{**defaults, **options},
        )
        assert status in (None, done.returncode), f"exit status {done.returncode}\n{done.stderr}"
        return done

    def command(self, *arguments):
        return [str(self.path), *map(str, arguments)]


@pytest.fixture(scope="session")
def foveal():
    path = Path(os.environ.get("FOVEAL_PROGRAM", ROOT / "build/bin/foveal")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} is absent: run `make`, or set FOVEAL_PROGRAM", pytrace=False)
    return Program(path)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "pose").is_dir():
        pytest.skip(f"the test data is not in {SHARED}; FOVEAL_SHARED names another place")
    return SHARED


@pytest.fixture(scope="session")
def standin(foveal):
    """The copy of the program that needs no nvcc, beside the stand-in's libcuda.so.1."""
    path = foveal.path.parent.parent / "standin/foveal"
    if not path.is_file():
        pytest.skip(f"{path} is absent: build with FOVEAL_TESTS=ON")
    return Program(path)


def skip_without(foveal, device):
    # The device is opened before the model, so a complaint about the file means that it works.
    complaint = foveal("inspect", os.devnull, "--device", device, status=1).stderr
    if os.devnull not in complaint:
        pytest.skip(complaint.strip())


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request, foveal):
    """Each value of --device that works here."""
    skip_without(foveal, request.param)
    return request.param


@pytest.fixture(scope="session")
def blazepose():
    """The default model's folder. No test downloads it."""
    if "FOVEAL_CACHE" not in os.environ:
        pytest.skip("FOVEAL_CACHE is not set; `make test` sets and fills it")
    folder = Path(os.environ["FOVEAL_CACHE"]).resolve() / "blazepose"
    if len(list(folder.glob("*.tflite"))) < 2:
        pytest.skip(f"{folder} lacks the default model; scripts/get-default-model.sh gets it")
    return folder
