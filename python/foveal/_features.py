"""The results of ORB, on the host and on the GPU."""

import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi, _export
from ._arrays import DeviceArray, SupportsDLPack, array_at, borrow, to_host
from ._errors import ArgumentError
from ._images import ImageLike, View
from ._library import FilePath, Handle, lib
from ._results import Result, rounded

if TYPE_CHECKING:
    import PIL.Image

FLOAT32, INT32, UINT8 = np.dtype(np.float32), np.dtype(np.int32), np.dtype(np.uint8)
FIELDS = 6  # of an fv_feature, whose last is an int32


def as_c_keypoints(keypoints: NDArray[Any]) -> NDArray[np.float32]:
    table = np.array(keypoints, FLOAT32, order="C")
    table.view(INT32)[:, -1] = keypoints[:, -1]
    return table


class Features(Result):
    """The features of one image. It acts as the array `keypoints`.

    A slice, mask or list of indices gives those features. Any other index is that of `keypoints`.

    Attributes:
        keypoints: float32 of (n, 6): x, y, size, angle, response and octave, as in OpenCV.
        descriptors: uint8 of (n, 32); after `ORB.detect`, of (n, 0).
        norm: How to compare the descriptors: "hamming", or "hamming2" for a `wta_k` of 3 or 4.
    """

    _ARRAYS = "keypoints", "descriptors"
    keypoints: NDArray[np.float32]
    descriptors: NDArray[np.uint8]

    def __init__(self, view: View, image: ImageLike, format: str | None, norm: str) -> None:
        Result.__init__(self, view, image, format)
        self.norm = norm

    def _fill(self, table: NDArray[Any], descriptors: NDArray[Any]) -> "Features":
        """`table` is laid out as in C."""
        self.keypoints, self.descriptors = table.copy(), descriptors
        self.keypoints[:, -1] = table.view(INT32)[:, -1]
        return self

    def _take(self, found: Handle, described: bool = True) -> "Features":
        address = found._as_parameter_
        count, width = lib.fv_features_count(address), described * _abi.ORB_DESCRIPTOR_BYTES
        return self._fill(
            array_at(lib.fv_features_keypoints(address), (count, FIELDS), FLOAT32, found),
            array_at(lib.fv_features_descriptors(address), (count, width), UINT8, found),
        )

    @property
    def points(self) -> NDArray[np.float32]:
        """(n, 2): x and y. Pixel centres are at whole coordinates."""
        return self.keypoints[:, :2]

    @property
    def sizes(self) -> NDArray[np.float32]:
        """Each patch's side, in pixels."""
        return self.keypoints[:, 2]

    @property
    def angles(self) -> NDArray[np.float32]:
        """Degrees, clockwise on screen."""
        return self.keypoints[:, 3]

    @property
    def responses(self) -> NDArray[np.float32]:
        """Larger is a stronger corner."""
        return self.keypoints[:, 4]

    @property
    def octaves(self) -> NDArray[np.int32]:
        """Levels of the pyramid."""
        return self.keypoints[:, 5].astype(INT32)

    def to_host(self) -> "Features":
        """Itself, for code that may get `DeviceFeatures` too."""
        return self

    def _exported(self, name: str | None = None) -> _export.Side:
        descriptors = np.ascontiguousarray(self.descriptors)
        return _export.Side(as_c_keypoints(self.keypoints), descriptors, name)

    def export(self, format: str) -> str:
        """The text of a file for OpenCV's FileStorage ("yaml", "xml", "json"), or for "colmap"."""
        return _export.features_text(format, self._exported())

    def save(self, path: FilePath) -> None:
        """Writes .npz, FileStorage's .yml, .xml or .json, or COLMAP's .txt, whole or not at all."""
        _export.save(path, self.export, {name: getattr(self, name) for name in self._ARRAYS})

    def __repr__(self) -> str:
        return f"<foveal.Features: {len(self)} in {self.source or f'{self.width}x{self.height}'}>"

    def _json_fields(self) -> dict[str, Any]:
        values = self.keypoints[:, :-1].astype(np.float64)
        sizes = np.nan_to_num(np.abs(values), posinf=0)
        nine_digits = 8 - np.floor(np.log10(np.where(sizes > 0, sizes, 1)))
        rows = zip(rounded(values, nine_digits), self.octaves.tolist(), strict=True)
        return {
            "keypoints": [[*numbers, octave] for numbers, octave in rows],
            "descriptors": [row.tobytes().hex() for row in self.descriptors if row.size],
        }

    def _paint(self, picture: "PIL.Image.Image") -> None:
        from . import _marks

        _marks.keypoints(picture, self.keypoints)


class DeviceFeatures:
    """The finished features of one image, in GPU memory, where `match` reads them.

    Its attributes are those of `Features`, each a `DeviceArray`. It pickles as `to_host()`.
    """

    def __init__(
        self, blank: Features, table: NDArray[Any], descriptors: NDArray[Any], gpu: int
    ) -> None:
        self._blank, self._table, self.norm = blank, DeviceArray(table, gpu), blank.norm
        self.descriptors = DeviceArray(descriptors, gpu)
        self.points = DeviceArray(table[:, :2], gpu)
        self.sizes, self.angles, self.responses = (DeviceArray(table[:, i], gpu) for i in (2, 3, 4))
        self.octaves = DeviceArray(table.view(INT32)[:, -1], gpu)

    def __len__(self) -> int:
        return self._table.shape[0]

    def to_host(self) -> Features:
        """A copy, which can be drawn and saved."""
        features = object.__new__(Features)
        vars(features).update(vars(self._blank))
        return features._fill(np.asarray(self._table), np.asarray(self.descriptors))

    def _repr_png_(self) -> bytes:
        return self.to_host()._repr_png_()

    def __reduce__(self) -> tuple[Any, ...]:
        return copy.copy, (self.to_host(),)

    def __repr__(self) -> str:
        return f"<foveal.DeviceFeatures: {len(self)} on {self._table.device}>"


@dataclass(frozen=True, eq=False)
class FeatureBuffers:
    """The caller's own tensors, on ORB's device, for `ORB.enqueue` to fill and `match` to read.

    Attributes:
        keypoints: float32 of (capacity, 6). The last column holds each octave as an int32's bits.
        descriptors: uint8 of (capacity, 32), or None to detect only.
        count: int32 of (2,): how many were written, and 1 if there were more than fitted.
    """

    keypoints: NDArray[Any] | SupportsDLPack
    descriptors: NDArray[Any] | SupportsDLPack | None
    count: NDArray[Any] | SupportsDLPack


def given_keypoints(given: ArrayLike | DeviceFeatures, size: int) -> NDArray[np.float32]:
    """A caller's points, laid out as in C. `size` is for those that have none."""
    array = to_host(*borrow(given.to_host() if isinstance(given, DeviceFeatures) else given))
    if array.size and array.shape[1:] not in ((2,), (1, 2), (FIELDS,)):
        raise ArgumentError(
            f"The keypoints' shape is {array.shape}. Give (n, 6), as x, y, size, angle, response "
            "and octave, or (n, 2), as x and y."
        )
    if array.shape[1:] != (FIELDS,):
        points = array.reshape(-1, 2)
        array = np.hstack([points, np.tile([size, 0, 0, 0], (len(points), 1))])
    octaves = array[:, -1].astype(np.float64)
    if (wrong := np.flatnonzero((octaves != np.rint(octaves)) | (abs(octaves) >= 2**31))).size:
        raise ArgumentError(
            f"Keypoint {wrong[0]} has octave {octaves[wrong[0]]:g}. Give a level of the pyramid."
        )
    return as_c_keypoints(array)
