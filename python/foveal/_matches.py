"""The result of matching."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _export
from ._errors import ArgumentError
from ._features import DeviceFeatures, Features
from ._images import ImageLike
from ._library import FilePath
from ._results import Rows, json_line

if TYPE_CHECKING:
    import PIL.Image

_Side = Features | DeviceFeatures | None


def _from_common_folder(paths: list[str | None]) -> list[str | None]:
    whole = [os.path.abspath(path) for path in paths if path]
    if len(whole) < len(paths):
        return paths
    folder = os.path.commonpath([os.path.dirname(path) for path in whole])
    return [os.path.relpath(path, folder) for path in whole]


class Matches(Rows):
    """Pairs of descriptors. It acts as the array `pairs`.

    A slice, mask or list of indices gives those matches. Any other index is that of `pairs`.
    Positions, drawing and saving need both sets to have been features, not bare descriptors.

    Attributes:
        pairs: int32 of (n, 3): a row of the query set, a row of the train set, and their distance.
    """

    _ARRAYS = ("pairs",)

    def __init__(self, pairs: NDArray[np.int32], query: _Side, train: _Side) -> None:
        self.pairs, self._sides = pairs, (query, train)

    @property
    def query(self) -> NDArray[np.int32]:
        """Rows of the query set."""
        return self.pairs[:, 0]

    @property
    def train(self) -> NDArray[np.int32]:
        """Rows of the train set."""
        return self.pairs[:, 1]

    @property
    def distances(self) -> NDArray[np.int32]:
        """In bits."""
        return self.pairs[:, 2]

    def _features(self) -> tuple[Features, Features]:
        query, train = self._sides
        if query is None or train is None:
            raise ArgumentError(
                "These matches are of bare descriptors, so their keypoints are unknown. Match the "
                "features themselves, or use .pairs."
            )
        self._sides = sides = query.to_host(), train.to_host()
        return sides

    @property
    def points(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each match's x and y in the two images, for `fit_homography(*matches.points)`."""
        query, train = self._features()
        return query.points[self.query], train.points[self.train]

    def best(self, count: int | None = None) -> "Matches":
        """The `count` nearest, or all, nearest first."""
        return self[np.argsort(self.distances, kind="stable")[:count]]

    def draw(
        self,
        first: ImageLike | None = None,
        second: ImageLike | None = None,
        *,
        inliers: ArrayLike | None = None,
        format: str | None = None,
    ) -> "PIL.Image.Image":
        """A new RGB picture of the two images side by side, with dots and up to 75 lines.

        Args:
            first, second: What to draw on, as for `Features.draw`.
            inliers: Whether each match is right. Those that are not are red.
            format: As for `Frame`.
        """
        from . import _marks

        right = np.ones(len(self), bool) if inliers is None else np.ravel(inliers).astype(bool)
        if len(right) != len(self):
            raise ArgumentError(
                f"inliers has {len(right)} values. Give one for each of {len(self)}."
            )
        query, train = self._features()
        pictures = query._canvas(first, format), train._canvas(second, format)
        return _marks.matches(pictures, self.points, right)

    def _picture_to_show(self) -> "PIL.Image.Image":
        query, train = self._features()
        return self.draw(query._image_to_show(), train._image_to_show())

    def _repr_png_(self) -> bytes | None:  # type: ignore[override]
        return None if any(side is None for side in self._sides) else super()._repr_png_()

    def to_json(self) -> str:
        """The line that `foveal match --json` writes, without a fitted model."""
        fields: dict[str, Any] = {}
        if all(side is not None for side in self._sides):
            fields["images"] = [
                {key: side._origin()[key] for key in ("source", "width", "height")}
                | side._json_fields()
                for side in self._features()
            ]
        return json_line({**fields, "matches": self.pairs.tolist()})

    def export(self, format: str, *, names: tuple[str, str] | None = None) -> str:
        """The text of a file for OpenCV's FileStorage ("yaml", "xml", "json"), or for "colmap".

        Join the texts of several pairs to make COLMAP's list of matches.

        Args:
            names: The images' paths inside COLMAP's image folder. By default the folder that
                holds both files is taken for that.
        """
        both = self._features()
        known = names or _from_common_folder([side.source for side in both])
        if str(format).lower() == "colmap" and not all(known):
            raise ArgumentError("COLMAP needs the images' names. Give names=('a.jpg', 'b.jpg').")
        sides = [side._exported(name) for side, name in zip(both, known, strict=True)]
        return _export.matches_text(format, sides, self.pairs)

    def save(self, path: FilePath, *, names: tuple[str, str] | None = None) -> None:
        """Writes .npz, FileStorage's .yml, .xml or .json, or COLMAP's .txt, whole or not at all.

        All but the last hold both images' features too.
        """
        arrays = {
            f"{name}{number}": getattr(side, name)
            for number, side in enumerate(self._features(), 1)
            for name in side._ARRAYS
        }
        _export.save(
            path, lambda kind: self.export(kind, names=names), {**arrays, "matches": self.pairs}
        )

    def __repr__(self) -> str:
        return f"<foveal.Matches: {len(self)}>"
