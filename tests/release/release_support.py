"""Runs commands as on a user's machine: with few variables set, and with some programs absent."""

import glob
import importlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

PHOTO = ROOT / "samples/astronaut.jpg"
NOSE = (224, 128)  # where MediaPipe finds it

NVCC = ["nvcc", "/usr/local/cuda"]
CXX = ["c++", "g++", "g++-*", "clang++", "/usr/lib/gcc/*/*/cc1plus"]
BUILD_TOOLS = ["cmake", "ninja", "make", "pkg-config"]

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
DROPPED = ("PYTHON", "CUDA", "FOVEAL_CUDA", "FOVEAL_NVCC", "LD_LIBRARY_PATH")

# In a mount namespace of its own, so that nothing else sees the change.
HIDE = """
while [ "$1" != -- ]; do
    if [ -d "$1" ]; then mount -t tmpfs none "$1"; else mount --bind /dev/null "$1"; fi
    shift
done
shift
exec "$@"
"""


def hiding(patterns):
    """The start of a command for which the programs, files and folders named are not there."""
    namespace = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no user namespaces, which hide programs from the test")
    found = {
        os.path.realpath(path)
        for folder in SYSTEM_PATH.split(":")
        for pattern in patterns
        for path in glob.glob(os.path.join(folder, pattern))
    }
    return [*namespace, "sh", "-ec", HIDE, "sh", *sorted(found, reverse=True), "--"]


def run(*command, status=0, without=(), cwd=None, **variables):
    """Gives what the command printed, on both streams."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(DROPPED)}
    done = subprocess.run(
        [*(hiding(without) if without else []), *command],
        cwd=cwd,
        env={**inherited, "PATH": SYSTEM_PATH, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def build(folder, *options, **how):
    return run(ROOT / "scripts/build.sh", folder, "-DFOVEAL_WERROR=ON", *options, **how)


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {str(path.relative_to(folder)) for path in files}


def assert_one_nose(printed):
    """The last two words are the x and y of the only person's nose."""
    (line,) = printed.splitlines()
    assert [float(word.strip(",")) for word in line.split()[-2:]] == pytest.approx(NOSE, abs=6)


class Install:
    """foveal in a new virtual environment, used from a folder that holds only a picture."""

    def __init__(self, folder, *requirement, python="python3", **how):
        self.folder = folder
        self.python = folder / "venv/bin/python"
        self.command = folder / "venv/bin/foveal"
        shutil.copy(PHOTO, folder / "photo.jpg")
        run(python, "-m", "venv", folder / "venv")
        self.log = self.run(self.python, "-m", "pip", "install", "-v", *requirement, **how)
        self.package = Path(self.evaluate("foveal.__path__[0]").strip())

    def run(self, *command, **how):
        return run(*command, cwd=self.folder, **how)

    def evaluate(self, expression, **how):
        return self.run(self.python, "-c", f"import foveal; print({expression})", **how)

    def check_files(self):
        assert files_in(ROOT / "python/foveal") <= files_in(self.package)
        (licences,) = self.package.parent.glob("foveal-*.dist-info/licenses")
        assert {"LICENSE", "NOTICE"} <= files_in(licences)

    def check_python(self):
        modules = "__import__('pkgutil').walk_packages(foveal.__path__, 'foveal.')"
        self.evaluate(f"[__import__(m.name) for m in {modules} if m.name != 'foveal.ray']")
        refusal = self.run(self.python, "-m", "foveal.ray", status=1)
        assert "pip install 'foveal[ray]'" in refusal
        assert_one_nose(self.evaluate("*foveal.Pose()('photo.jpg').keypoints[:, 0, :2].flat"))

    def check_command(self, *command, **how):
        arguments = ["pose", "photo.jpg", "--draw", "drawn.png", "--json", "-", "--quiet"]
        (person,) = json.loads(self.run(*(command or [self.command]), *arguments, **how))["people"]
        assert person["keypoints"][0][:2] == pytest.approx(NOSE, abs=6)
        assert (self.folder / "drawn.png").read_bytes().startswith(b"\x89PNG")
        (self.folder / "drawn.png").unlink()
        assert "--write_json" in self.run(self.command.with_name("openpose.bin"), "--help")
        assert "--cam0" in self.run(self.command.with_name("calibration.bin"), "--help")


def tensorflow_or_skip():
    """Without TensorFlow, Python would import the folder tests/tensorflow in its place."""
    pytest.importorskip("tensorflow.python", reason="TensorFlow is not installed")
    return importlib.import_module("tensorflow")
