"""Smooth, translucent shapes on Pillow's images, whose own drawing has hard edges."""

import colorsys
import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Colour = tuple[int, ...]

_OPACITY = 153
_MOST_ENLARGED_PIXELS = 1 << 24
_RIGHT, _WRONG = (0, 230, 64), (255, 32, 32)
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


class Pen:
    """Opaque strokes, many at a time: they are drawn enlarged, and scaled down together."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.fine = max(1, min(3, math.isqrt(_MOST_ENLARGED_PIXELS // (size[0] * size[1]))))
        self.layer = Image.new("RGBA", (size[0] * self.fine, size[1] * self.fine))
        self.thickness = max(1.0, min(size) / 800)
        self._draw, self._width = ImageDraw.Draw(self.layer), round(self.thickness * self.fine)

    def _at(self, point: complex) -> tuple[float, float]:
        return (point.real + 0.5) * self.fine, (point.imag + 0.5) * self.fine

    def line(self, start: complex, end: complex, colour: Colour) -> None:
        self._draw.line([self._at(start), self._at(end)], colour, self._width)

    def ring(self, centre: complex, radius: float, colour: Colour, filled: bool = False) -> None:
        box = self._at(centre - radius * (1 + 1j)), self._at(centre + radius * (1 + 1j))
        self._draw.ellipse(box, colour if filled else None, colour, self._width)


@contextlib.contextmanager
def pen_on(picture: Image.Image) -> Iterator[Pen]:
    yield (pen := Pen(picture.size))
    layer = pen.layer.reduce(pen.fine)
    picture.paste(layer, None, layer)


def hue(turns: float) -> Colour:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(turns % 1, 1, 1))


def keypoints(picture: Image.Image, table: NDArray[np.float32]) -> None:
    """A dot and a ring for each, coloured by its octave."""
    with pen_on(picture) as pen:
        for x, y, size, _, _, octave in table.tolist():
            colour = hue(1 / 3 + octave / 10)
            pen.ring(complex(x, y), 1.2 * pen.thickness, colour, filled=True)
            if 0 < size < 4 * max(picture.size):
                pen.ring(complex(x, y), size / 6, colour)


def side_by_side(first: Image.Image, second: Image.Image) -> Image.Image:
    both = Image.new("RGB", (first.width + second.width, max(first.height, second.height)))
    both.paste(first)
    both.paste(second, (first.width, 0))
    return both


def matches(
    pictures: tuple[Image.Image, Image.Image],
    points: tuple[NDArray[np.float32], NDArray[np.float32]],
    inliers: NDArray[np.bool_],
) -> Image.Image:
    both = side_by_side(*pictures)
    with pen_on(both) as pen:
        for start, end, is_right in zip(*points, inliers, strict=True):
            ends = complex(*start), complex(*end) + pictures[0].width
            colour = _RIGHT if is_right else _WRONG
            pen.line(*ends, colour)
            for point in ends:
                pen.ring(point, 2.5 * pen.thickness, colour, filled=True)
    return both
