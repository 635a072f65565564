"""Loads libfoveal, and carries arguments, errors and ownership across to it."""

import ctypes
import operator
import os
import sys
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, TypeVar

from . import _abi, _prototypes
from ._errors import BY_STATUS, ArgumentError, Error, OutOfMemoryError

FilePath = str | os.PathLike[str]
_Options = TypeVar("_Options", bound=ctypes.Structure)

_PATH = os.path.join(os.path.dirname(__file__), "lib", "libfoveal.so")


def _load() -> SimpleNamespace:
    remedy = (
        "Install foveal again with pip; in a checkout, run make and use PYTHONPATH=build/python."
    )
    functions = SimpleNamespace()
    try:
        slow, quick = ctypes.CDLL(_PATH), ctypes.PyDLL(_PATH)
        if (version := quick.fv_abi_version()) != _abi.ABI_VERSION:
            raise ImportError(
                f"{_PATH} has ABI version {version}, but this foveal package needs ABI version "
                f"{_abi.ABI_VERSION}: they come from different releases. {remedy}"
            )
        for library, table in (
            (slow, _prototypes.SLOW_FUNCTIONS),
            (quick, _prototypes.QUICK_FUNCTIONS),
        ):
            for name, (result, *parameters) in table.items():
                function = library[name]
                function.restype, function.argtypes = result, parameters
                setattr(functions, name, function)
    except (OSError, AttributeError) as cause:
        raise ImportError(f"foveal cannot use its C library ({cause}). {remedy}") from None
    return functions


lib = _load()


def build_info() -> dict[str, str]:
    """What this build can do: its version, compiler, CPU kernels and GPU kernels."""
    lines = lib.fv_build_info().decode().splitlines()
    return {
        "version": lib.fv_version().decode(),
        "abi": str(_abi.ABI_VERSION),
        **dict(line.split(": ", 1) for line in lines),
        "library": _PATH,
    }


def call(function: Callable[..., int], *arguments: object) -> None:
    """Calls a function whose last parameter is an fv_error, and raises what that says."""
    error = _abi.fv_error()
    if status := function(*arguments, error):
        raise BY_STATUS.get(status, Error)(error.message.decode(errors="replace"))


class Handle:
    """Owns a C object, which lives for as long as anything refers to this.

    It is never freed at exit, when a daemon thread may still use it, nor in a forked child, where
    its locks may be held by threads that are gone.
    """

    __slots__ = ("_as_parameter_", "_free", "process")

    def __init__(self, free: Callable[[Any], None], address: int | None) -> None:
        self._as_parameter_, self._free, self.process = address, free, os.getpid()
        if not address:
            raise OutOfMemoryError("Out of memory.")

    def __del__(
        self, pid: Callable[[], int] = os.getpid, exiting: Callable[[], bool] = sys.is_finalizing
    ) -> None:
        # An interrupt may have cut __init__ short.
        if getattr(self, "process", None) == pid() and not exiting():
            self._free(self._as_parameter_)


def create(function: Callable[..., int], free: Callable[[Any], None], *arguments: object) -> Handle:
    """Calls a function that ends in `out, err`."""
    made = ctypes.c_void_p()
    call(function, *arguments, made)
    return Handle(free, made.value)


def options(kind: type[_Options], **fields: Any) -> _Options:
    """The library's defaults, with each field that is not None in place of its own."""
    filled = kind()
    getattr(lib, f"{kind.__name__}_init")(filled, ctypes.sizeof(filled))
    for name, value in fields.items():
        if value is None:
            continue
        is_integer = isinstance(getattr(filled, name), int)
        if is_integer and not hasattr(value, "__index__"):
            raise TypeError(f"{name} must be a whole number, not {value!r}.")
        setattr(filled, name, operator.index(value) if is_integer else value)
        if is_integer and getattr(filled, name) != value:  # ctypes wraps round in silence
            raise ArgumentError(f"{name} is {value}, which is out of range.")
    return filled


def choose(parameter: str, name: object, choices: Mapping[str, int]) -> int:
    if (choice := choices.get(str(name).lower())) is None:
        raise ArgumentError(f"{parameter} is {name!r}. Give one of: {', '.join(choices)}.")
    return choice


def c_text(text: FilePath) -> bytes:
    encoded = os.fsencode(text)
    if 0 in encoded:
        raise ArgumentError(f"{text!r} has a NUL character, which no path or name can hold.")
    return encoded


def absolute(path: FilePath) -> str:
    """The same file from any folder. Unlike os.path.abspath, it is right for `link/..` too."""
    text = os.fsdecode(c_text(path))
    return text if os.path.isabs(text) else os.path.join(os.getcwd(), text)
