"""Keypoints and matches on Pillow's images, with the sizes and colours of the command's drawing."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Colour = tuple[int, ...]

_MOST_ENLARGED_PIXELS = 1 << 24
_RIM, _OUTLIER = (0, 0, 0, 115), (255, 38, 26)
# More lines than these hide the pictures and one another. Every match still has its two dots.
_MOST_INLIER_LINES, _MOST_OUTLIER_LINES = 60, 15


class Pen:
    """Smooth strokes, many at a time: they are drawn enlarged, and scaled down together."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.fine = max(1, min(3, math.isqrt(_MOST_ENLARGED_PIXELS // math.prod(size))))
        self.layer = Image.new("RGBA", (size[0] * self.fine, size[1] * self.fine))
        self._draw = ImageDraw.Draw(self.layer)

    def _at(self, point: complex) -> tuple[float, float]:
        return (point.real + 0.5) * self.fine, (point.imag + 0.5) * self.fine

    def _box(self, centre: complex, radius: float) -> tuple[float, ...]:
        return *self._at(centre - radius * (1 + 1j)), *self._at(centre + radius * (1 + 1j))

    def line(self, start: complex, end: complex, colour: Colour, width: float = 1) -> None:
        self._draw.line([self._at(start), self._at(end)], colour, round(width * self.fine))

    def ring(self, centre: complex, radius: float, colour: Colour, width: float = 1) -> None:
        box = self._box(centre, radius + width / 2)
        self._draw.ellipse(box, None, colour, round(width * self.fine))

    def dot(self, centre: complex, radius: float, colour: Colour) -> None:
        self._draw.ellipse(self._box(centre, radius), colour)


@contextlib.contextmanager
def pen_on(picture: Image.Image) -> Iterator[Pen]:
    yield (pen := Pen(picture.size))
    layer = pen.layer.reduce(pen.fine)
    picture.paste(layer, None, layer)


def shade(place: float) -> Colour:
    """From yellow at 0 through green to blue at 1: never the outliers' red."""
    step = 2.6 * min(max(place, 0), 1)
    return tuple(round(255 * min(max(part, 0), 1)) for part in (1 - step, 3 - step, step - 1))


def _width_for(picture: Image.Image) -> float:
    return max(math.sqrt(picture.width * picture.height) / 700, 1)


def keypoints(picture: Image.Image, table: NDArray[np.float32]) -> None:
    width = _width_for(picture)
    with pen_on(picture) as pen:
        for x, y, _, angle, _, octave in table[::-1].tolist():
            centre, coarseness = complex(x, y), min(octave, 7) / 7
            radius = width * (3.5 + 5 * coarseness)
            for colour, thickness in (_RIM, 2.2 * width), (shade(coarseness), width):
                pen.ring(centre, radius, colour, thickness)
                pen.line(centre, centre + radius * 1j ** (angle / 90), colour, thickness)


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
    both, first, width = side_by_side(*pictures), pictures[0], max(map(_width_for, pictures))
    with pen_on(both) as pen:
        for is_inlier, most_lines in (False, _MOST_OUTLIER_LINES), (True, _MOST_INLIER_LINES):
            pairs = np.hstack(points)[inliers == is_inlier].tolist()
            for number, (x, y, to_x, to_y) in enumerate(pairs):
                ends = complex(x, y), complex(to_x + first.width, to_y)
                colour = shade(y / first.height) if is_inlier else _OUTLIER
                if number * most_lines % len(pairs) < most_lines:
                    pen.line(*ends, _RIM, 2.2 * width)
                    pen.line(*ends, colour, width)
                for end in ends:
                    pen.dot(end, 2.8 * width, _RIM)
                    pen.dot(end, 2 * width, colour)
    return both
