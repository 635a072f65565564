"""OpenCV's ORB and BFMatcher, run by foveal: `from foveal.compat import cv2`.

Every other name is OpenCV's own. Without OpenCV, there are stand-ins for the few functions that a
script needs around ORB.
"""

from typing import Any

from . import _opencv
from ._matcher import BFMatcher, DescriptorMatcher_create
from ._opencv import DMatch, KeyPoint, error
from ._orb import ORB

ORB_create = ORB.create
BFMatcher_create = BFMatcher.create

__all__ = [
    "BFMatcher",
    "BFMatcher_create",
    "DMatch",
    "DescriptorMatcher_create",
    "KeyPoint",
    "ORB",
    "ORB_create",
    "error",
]
__all__ += [name for name in _opencv.names() if name not in __all__]


def __getattr__(name: str) -> Any:
    if name in ("__path__", "__wrapped__"):  # which would make this pass for OpenCV's package
        raise AttributeError(name)
    return globals().setdefault(name, _opencv.find(name))


def __dir__() -> list[str]:
    return __all__
