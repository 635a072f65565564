"""Smooth, translucent shapes on Pillow's images, whose own drawing has hard edges."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

_OPACITY = 153
_TURN = np.exp(2j * np.pi * np.arange(48) / 48)


def _fill(picture: Image.Image, outline: NDArray[Any], colour: Sequence[int]) -> None:
    """`outline` is x + iy, with pixel centres at integers."""
    left, top = (max(math.floor(axis.min()), 0) for axis in (outline.real, outline.imag))
    width = min(math.ceil(outline.real.max()) + 1, picture.width) - left
    height = min(math.ceil(outline.imag.max()) + 1, picture.height) - top
    if width <= 0 or height <= 0:
        return
    fine = max(1, min(4, 2048 // max(width, height)))
    points = (outline - complex(left - 0.5, top - 0.5)) * fine
    mask = Image.new("L", (width * fine, height * fine))
    ImageDraw.Draw(mask).polygon(points.view(np.float64).tolist(), _OPACITY)
    picture.paste(tuple(colour), (left, top), mask.reduce(fine))


def disc(picture: Image.Image, centre: complex, radius: float, colour: Sequence[int]) -> None:
    _fill(picture, centre + radius * _TURN, colour)


def limb(
    picture: Image.Image, start: complex, end: complex, half_width: float, colour: Sequence[int]
) -> None:
    """An ellipse from one point to another."""
    if half := (end - start) / 2:
        across = 1j * half / abs(half) * half_width
        _fill(picture, start + half + half * _TURN.real + across * _TURN.imag, colour)
