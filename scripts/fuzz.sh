#!/bin/sh
# Usage: fuzz.sh FUZZER CORPUS SECONDS [READER]...     By default, every reader of the corpus.
set -eu

fuzzer=$1 corpus=$2 seconds=$3
shift 3
# shellcheck disable=SC2046
[ $# -gt 0 ] || set -- $(ls "$corpus")
if [ $# -gt 1 ]; then
    printf '%s\n' "$@" | xargs -n 1 -P "$(nproc)" "$0" "$fuzzer" "$corpus" "$seconds"
else
    reader=$1 log=$corpus.$1.log
    # The product turns a refused allocation into an error, so a huge one is no finding.
    ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=512:quarantine_size_mb=32 \
        UBSAN_OPTIONS=print_stacktrace=1 \
        "$fuzzer" -max_total_time="$seconds" -timeout=10 -malloc_limit_mb=1000000 -max_len=131072 \
        -entropic_scale_per_exec_time=1 -artifact_prefix="$corpus.$reader." "$corpus/$reader" \
        2>"$log" || { tail -n 70 "$log" && exit 1; }
    echo "$reader: $(tail -n 1 "$log")"
fi
