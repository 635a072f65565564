"""The build under each toolchain that users bring. `make release-check` runs these."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

LIBRARY_ONLY = ["-DFOVEAL_PROGRAM=OFF", "-DFOVEAL_WERROR=ON"]


def build(folder, *options, **env):
    done = subprocess.run(
        [ROOT / "scripts/build.sh", folder, *LIBRARY_ONLY, *options],
        env={**os.environ, **env},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_info(folder):
    """Asks in a process of its own, as a library that was loaded once is not read again."""
    script = (
        "import ctypes, sys; info = ctypes.CDLL(sys.argv[1]).fv_build_info; "
        "info.restype = ctypes.c_char_p; print(info().decode())"
    )
    library = folder / "lib/libfoveal.so"
    return subprocess.check_output([sys.executable, "-c", script, library], text=True)


def nvcc_of(release):
    """From the toolkits that FOVEAL_TOOLKITS lists, as PATH would, or from the usual place."""
    for folder in [*os.environ.get("FOVEAL_TOOLKITS", "").split(":"), f"/usr/local/cuda-{release}"]:
        nvcc = shutil.which("nvcc", path=f"{folder}/bin")
        if nvcc and f"release {release}," in subprocess.check_output([nvcc, "-V"], text=True):
            return nvcc
    pytest.skip(f"no toolkit in FOVEAL_TOOLKITS has nvcc {release}")


def test_another_compiler_rebuilds_everything(tmp_path):
    build(tmp_path, "-DFOVEAL_CUDA=OFF", CC="gcc")
    assert "GNU" in build_info(tmp_path)
    assert "no work to do" in build(tmp_path, "-DFOVEAL_CUDA=OFF", CC="gcc")
    build(tmp_path, "-DFOVEAL_CUDA=OFF", CC="clang")
    assert "Clang" in build_info(tmp_path)
    comments = subprocess.check_output(
        ["readelf", "-p.comment", *tmp_path.glob("src/**/*.o")], text=True
    )
    assert "clang" in comments and "GCC" not in comments


def test_without_nvcc_the_build_is_for_the_cpu_and_says_so(tmp_path):
    folders = {os.path.dirname(nvcc) for nvcc in [shutil.which("nvcc")] if nvcc}
    hidden = ";".join([*folders, "/usr/local/cuda/bin"])
    assert "nvcc was not found" in build(tmp_path, f"-DCMAKE_IGNORE_PATH={hidden}")
    assert "nvcc was not found" in build_info(tmp_path)


@pytest.mark.parametrize(
    ("release", "targets"),
    [("12.9", "60 70 75 80 90 100 120 90-ptx"), ("13.0", "75 80 90 100 120 90-ptx")],
)
def test_each_toolkit_builds_every_target(tmp_path, release, targets):
    build(tmp_path, f"-DFOVEAL_NVCC={nvcc_of(release)}")
    assert f": {targets} (nvcc {release})" in build_info(tmp_path)
