"""cv2.ORB."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _abi, _orb
from .._context import Context
from .._features import Features
from ._opencv import KeyPoint, its_errors, on_host

_NORM_HAMMING, _NORM_HAMMING2, _CV_8U = 6, 7, 0
_Found = tuple[tuple[Any, ...], NDArray[np.uint8] | None]


def _is_empty(image: Any) -> bool:
    return image is None or 0 in getattr(image, "shape", ())


def _format(image: Any) -> str | None:
    """Colour arrays are in OpenCV's order."""
    return {(3,): "bgr", (4,): "bgra"}.get(tuple(getattr(image, "shape", ()))[2:])


def _keypoints(features: Features) -> tuple[Any, ...]:
    columns = features.keypoints[:, :-1].T.tolist()
    return tuple(map(KeyPoint, *columns, features.octaves.tolist()))


def _accessors(name: str) -> tuple[Callable[["ORB"], Any], Callable[["ORB", Any], None]]:
    def get(self: "ORB") -> Any:
        value = self._options[name]
        return float(np.float32(value)) if name == "scale_factor" else value

    def put(self: "ORB", value: Any) -> None:
        self._options, self._detector = {**self._options, name: value}, None

    return get, put


class ORB:
    """The same keypoints and descriptors as cv2.ORB. Within an octave they come by y, then x.

    `device` is foveal's addition. It is the CPU by default, as OpenCV's scripts may fork.
    """

    def __init__(
        self,
        nfeatures: int = 500,
        scaleFactor: float = 1.2,
        nlevels: int = 8,
        edgeThreshold: int = 31,
        firstLevel: int = 0,
        WTA_K: int = 2,
        scoreType: int = 0,
        patchSize: int = 31,
        fastThreshold: int = 20,
        *,
        device: str | Context = "cpu",
    ) -> None:
        self._detector: _orb.ORB | None = None
        self._options: dict[str, Any] = {
            "features": nfeatures,
            "scale_factor": scaleFactor,
            "levels": nlevels,
            "edge_threshold": edgeThreshold,
            "first_level": firstLevel,
            "wta_k": WTA_K,
            "score": scoreType,
            "patch_size": patchSize,
            "fast_threshold": fastThreshold,
            "device": device,
        }

    @classmethod
    def create(cls, *arguments: Any, **options: Any) -> "ORB":
        return cls(*arguments, **options)

    getMaxFeatures, setMaxFeatures = _accessors("features")
    getScaleFactor, setScaleFactor = _accessors("scale_factor")
    getNLevels, setNLevels = _accessors("levels")
    getEdgeThreshold, setEdgeThreshold = _accessors("edge_threshold")
    getFirstLevel, setFirstLevel = _accessors("first_level")
    getWTA_K, setWTA_K = _accessors("wta_k")
    getScoreType, setScoreType = _accessors("score")
    getPatchSize, setPatchSize = _accessors("patch_size")
    getFastThreshold, setFastThreshold = _accessors("fast_threshold")

    def descriptorSize(self) -> int:
        return _abi.ORB_DESCRIPTOR_BYTES

    def descriptorType(self) -> int:
        return _CV_8U

    def defaultNorm(self) -> int:
        return _NORM_HAMMING if self._options["wta_k"] == 2 else _NORM_HAMMING2

    def getDefaultName(self) -> str:
        return "Feature2D.ORB"

    def _made(self) -> _orb.ORB:
        if (detector := self._detector) is None:
            score = "fast" if self._options["score"] else "harris"
            detector = self._detector = _orb.ORB(**{**self._options, "score": score})
        return detector

    def _search(self, image: Any, mask: Any, describe: bool) -> _Found:
        image, mask = on_host(image), on_host(mask)
        if _is_empty(image):
            return (), None
        with its_errors():
            find = self._made() if describe else self._made().detect
            features = find(image, None if _is_empty(mask) else mask, format=_format(image))
        return _keypoints(features), features.descriptors if len(features) else None

    def detectAndCompute(
        self, image: Any, mask: Any, descriptors: Any = None, useProvidedKeypoints: bool = False
    ) -> _Found:
        """As in OpenCV, this call has no way to provide keypoints: use `compute`."""
        return ((), None) if useProvidedKeypoints else self._search(image, mask, True)

    def detect(self, image: Any, mask: Any = None) -> tuple[Any, ...]:
        if isinstance(image, list | tuple):
            masks = mask or [None] * len(image)
            return tuple(self.detect(*pair) for pair in zip(image, masks, strict=True))
        return self._search(image, mask, False)[0]

    def compute(
        self, image: Any, keypoints: Sequence[Any] | None, descriptors: Any = None
    ) -> tuple[tuple[Any, ...], Any]:
        given = () if keypoints is None else tuple(keypoints)
        if isinstance(image, list | tuple):
            each = [self.compute(*pair) for pair in zip(image, given, strict=True)]
            return tuple(kept for kept, _ in each), tuple(rows for _, rows in each)
        if _is_empty(image := on_host(image)):
            return given, None
        # Size and response only pass through, so they can say which points were kept.
        table = [(*k.pt, i >> 16, k.angle, i & 0xFFFF, k.octave) for i, k in enumerate(given)]
        with its_errors():
            found = self._made().describe(image, np.array(table), format=_format(image))
        indices = found.sizes.astype(int) << 16 | found.responses.astype(int)
        kept = tuple(
            KeyPoint(*k.pt, k.size, k.angle, k.response, k.octave, k.class_id)
            for k in map(given.__getitem__, indices.tolist())
        )
        return kept, found.descriptors if kept else None
