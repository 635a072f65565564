#!/bin/sh
# Usage: wheel.sh WORK_FOLDER OUTPUT_FOLDER PYTHON
#
# Builds the manylinux wheel with the compilers and libraries of toolchain.txt, and none of this
# machine's.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" "$2"
work=$(cd "$1" && pwd)
output=$(cd "$2" && pwd)
toolchain=$work/toolchain

if [ "$(uname -m)" != x86_64 ] || ! command -v micromamba >/dev/null; then
    echo "The wheel is built on x86-64, with micromamba (https://mamba.readthedocs.io) on PATH." \
        "For this machine alone, 'pip wheel .' is enough." >&2
    exit 1
fi

recipe="$work $(cat "$here/toolchain.txt" "$here/requirements.txt")"
if [ ! -f "$work/recipe.txt" ] || [ "$(cat "$work/recipe.txt")" != "$recipe" ]; then
    echo "Installing the wheel's toolchain into $work" >&2
    rm -rf "$toolchain" "$work/venv" "$work/cmake"
    micromamba create --yes --quiet --prefix "$toolchain" --override-channels \
        --channel conda-forge --file "$here/toolchain.txt"
    "$3" -m venv "$work/venv"
    "$work/venv/bin/pip" install --quiet --disable-pip-version-check -r "$here/requirements.txt"
    printf '%s\n' "$recipe" >"$work/recipe.txt"
fi

unset CFLAGS LDFLAGS CMAKE_ARGS PKG_CONFIG_PATH FOVEAL_CUDA_TARGETS
export PATH="$work/venv/bin:$toolchain/bin:$PATH"
export CC=x86_64-conda-linux-gnu-gcc CUDAHOSTCXX=x86_64-conda-linux-gnu-g++
export FOVEAL_CUDA=ON FOVEAL_NVCC="$toolchain/bin/nvcc"
export PKG_CONFIG_LIBDIR="$toolchain/lib/pkgconfig:$toolchain/share/pkgconfig"

rm -rf "$work/plain" "$work/unpacked" "$work/bundled" "$output"/foveal-*.whl
python -m build --wheel --no-isolation --outdir "$work/plain" -Cbuild-dir="$work/cmake" \
    -Ccmake.define.FOVEAL_PROGRAM=ON -Ccmake.define.FOVEAL_WERROR=ON \
    -Ccmake.define.FOVEAL_COMPRESS_KERNELS=OFF "$here/.."
wheel unpack --dest "$work/unpacked" "$work"/plain/*.whl
python "$here/bundle.py" "$work"/unpacked/* "$toolchain"
mkdir "$work/bundled"
wheel pack --dest-dir "$work/bundled" "$work"/unpacked/*
auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --wheel-dir "$output" "$work"/bundled/*.whl
