"""The program as a whole: help, versions and wrong calls."""

import re

import pytest
from conftest import ROOT

COMMANDS = [
    "pose",
    "segment",
    "orb",
    "match",
    "calibrate",
    "run",
    "inspect",
    "models",
    "bench",
    "doctor",
]


def test_help_lists_every_command_and_no_call_is_a_wrong_call(foveal):
    listed = foveal("--help").stdout
    assert re.findall(r"^  (\w+)  ", listed, re.MULTILINE) == [*COMMANDS, "openpose"]
    assert foveal(status=2).stderr == listed


@pytest.mark.parametrize("command", [*COMMANDS, "bench pose", "bench orb", "bench segment"])
def test_help_fits_a_terminal_and_the_manual_has_every_flag(foveal, command):
    text = foveal(*command.split(), "--help").stdout
    assert text.startswith(f"Usage: foveal {command}")
    assert max(map(len, text.splitlines())) <= 100
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    assert [
        flag for flag in re.findall(r"^  (--\S+)", text, re.MULTILINE) if flag not in manual
    ] == []


def test_the_version_is_the_headers(foveal):
    header = (ROOT / "include/foveal/core.h").read_text(encoding="utf-8")
    version = re.search(r'FV_VERSION "(.*)"', header).group(1)
    assert foveal("--version").stdout.startswith(f"foveal {version}\n")


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("psoe a.jpg", "Did you mean 'foveal pose'?"),
        ("a.jpg", "foveal pose a.jpg"),
        ("--json - pose", "The command comes first"),
        ("pose", "Name a picture"),
        ("pose a.jpg --jsno -", "Did you mean --json?"),
        ("pose a.jpg --net_resolution 16x16", "Did you mean --net-resolution?"),
        ("pose a.jpg --js -", "has no flag --js"),
        ("pose a.jpg --json", "--json needs a value"),
        ("pose a.jpg --json --show", "--json needs a value"),
        ("pose a.jpg --show=yes", "--show takes no value"),
        ("pose a.jpg --tiles 9", "from 0 to 4, not '9'"),
        ("pose a.jpg --threads 1.5", "whole number"),
        ("pose a.jpg --skeleton coco", "body25 or coco17"),
        ("pose a.jpg --device gpu", "auto|cpu|cuda[:N]"),
        ("pose a.jpg --device cuda:-1", "auto|cpu|cuda[:N]"),
        ("pose a.jpg --net-resolution 368", "takes WxH"),
        ("run", "Name a model file"),
        ("run a b c", "one word too many"),
        ("bench", "Name a model file"),
        ("bench a.jpg", "foveal bench pose a.jpg"),
        ("bench pose", "Name one picture"),
        ("bench --runs 0 pose a.jpg", "foveal bench pose --help"),
    ],
)
def test_a_wrong_call_exits_with_2_and_says_what_to_do(foveal, call, advice):
    done = foveal(*call.split(), status=2)
    assert advice in done.stderr
    assert "--help" in done.stderr
    assert done.stdout == ""


def test_a_name_cannot_steer_the_terminal(foveal):
    assert "\x1b" not in foveal("pose", "\x1b[2J.jpg", status=1).stderr


def test_a_gpu_that_is_not_there_is_an_error_and_not_the_cpu(foveal):
    complaint = foveal("inspect", "model.onnx", "--device", "cuda:99", status=1).stderr
    assert "GPU" in complaint or "NVIDIA driver" in complaint
    assert "model.onnx" not in complaint
