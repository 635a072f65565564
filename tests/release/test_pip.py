"""Each way of installing from source with pip."""

import sys
import tarfile

import pytest
from conftest import ROOT
from release_support import BUILD_TOOLS, CXX, NVCC, Install, run

pytestmark = pytest.mark.usefixtures("blazepose")


def sdist(folder):
    run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, ROOT)
    (archive,) = folder.glob("foveal-*.tar.gz")
    with tarfile.open(archive) as files:
        assert not {name.split("/")[1] for name in files.getnames()} & {"build", "dist", ".venv"}
    return archive


@pytest.mark.parametrize(
    "source",
    [lambda _: ROOT, sdist, lambda _: f"git+file://{ROOT}"],
    ids=["checkout", "sdist", "git"],
)
def test_a_c_compiler_is_enough(tmp_path, source):
    install = Install(tmp_path, source(tmp_path), without=[*NVCC, *CXX, *BUILD_TOOLS])
    install.check_files()
    install.check_python()
    assert "nvidia-cuda-nvcc" not in install.log
    assert "gpu kernels: none (there was no C++" in install.run(install.command, "--version")
    refusal = install.run(install.command, "pose", "photo.jpg", status=1)
    assert "sudo apt install pkg-config libjpeg-dev" in refusal


def test_without_nvcc_the_wheels_of_nvidia_build_every_target(tmp_path):
    install = Install(tmp_path, ROOT, without=NVCC, CMAKE_ARGS="-DFOVEAL_WERROR=ON")
    install.check_python()
    install.check_command()
    version = install.run(install.command, "--version")
    assert "gpu kernels: 75 80 90 100 120 90-ptx (nvcc 13.0)" in version
    assert "nvidia" not in install.run(install.python, "-m", "pip", "list")


def test_an_editable_install_for_the_cpu_follows_the_sources(tmp_path):
    checkout = tmp_path / "a checkout"
    run("git", "clone", ROOT, checkout)
    install = Install(tmp_path, "--editable", checkout, without=NVCC, FOVEAL_CUDA="OFF")
    install.check_python()
    install.check_command()
    assert "nvidia-cuda-nvcc" not in install.log
    assert "FOVEAL_CUDA=OFF" in install.evaluate("foveal.build_info()['gpu kernels']")
    with open(checkout / "python/foveal/__init__.py", "a") as module:
        module.write("edited = 'yes'\n")
    assert install.evaluate("foveal.edited") == "yes\n"
