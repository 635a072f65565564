"""OpenCV where it is installed, and otherwise what stands in for it."""

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any

from .._errors import Error

real: Any
try:
    _source = real = importlib.import_module("cv2")
except ImportError as _cause:
    real, _absence = None, f"OpenCV cannot be imported ({_cause})"
    _source = importlib.import_module("._standins", __package__)

KeyPoint: Any = _source.KeyPoint
DMatch: Any = _source.DMatch
error: type[Exception] = _source.error


def lacking(what: str) -> str:
    return f"{what} is OpenCV's own, and {_absence}. Run: pip install opencv-python-headless"


def names() -> list[str]:
    return [name for name in dir(real) if name[0] != "_"] if real else _source.__all__


def find(name: str) -> Any:
    if real or name in _source.__all__:
        return getattr(_source, name)
    raise AttributeError(lacking(f"cv2.{name}"))


def on_host(value: Any) -> Any:
    return value.get() if real and isinstance(value, real.UMat) else value


@contextlib.contextmanager
def its_errors() -> Iterator[None]:
    """So that `except cv2.error` goes on working."""
    try:
        yield
    except Error as cause:
        if isinstance(cause, error):
            raise
        raise error(str(cause)) from cause
