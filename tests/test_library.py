"""What libfoveal asks of the programs that use it."""

import re
import subprocess

import pytest
from conftest import ROOT


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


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
