"""What `cmake --install` gives, built by GCC and then moved to another folder."""

import shutil

import pytest
from conftest import ROOT
from PIL import Image
from release_support import PHOTO, assert_one_nose, build, run

OUTSIDE = ROOT / "tests/release/outside"
EXAMPLE = ROOT / "examples/pose.c"

pytestmark = pytest.mark.usefixtures("blazepose")


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    build(folder / "build", "-DFOVEAL_CUDA=OFF", "-DCMAKE_INSTALL_LIBDIR=lib", CC="gcc")
    run("cmake", "--install", folder / "build", "--prefix", folder / "first")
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
