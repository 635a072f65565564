"""Calibrated cameras, and the files that hold them."""

import ctypes
import functools
import os
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import FormatError, UnsupportedError, file_error
from ._library import FilePath

_VERSION = 1
_BY_VERSION = functools.cmp_to_key(ctypes.PyDLL(None).strverscmp)
_SHAPES = {"Intrinsics": (3, 3), "CameraMatrix": (3, 4), "Distortion": (-1,)}


@dataclass(frozen=True, eq=False)
class Camera:
    """One view of a `Rig`, in OpenCV's terms.

    Attributes:
        intrinsics: The 3x3 camera matrix.
        extrinsics: The 3x4 [R|t] from the world to the camera, in metres.
        distortion: Up to 8 of k1, k2, p1, p2, k3, k4, k5 and k6.
        size: The width and height at which it was calibrated, if that is known.
        name: That of its file, without ".xml".
    """

    intrinsics: ArrayLike
    extrinsics: ArrayLike
    distortion: ArrayLike = ()
    size: tuple[int, int] | None = None
    name: str = ""


def _matrix(root: ElementTree.Element, name: str) -> NDArray[np.float64]:
    words = root.findtext(f"{name}/data", "").split()
    if not words:
        raise ValueError(f"it has no {name}")
    return np.array(words, np.float64).reshape(_SHAPES[name])


def _read_camera(path: str) -> Camera:
    try:
        root = ElementTree.parse(path).getroot()
        if float(root.findtext("FovealVersion", "0")) > _VERSION:
            raise UnsupportedError(
                f"{path}: a later release of foveal wrote it. Upgrade, or calibrate again."
            )
        width, height = (int(root.findtext(f"Image{side}", "0")) for side in ("Width", "Height"))
        intrinsics, extrinsics, distortion = (_matrix(root, name) for name in _SHAPES)
    except OSError as cause:
        raise file_error(path, cause) from None
    except (ElementTree.ParseError, ValueError, LookupError) as cause:
        raise FormatError(
            f"{path} is not a camera file: {cause}. `foveal calibrate` makes them."
        ) from None
    name = os.path.basename(path)[: -len(".xml")]
    return Camera(intrinsics, extrinsics, distortion, (width, height) if width else None, name)


def read_cameras(folder: FilePath) -> list[Camera]:
    """In the order that the command takes them in: cam2 before cam10."""
    try:
        names = sorted(os.listdir(folder), key=lambda name: _BY_VERSION(os.fsencode(name)))
    except OSError as cause:
        raise file_error(str(folder), cause) from None
    names = [name for name in names if name.lower().endswith(".xml") and name[0] != "."]
    if not names:
        raise FormatError(
            f"{folder} has no camera files (NAME.xml). `foveal calibrate` makes them."
        )
    return [_read_camera(os.path.join(folder, name)) for name in names]
