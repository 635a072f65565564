"""Follows points from one frame to the next."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._context import Context, context_of
from ._geometry import points_of
from ._images import ImageLike, View
from ._library import call, lib, options


@dataclass(frozen=True, eq=False)
class Flow:
    """Where points went.

    Attributes:
        points: (n, 2), in the next image.
        found: False where a point's window left the image or has too little texture.
        errors: The mean absolute difference of grey between each point's two windows.
    """

    points: NDArray[np.float32]
    found: NDArray[np.bool_]
    errors: NDArray[np.float32]


def track_points(
    previous: ImageLike,
    next: ImageLike,
    points: ArrayLike,
    *,
    guess: ArrayLike | None = None,
    window: int = 21,
    max_level: int = 3,
    iterations: int = 30,
    epsilon: float = 0.01,
    min_eigenvalue: float = 1e-4,
    format: str | None = None,
    device: str | Context = "cpu",
) -> Flow:
    """Follows `points`, of (n, 2), by pyramidal Lucas-Kanade on the CPU, as OpenCV does.

    Args:
        guess: Where to start looking in the next image.
        window: Its side. Larger is steadier and slower.
        max_level: Halvings of the image. Each doubles the reach.
        iterations: At most, on each level.
        epsilon: Stop at a step shorter than this many pixels.
        min_eigenvalue: Lose points with less texture, in OpenCV's units.
        format: Of both images, as for `Frame`.
        device: A name or a `Context`, as for `ORB`. Its CPU threads do the work.
    """
    chosen = options(
        _abi.fv_flow_options,
        window=window,
        max_level=max_level,
        iterations=iterations,
        epsilon=epsilon,
        min_eigenvalue=min_eigenvalue,
        use_guess=int(guess is not None),
    )
    before, after = View(previous, format), View(next, format)
    start = points_of("points", points)
    end = start if guess is None else points_of("guess", guess, len(start))
    flow = Flow(end, np.zeros(len(start), np.bool_), np.zeros(len(start), np.float32))
    given = before.image, after.image, start.ctypes.data, len(start), chosen
    results = end.ctypes.data, flow.found.ctypes.data, flow.errors.ctypes.data
    call(lib.fv_flow_track, context_of(device)._handle(), *given, *results)
    return flow
