"""What the tests of the Python package share. `make test` puts BUILD/python on PYTHONPATH."""

import functools
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import foveal as fv
import numpy as np
from conftest import ROOT
from PIL import Image

PHOTO = ROOT / "samples/astronaut.jpg"
PACKAGE = Path(fv.__file__).parent


def photo(width=128, height=112):
    return Image.open(PHOTO).resize((width, height))


@functools.cache
def quick_pose(model, device="cpu"):
    return fv.Pose(model, device=device, tiles=0)


def assert_same_people(got, want):
    assert len(want), "an empty result proves nothing"
    np.testing.assert_array_equal(got.keypoints, want.keypoints, strict=True)
    np.testing.assert_array_equal(got.scores, want.scores, strict=True)


def package_with(library, folder):
    """Makes `folder` hold the package with another C library, and gives it for PYTHONPATH."""
    (folder / "foveal/lib").mkdir(parents=True)
    for file in [*PACKAGE.glob("*.py"), PACKAGE / "models.json", PACKAGE / "ray"]:
        (folder / "foveal" / file.name).symlink_to(file)
    (folder / "foveal/lib/libfoveal.so").symlink_to(library)
    return folder


def run_script(folder, code, *arguments, status=0, **env):
    """Runs `code` as a program of its own, and gives the finished process."""
    (script := folder / "script.py").write_text(textwrap.dedent(code))
    done = subprocess.run(
        [sys.executable, "-W", "ignore::DeprecationWarning", script, *map(str, arguments)],
        env={**os.environ, **{name: str(value) for name, value in env.items()}},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == status, f"exit status {done.returncode}\n{done.stderr}"
    assert status or not done.stderr, done.stderr
    return done


class Foreign:
    """An array of a library that offers nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__
