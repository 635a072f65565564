"""The result of a pose model."""

import ctypes
import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import array_at
from ._images import ImageLike, View
from ._library import Handle, lib
from ._results import Result, rounded

if TYPE_CHECKING:
    import PIL.Image

_FLOAT32 = np.dtype(np.float32)
_FARTHEST_DRAWN = 1 << 17


@dataclass(frozen=True)
class Skeleton:
    """An order of parts.

    Attributes:
        name: "body25", "coco17", "coco18", "mpi15" or "blazepose33".
        parts: Their names. Left and right are the person's own.
        limbs: Pairs of indices into `parts`.
        colours: R, G and B of each part.
    """

    name: str
    parts: tuple[str, ...]
    limbs: tuple[tuple[int, ...], ...]
    colours: tuple[tuple[int, ...], ...]


@functools.cache
def describe_skeleton(code: int) -> Skeleton:
    info = lib.fv_skeleton_describe(code).contents
    return Skeleton(
        info.name.decode(),
        tuple(name.decode() for name in info.part_names[: info.part_count]),
        tuple(tuple(info.limbs[2 * i : 2 * i + 2]) for i in range(info.limb_count)),
        tuple(tuple(info.colours[3 * i : 3 * i + 3]) for i in range(info.part_count)),
    )


class People(Result):
    """The people in one image. It acts as the array `keypoints`.

    A slice, mask or list of indices gives those people, which can be drawn in their turn. Any other
    index is that of `keypoints`.

    Attributes:
        keypoints: float32 of (people, parts, 3): x, y and score. A missing part is all zeros.
        scores: float32 of (people,).
        skeleton: The order of the parts.
        maps: With `keep_maps`, float32 of (channels, height, width); otherwise empty.
    """

    _ARRAYS = "keypoints", "scores"
    keypoints: NDArray[np.float32]
    scores: NDArray[np.float32]
    skeleton: Skeleton
    maps: NDArray[np.float32] = np.empty((0, 0, 0), _FLOAT32)

    def __init__(self, found: Handle, view: View, image: ImageLike, format: str | None) -> None:
        Result.__init__(self, view, image, format)
        address = found._as_parameter_
        count = lib.fv_people_count(address)
        self.skeleton = describe_skeleton(lib.fv_people_skeleton(address))
        shape = count, len(self.skeleton.parts), 3
        self.keypoints = array_at(lib.fv_people_keypoints(address, 0), shape, _FLOAT32, found)
        self.scores = np.array([lib.fv_people_score(address, i) for i in range(count)], _FLOAT32)
        if maps := lib.fv_people_maps(address, None):
            dims = (ctypes.c_int32 * 3)()
            lib.fv_people_maps(address, dims)
            self.maps = array_at(maps, tuple(dims), _FLOAT32, found)

    def __repr__(self) -> str:
        where = self.source or f"{self.width}x{self.height}"
        return f"<foveal.People: {len(self)} in {where}, as {self.skeleton.name}>"

    def _json_fields(self) -> dict[str, Any]:
        people = [
            {
                "score": rounded(score, 6),
                "keypoints": [
                    [*place, sureness]
                    for place, sureness in zip(
                        rounded(parts[:, :2], 3), rounded(parts[:, 2], 6), strict=True
                    )
                ],
            }
            for score, parts in zip(self.scores, self.keypoints, strict=True)
        ]
        return {"skeleton": self.skeleton.name, "people": people}

    def _paint(self, picture: "PIL.Image.Image") -> None:
        """With the sizes and thresholds of the command's drawing."""
        from . import _drawing

        skeleton, side = self.skeleton, min(picture.size)
        least_score = 0.5 if skeleton.name == "blazepose33" else 0.05
        for parts in self.keypoints:
            sure = (parts[:, 2] > least_score) & (np.abs(parts[:, :2]) < _FARTHEST_DRAWN).all(1)
            if not sure.any():
                continue
            size = min(max(1.25 * float(np.ptp(parts[sure, :2], axis=0).sum()), 0.33 * side), side)
            points = [complex(x, y) for x, y, _ in parts.tolist()]
            for a, b in skeleton.limbs:
                if sure[a] and sure[b]:
                    half_width = max(size / 120, 0.75)
                    _drawing.limb(picture, points[a], points[b], half_width, skeleton.colours[b])
            for part in np.flatnonzero(sure):
                _drawing.disc(picture, points[part], max(size / 100, 1), skeleton.colours[part])
