"""python -m foveal.ray: the `foveal` command's three jobs, from a cluster to Parquet."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

from .. import ORB, ArgumentError, Error, Pose, Segmenter, _abi
from .._library import choose
from . import write_parquet


def _setting(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def _resolution(text: str) -> tuple[int, int]:
    width, height = text.lower().split("x")
    return int(width), int(height)


def _person(text: str) -> object:
    if "," in text:
        return tuple(map(float, text.split(",")))
    return int(text) if text.isdecimal() else text


# Flags of the `foveal` command, by what reads their values; `bool` marks a switch.
_Flags = dict[Callable[[str], Any], str]
_TRACKING: _Flags = {
    bool: "track smooth",
    int: "skip",
    float: "patience smooth-window",
    _person: "person",
}
_JOBS: dict[str, tuple[Callable[..., Any], str, _Flags]] = {
    "pose": (
        Pose,
        "find people and their keypoints",
        {
            str: "model weights precision skeleton detector hand-model face-model",
            int: "max-people tiles scales hand-scales",
            float: "threshold scale-gap",
            _resolution: "net-resolution",
            bool: "hands face masks world maximize-positives",
        },
    ),
    "segment": (
        Segmenter,
        "find objects, with their boxes and masks",
        {
            str: "model precision config names",
            _setting: "set",
            int: "min-size max-size max-instances",
            float: "threshold",
            bool: "boxes-only",
        },
    ),
    "orb": (
        ORB,
        "find ORB features",
        {
            int: "features levels edge-threshold first-level wta-k patch-size fast-threshold "
            "fallback-threshold",
            float: "scale-factor",
            str: "score",
            bool: "spread hard-cap unbiased",
        },
    ),
}
_PARAMETERS = {
    "masks": "keep_masks",
    "world": "keep_world",
    "hand-model": "hands",
    "face-model": "face",
    "set": "settings",
    "track": "ids",
    "smooth-window": "smooth",
}
_PLACEHOLDERS: dict[object, str] = {int: "N", float: "X", _setting: "KEY=VALUE", _resolution: "WxH"}


def _add_flags(group: Any, flags: _Flags, prefix: str) -> None:
    for kind, names in flags.items():
        for name in names.split():
            how: dict[str, Any] = {"action": "store_true"}
            if kind is not bool:
                how = {"type": kind, "metavar": _PLACEHOLDERS.get(kind, "TEXT")}
                how["action"] = "append" if kind is _setting else "store"
            parameter = _PARAMETERS.get(name, name.replace("-", "_"))
            group.add_argument(f"--{name}", dest=prefix + parameter, **how)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m foveal.ray",
        description="Searches folders or buckets of pictures and videos with Ray, into Parquet.",
    )
    jobs = parser.add_subparsers(dest="job", required=True)
    for name, (_, summary, flags) in _JOBS.items():
        job = jobs.add_parser(name, help=summary, argument_default=argparse.SUPPRESS)
        add = job.add_argument
        add("inputs", nargs="+", metavar="INPUT", help="a folder, a file, or s3://bucket/folder")
        add("--output", required=True, metavar="FOLDER", help="a new folder, as a path or a URI")
        add("--recursive", action="store_true", help="read the folders inside a folder too")
        add("--address", metavar="HOST:PORT", help="join this cluster (default: start a Ray here)")
        add("--device", choices=["auto", "cpu", "cuda"], default="auto", help="of the actors")
        add("--actors", type=int, metavar="N", help="at most (default: one for each core or GPU)")
        add("--threads", type=int, metavar="N", help="the cores of each actor")
        group = job.add_argument_group(f"as in `foveal {name} --help`")
        _add_flags(group, flags, "model.")
        if name == "pose":
            _add_flags(group, _TRACKING, "tracking.")
    return parser


def _take(given: dict[str, Any], prefix: str) -> dict[str, Any]:
    names = [name for name in given if name.startswith(prefix)]
    return {name.removeprefix(prefix): given.pop(name) for name in names}


def _read_call(words: Sequence[str]) -> tuple[Any, dict[str, Any]]:
    """The model, and the other arguments of `write_parquet`."""
    given = vars(_parser().parse_args(words))
    options = _take(given, "model.")
    if "settings" in options:
        options["settings"] = dict(options["settings"])
    precision = options.pop("precision", None)
    model = _JOBS[given.pop("job")][0](**options, device="cpu")
    if precision:  # only the actors' devices need to have it
        for each in filter(None, (model, getattr(model, "_detector", None))):
            each._options["precision"] = choose("precision", precision, _abi.PRECISIONS)
    return model, {"tracking": _take(given, "tracking."), **given}


def main(words: Sequence[str]) -> int:
    try:
        model, arguments = _read_call(words)
        summary = write_parquet(model, **arguments)
    except Error as cause:
        print(f"foveal: {cause}", file=sys.stderr)
        return 2 if isinstance(cause, ArgumentError) else 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    for message in summary.errors:
        print(f"foveal: {message}", file=sys.stderr)
    print(f"Files: {summary.files}. Frames: {summary.frames}. Errors: {len(summary.errors)}.")
    return 1 if summary.errors else 0


if __name__ == "__main__":
    # After SIGTERM, that handler would print a stack and abort before the output is cleared away.
    os.environ.setdefault("RAY_DISABLE_FAILURE_SIGNAL_HANDLER", "1")
    sys.exit(main(sys.argv[1:]))
