"""What `make install` gives, built by GCC and then moved to another folder."""

import re
import shutil

import pytest
from conftest import ROOT
from PIL import Image
from release_support import PHOTO, assert_one_nose, files_in, run

OUTSIDE = ROOT / "tests/release/outside"
EXAMPLE = ROOT / "examples/pose.c"

pytestmark = pytest.mark.usefixtures("blazepose")


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    make = ["make", "-C", ROOT, f"BUILD={folder}/build"]
    run(*make, "CMAKE_FLAGS=-DFOVEAL_WERROR=ON -DFOVEAL_CUDA=OFF", CC="gcc")
    run(*make, "install", f"PREFIX={folder}/first", SUDO_USER="user", CC="clang")
    shutil.rmtree(folder / "build")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def caller_arguments(blazepose, tmp_path):
    with Image.open(PHOTO) as photo:
        (tmp_path / "pixels").write_bytes(photo.tobytes())
        return blazepose, tmp_path / "pixels", str(photo.width)


def flags(sdk, *query):
    return run("pkg-config", "--cflags", "--libs", *query, PKG_CONFIG_PATH=sdk / "lib/pkgconfig")


def test_the_libraries_are_versioned_and_the_program_runs(sdk, tmp_path):
    for name in "libfoveal", "libfoveal-media":
        assert f"soname: [{name}.so.1]" in run("readelf", "--dynamic", sdk / f"lib/{name}.so")
    assert "1 person" in run(sdk / "bin/foveal", "pose", PHOTO, cwd=tmp_path)
    assert "--write_json" in run(sdk / "bin/openpose.bin", "--help")
    assert "--cam0" in run(sdk / "bin/calibration.bin", "--help")


def test_sudo_installs_what_the_user_built(sdk):
    version = run(sdk / "bin/foveal", "--version")
    assert "GNU" in version and "FOVEAL_CUDA=OFF" in version


def test_it_has_every_header_and_the_notices(sdk):
    assert files_in(sdk / "include") == files_in(ROOT / "include")
    assert files_in(sdk / "share/doc/foveal") == {"LICENSE", "NOTICE"}


def test_libfoveal_loads_only_libc_and_libm(sdk):
    assert set(re.findall(r"(\w+)\.so\S* =>", run("ldd", sdk / "lib/libfoveal.so"))) == {
        "libc",
        "libm",
    }


def test_an_outside_cmake_project_builds(sdk, tmp_path, caller_arguments):
    settings = [f"-DCMAKE_PREFIX_PATH={sdk}", f"-DEXAMPLE={EXAMPLE}"]
    run("cmake", "-S", OUTSIDE, "-B", tmp_path, "-G", "Ninja", *settings)
    run("cmake", "--build", tmp_path)
    assert_one_nose(run(tmp_path / "pose", PHOTO, tmp_path / "drawn.jpg"))
    assert_one_nose(run(tmp_path / "shared_caller", *caller_arguments))
    assert_one_nose(run(tmp_path / "static_caller", *caller_arguments))
    assert "libfoveal" not in run("ldd", tmp_path / "static_caller")


def test_one_line_with_pkg_config_builds(sdk, tmp_path):
    run("cc", EXAMPLE, *flags(sdk, "foveal-media").split(), cwd=tmp_path)
    assert_one_nose(run("./a.out", PHOTO, "drawn.jpg", cwd=tmp_path, LD_LIBRARY_PATH=sdk / "lib"))


@pytest.mark.parametrize("string_abi", [0, 1])
def test_clang_calls_it_under_either_string_abi(sdk, tmp_path, caller_arguments, string_abi):
    abi = f"-D_GLIBCXX_USE_CXX11_ABI={string_abi}"
    run("clang++", abi, OUTSIDE / "caller.cpp", *flags(sdk, "foveal").split(), cwd=tmp_path)
    assert ("__cxx11" in run("nm", tmp_path / "a.out")) == string_abi
    assert_one_nose(run(tmp_path / "a.out", *caller_arguments, LD_LIBRARY_PATH=sdk / "lib"))
