"""The build backend: scikit-build-core, plus NVIDIA's nvcc wheels where the machine has no nvcc."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, str | list[str]] | None

NVCC_WHEELS = [
    f"nvidia-{name}==13.0.*"
    for name in ("cuda-nvcc", "nvvm", "cuda-crt", "cuda-runtime", "cuda-cccl")
]
OLDEST_NVCC = 12


def has_nvcc() -> bool:
    """Looks where cmake/nvcc.cmake does. An nvcc too old to build foveal counts as none."""
    homes = [os.environ[name] for name in ("CUDA_HOME", "CUDA_PATH") if os.environ.get(name)]
    folders = [*(f"{home}/bin" for home in homes), *os.get_exec_path(), "/usr/local/cuda/bin"]
    nvcc = shutil.which("nvcc", path=os.pathsep.join(folders))
    if not nvcc:
        return False
    banner = subprocess.run([nvcc, "--version"], capture_output=True, text=True).stdout
    release = re.search(r"release (\d+)", banner)
    return release is not None and int(release[1]) >= OLDEST_NVCC


def needs_nvcc_wheels(settings: Settings) -> bool:
    def setting(name: str) -> str:
        return str((settings or {}).get(f"cmake.define.{name}", os.environ.get(name, "")))

    compilers = [setting("CUDAHOSTCXX"), setting("CXX"), "g++", "c++", "clang++"]
    return (
        setting("FOVEAL_CUDA").upper() not in ("OFF", "0", "NO", "FALSE")
        and not setting("FOVEAL_NVCC")
        and platform.machine() in ("x86_64", "aarch64")
        and platform.libc_ver()[0] == "glibc"
        and any(map(shutil.which, filter(None, compilers)))
        and not has_nvcc()
    )


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    nvcc = NVCC_WHEELS if needs_nvcc_wheels(config_settings) else []
    return [*build.get_requires_for_build_wheel(config_settings), *nvcc]


get_requires_for_build_editable = get_requires_for_build_wheel


def use_nvcc_wheels(settings: Settings) -> None:
    if needs_nvcc_wheels(settings):
        for nvcc in (Path(folder, "nvidia/cu13/bin/nvcc") for folder in sys.path):
            if nvcc.is_file():
                os.environ["FOVEAL_NVCC"] = str(nvcc)
                return


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    use_nvcc_wheels(config_settings)
    return build.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    use_nvcc_wheels(config_settings)
    shutil.rmtree("build/editable", ignore_errors=True)  # it may have seen another compiler
    return build.build_editable(wheel_directory, config_settings, metadata_directory)
