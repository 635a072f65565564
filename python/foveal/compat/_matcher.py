"""cv2.BFMatcher."""

import itertools
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _abi
from .._context import Context
from .._match import match
from ._opencv import DMatch, error, find, its_errors, lacking, on_host, real

_NORM_L2, _NORM_HAMMING, _NORM_HAMMING2 = 4, 6, 7
_NORMS = {_NORM_HAMMING: "hamming", _NORM_HAMMING2: "hamming2"}
_NORMS_BY_MATCHER = {
    **dict.fromkeys([4, 5, "BruteForce-Hamming", "BruteForce-HammingLUT"], _NORM_HAMMING),
    "BruteForce-Hamming(2)": _NORM_HAMMING2,
}
_NO_ROWS = np.empty((0, _abi.ORB_DESCRIPTOR_BYTES), np.uint8)
_ABSENT: Any = object()
_Lists = tuple[tuple[Any, ...], ...]


def _rows(descriptors: Any) -> NDArray[Any]:
    """ORB gives None for an image with no features."""
    rows = _NO_ROWS if descriptors is None else np.asarray(on_host(descriptors))
    return rows if rows.size else _NO_ROWS


def _joined(masks: Sequence[Any], queries: int, trains: list[NDArray[Any]]) -> NDArray[Any] | None:
    """One mask for all images, where one that is absent allows every pair."""
    given = [None if mask is None else np.asarray(on_host(mask)) for mask in masks]
    if not any(mask is not None and mask.size for mask in given):
        return None
    wanted = [(queries, len(train)) for train in trains]
    filled = [
        np.ones(shape, bool) if mask is None or not mask.size else mask
        for mask, shape in zip(given, wanted, strict=False)
    ]
    if len(given) != len(wanted) or [mask.shape for mask in filled] != wanted:
        raise error(f"The masks do not fit the descriptors. Give one of each shape in {wanted}.")
    return filled[0] if len(filled) == 1 else np.hstack(filled)


