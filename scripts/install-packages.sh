#!/bin/sh
# Installs those of the named Debian packages that are missing, and says so first.
set -eu

if ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt, so nothing is installed. It needs its own forms of: $*" >&2
    exit 0
fi

missing=
for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
        grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing with apt:$missing" >&2
as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq -o Dpkg::Use-Pty=0 \
    --no-install-recommends $missing >/dev/null
