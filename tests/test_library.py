"""What libfoveal asks of the programs that use it."""

import re
import subprocess

import pytest
from conftest import ROOT


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def defined_in(library, *options):
    listing = output_of("nm", "--defined-only", "--extern-only", *options, library)
    return set(re.findall(r"^[0-9a-f]+ \w (\S+)$", listing, re.MULTILINE))


@pytest.fixture
def library(foveal):
    return foveal.path.parent.parent / "lib/libfoveal.so"


def test_it_needs_only_libc_and_libm(library):
    needed = re.findall(r"\(NEEDED\).*\[(\S+?)\.so", output_of("readelf", "--dynamic", library))
    assert {name for name in needed if not name.startswith("ld-linux")} == {"libc", "libm"}


def test_it_never_prints_or_exits(library):
    imported = set(re.findall(r" U (\w+)", output_of("nm", "--dynamic", library)))
    assert "malloc" in imported
    assert not imported & {"stdout", "stderr", "printf", "puts", "perror", "exit", "abort"}


@pytest.mark.parametrize("header", sorted(path.name for path in ROOT.glob("include/foveal/*.h")))
@pytest.mark.parametrize("language", [("cc", "-xc", "-std=c11"), ("c++", "-xc++", "-std=c++11")])
def test_each_header_compiles_alone(header, language):
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    output_of(*language, *strict, f"-I{ROOT}/include", "-", input=f"#include <foveal/{header}>\n")


@pytest.mark.parametrize("name", ["libfoveal", "libfoveal-media"])
def test_it_exports_what_the_list_says(library, name):
    """A new function is added to the list. Taking one away needs a new FV_ABI_VERSION."""
    listed = (ROOT / f"tests/exports/{name}.txt").read_text().split()
    assert all(symbol.startswith("fv_") for symbol in listed)
    assert defined_in(library.with_name(f"{name}.so"), "--dynamic") == set(listed)


def test_the_static_library_shows_no_other_names(library):
    assert defined_in(library.with_suffix(".a")) == defined_in(library, "--dynamic")


def test_every_declared_function_is_exported(library):
    headers = "".join(path.read_text() for path in ROOT.glob("include/foveal/*.h"))
    declared = set(re.findall(r"^FV_API[^(]*?(\w+)\(", headers, re.MULTILINE))
    media = library.with_name("libfoveal-media.so")
    assert declared == defined_in(library, "--dynamic") | defined_in(media, "--dynamic")
