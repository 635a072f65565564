"""What matched points say of two views."""

import ctypes
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._errors import ArgumentError
from ._library import call, lib, options


@dataclass(frozen=True, eq=False)
class Homography:
    """A map between two views of a plane. It is false, and all zeros, if none was found.

    Attributes:
        matrix: 3x3, from the first image to the second.
        inliers: Whether each pair of points fits it.
    """

    matrix: NDArray[np.float64]
    inliers: NDArray[np.bool_] = field(repr=False)

    def __bool__(self) -> bool:
        return bool(self.inliers.any())


@dataclass(frozen=True, eq=False)
class Motion:
    """How a camera moved. It is false, and all zeros, if no motion was found.

    Attributes:
        essential: The 3x3 essential matrix.
        rotation: X in the first camera's frame is rotation @ X + translation in the second's.
        translation: Of length 1, as two views do not show scale.
        inliers: Whether each pair of points fits it.
    """

    essential: NDArray[np.float64]
    rotation: NDArray[np.float64]
    translation: NDArray[np.float64]
    inliers: NDArray[np.bool_] = field(repr=False)

    def __bool__(self) -> bool:
        return bool(self.inliers.any())


def points_of(name: str, given: ArrayLike, count: int | None = None) -> NDArray[np.float32]:
    points = np.array(given, np.float32, order="C")
    if points.size and points.shape[1:] not in ((2,), (1, 2)):
        raise ArgumentError(f"{name} has the shape {points.shape}. Give (n, 2), as x and y.")
    if count not in (None, points.size // 2):
        raise ArgumentError(f"{name} has {points.size // 2} points. Give one for each of {count}.")
    return points.reshape(-1, 2)


def _fit(
    function: Any, first: ArrayLike, second: ArrayLike, *arguments: object
) -> NDArray[np.bool_]:
    start = points_of("first", first)
    end = points_of("second", second, len(start))
    inliers = np.zeros(len(start), np.bool_)
    pairs = start.ctypes.data, end.ctypes.data, len(start)
    call(function, *pairs, *arguments, inliers.ctypes.data, ctypes.c_size_t())
    return inliers


def fit_homography(
    first: ArrayLike,
    second: ArrayLike,
    *,
    threshold: float = 3.0,
    confidence: float = 0.999,
    max_iterations: int = 10_000,
    seed: int = 0,
) -> Homography:
    """Fits a homography to pairs of points, each (n, 2), of which many may be wrong.

    Args:
        threshold: An inlier's largest distance, in pixels of the second image.
        confidence: The search stops once it is this sure to have seen the best model.
    """
    chosen = options(
        _abi.fv_fit_options,
        threshold=threshold,
        confidence=confidence,
        max_iterations=max_iterations,
        seed=seed,
    )
    matrix = np.zeros((3, 3))
    return Homography(
        matrix, _fit(lib.fv_fit_homography, first, second, chosen, matrix.ctypes.data)
    )


def _pinhole(camera: ArrayLike) -> _abi.fv_pinhole:
    k = np.asarray(camera, np.float64)
    if k.shape != (3, 3) or k[0, 1] or k[1, 0] or k[2].tolist() != [0, 0, 1]:
        raise ArgumentError(
            f"The camera is {k.tolist()}. Give [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]."
        )
    return _abi.fv_pinhole(k[0, 0], k[1, 1], k[0, 2], k[1, 2])


def fit_motion(
    first: ArrayLike,
    second: ArrayLike,
    camera: ArrayLike,
    second_camera: ArrayLike | None = None,
    *,
    threshold: float = 1.0,
    confidence: float = 0.999,
    max_iterations: int = 10_000,
    seed: int = 0,
) -> Motion:
    """Fits an essential matrix to pairs of undistorted points, of which many may be wrong.

    Args:
        camera: The 3x3 intrinsic matrix, of both views unless `second_camera` is given.
        threshold: An inlier's largest Sampson distance, in pixels.
        confidence: The search stops once it is this sure to have seen the best model.
    """
    chosen = options(
        _abi.fv_fit_options,
        threshold=threshold,
        confidence=confidence,
        max_iterations=max_iterations,
        seed=seed,
    )
    second_camera = camera if second_camera is None else second_camera
    cameras = (_abi.fv_pinhole * 2)(_pinhole(camera), _pinhole(second_camera))
    motion = _abi.fv_motion()
    inliers = _fit(lib.fv_fit_motion, first, second, cameras, chosen, motion)
    essential, rotation = np.array([motion.essential, motion.rotation]).reshape(2, 3, 3)
    return Motion(essential, rotation, np.array(motion.translation), inliers)
