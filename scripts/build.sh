#!/bin/sh
# Usage: build.sh FOLDER [CMAKE OPTION]...     TARGETS names what to build; by default, all.
#
# CMake remembers the first compiler, flags and options that a folder saw. Here the folder is set up
# afresh whenever they differ from last time, so it can never be stale.
set -eu

folder=$1
shift
source=$(cd "$(dirname "$0")/.." && pwd)

# shellcheck disable=SC2086
toolchain=$(echo "$source $PWD ${CC:-cc} ${CXX:-c++}" && ${CC:-cc} --version)
settings=$(printf '%s\n' "$@" "${CFLAGS-}" "${LDFLAGS-}" "${CUDA_HOME-}" "${CUDA_PATH-}" \
    "${FOVEAL_CUDA-}" "${FOVEAL_CUDA_TARGETS-}" "${FOVEAL_NVCC-}" "${CUDAHOSTCXX-}" \
    "$(command -v nvcc)" "$(readlink -f /usr/local/cuda)")

differs() {
    [ ! -f "$folder/$1" ] || [ "$(cat "$folder/$1")" != "$2" ]
}

if differs toolchain.txt "$toolchain"; then
    # Ninja sees a changed command, but not another compiler behind the same name.
    if [ -f "$folder/toolchain.txt" ]; then
        echo "The compiler or the checkout has changed, so $folder is rebuilt." >&2
    fi
    rm -f "$folder/.ninja_log" "$folder/.ninja_deps" "$folder/settings.txt"
fi
if differs settings.txt "$settings"; then
    rm -rf "$folder/CMakeCache.txt" "$folder"/CMakeFiles/[0-9]* "$folder/settings.txt"
    cmake -S "$source" -B "$folder" -G Ninja "$@"
    printf '%s\n' "$toolchain" >"$folder/toolchain.txt"
    printf '%s\n' "$settings" >"$folder/settings.txt"
fi
# shellcheck disable=SC2086
ninja -C "$folder" ${TARGETS-}