class BFMatcher:
    """The same matches as cv2.BFMatcher, to which it hands other norms and other descriptors.

    `device` is foveal's addition. It is the CPU by default, as OpenCV's scripts may fork.
    """

    def __init__(
        self, normType: int = _NORM_L2, crossCheck: bool = False, *, device: str | Context = "cpu"
    ) -> None:
        self._norm, self._cross_check, self._device = normType, bool(crossCheck), device
        self._collection: list[NDArray[Any]] = []

    @classmethod
    def create(cls, *arguments: Any, **options: Any) -> "BFMatcher":
        return cls(*arguments, **options)

    def add(self, descriptors: Sequence[Any]) -> None:
        is_one = isinstance(descriptors, np.ndarray) and descriptors.ndim == 2
        self._collection += map(_rows, [descriptors] if is_one else descriptors)

    def train(self) -> None:
        """A search of every row needs no index."""

    def clear(self) -> None:
        self._collection = []

    def empty(self) -> bool:
        return not self._collection

    def getTrainDescriptors(self) -> tuple[NDArray[Any], ...]:
        return tuple(self._collection)

    def isMaskSupported(self) -> bool:
        return True

    def clone(self, emptyTrainData: bool = False) -> "BFMatcher":
        twin = BFMatcher(self._norm, self._cross_check, device=self._device)
        twin.add([] if emptyTrainData else [rows.copy() for rows in self._collection])
        return twin

    def _by_opencv(
        self, query: Any, trains: list[NDArray[Any]], masks: Any, k: int | None, radius: float
    ) -> _Lists:
        if not real:
            what = "Matching other than of 32 bytes by NORM_HAMMING or NORM_HAMMING2"
            raise error(lacking(what))
        peer = real.BFMatcher(self._norm, self._cross_check)
        peer.add(trains)
        masks = masks if any(mask is not None for mask in masks) else None
        if k is None:
            return tuple(peer.radiusMatch(query, maxDistance=radius, masks=masks))
        return tuple(peer.knnMatch(query, k=k, masks=masks))

    def _search(self, query: Any, train: Any, mask: Any, k: int | None, radius: float) -> _Lists:
        """A tuple of matches for each query. With no `train`, `mask` has one for each image."""
        query = _rows(query)
        trains = self._collection if train is _ABSENT else [_rows(train)]
        masks = [mask] if train is not _ABSENT else [] if mask is None else list(mask)
        if not len(query) or not trains:
            return ()
        if k is not None and k < 1:
            raise error(f"k is {k}. Give 1 or more.")
        if self._norm not in _NORMS or any(
            (rows.dtype, rows.shape[1:]) != (np.uint8, _NO_ROWS.shape[1:])
            for rows in [query, *trains]
        ):
            return self._by_opencv(query, trains, masks, k, radius)
        starts = np.cumsum([0, *map(len, trains)])
        with its_errors():
            found = match(
                query,
                trains[0] if len(trains) == 1 else np.concatenate(trains),
                _joined(masks, len(query), trains),
                k=k and min(k, max(int(starts[-1]), 1)),
                max_distance=int(min(radius, 256) // 1),
                cross_check=self._cross_check and k is not None,
                norm=_NORMS[self._norm],
                device=self._device,
            )
        images = np.searchsorted(starts, found.train, side="right") - 1
        columns = found.query, found.train - starts[images], images, found.distances.astype(float)
        flat = tuple(map(DMatch, *(column.tolist() for column in columns)))
        ends = np.searchsorted(found.query, np.arange(len(query) + 1)).tolist()
        return tuple(flat[start:end] for start, end in itertools.pairwise(ends))

    def match(
        self,
        queryDescriptors: Any,
        trainDescriptors: Any = _ABSENT,
        mask: Any = None,
        *,
        masks: Any = None,
    ) -> tuple[Any, ...]:
        if isinstance(trainDescriptors, list | tuple):  # match(query, masks)
            trainDescriptors, masks = _ABSENT, trainDescriptors
        elif trainDescriptors is None and self._collection:
            trainDescriptors = _ABSENT
        mask = masks if trainDescriptors is _ABSENT else mask
        return tuple(
            itertools.chain(*self._search(queryDescriptors, trainDescriptors, mask, 1, 256))
        )

    def knnMatch(self, queryDescriptors: Any, *arguments: Any, **named: Any) -> _Lists:
        """(query, train, k, mask, compactResult), or for what was added (query, k, masks, ...)."""
        train, k, mask, compact = _bind("k", arguments, named)
        lists = self._search(queryDescriptors, train, mask, k, 256)
        return tuple(filter(None, lists)) if compact else lists

    def radiusMatch(self, queryDescriptors: Any, *arguments: Any, **named: Any) -> _Lists:
        """As knnMatch, with maxDistance for k. Equally near rows come in their own order."""
        train, radius, mask, compact = _bind("maxDistance", arguments, named)
        lists = self._search(queryDescriptors, train, mask, None, radius)
        return tuple(filter(None, lists)) if compact else lists


def _bind(bound: str, arguments: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
    """Tells OpenCV's two overloads apart, and gives train, the bound, mask and compactResult."""
    has_train = (
        not isinstance(arguments[0], numbers.Real) if arguments else "trainDescriptors" in named
    )
    names = ["trainDescriptors", bound, "mask"] if has_train else [bound, "masks"]
    names.append("compactResult")
    given = dict(zip(names, arguments, strict=False)) | named
    if len(given) != len(arguments) + len(named) or not {bound} <= given.keys() <= set(names):
        raise TypeError(f"Give queryDescriptors, {', '.join(names)}; the last two are optional.")
    return given.get("trainDescriptors", _ABSENT), *map(given.get, names[-3:])


def DescriptorMatcher_create(matcherType: int | str) -> Any:
    if matcherType in _NORMS_BY_MATCHER:
        return BFMatcher(_NORMS_BY_MATCHER[matcherType])
    return find("DescriptorMatcher_create")(matcherType)
