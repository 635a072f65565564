"""One frame and what was found in it."""

import os
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._errors import ArgumentError
from ..._images import View
from ._wire import Arrays

NO_ID = 2**64 - 1

_Array: TypeAlias = NDArray[Any] | None


@dataclass
class Rectangle:
    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    height: float = 0.0

    def __repr__(self) -> str:
        return f"[{self.x:f}, {self.y:f}, {self.width:f}, {self.height:f}]"


@dataclass
class Point:
    x: int = 0
    y: int = 0

    def __repr__(self) -> str:
        return f"[{self.x}, {self.y}]"


class _GivenId(int):
    """Not the script's own, so a Datum that comes again gets the next, and files of its own."""


def _both_hands() -> list[_Array]:
    return [None, None]


@dataclass(eq=False, repr=False, slots=True)
class Datum:
    """Set `cvInputData`, and read the results once it has been popped. They are new arrays for each
    frame, and None when empty. docs/openpose.md lists them."""

    cvInputData: _Array = None
    name: str = ""
    id: int = NO_ID
    faceRectangles: list[Rectangle] = field(default_factory=list)
    handRectangles: list[list[Rectangle]] = field(default_factory=list)
    poseNetOutput: _Array = None

    cvOutputData: _Array = None
    poseKeypoints: _Array = None
    poseScores: _Array = None
    poseIds: _Array = None
    poseHeatMaps: _Array = None
    poseCandidates: list[list[list[float]]] = field(default_factory=list)
    faceKeypoints: _Array = None
    faceHeatMaps: _Array = None
    handKeypoints: list[_Array] = field(default_factory=_both_hands)
    handHeatMaps: list[_Array] = field(default_factory=_both_hands)

    frameNumber: int = 0
    inputNetData: list[NDArray[Any]] = field(default_factory=list)
    netInputSizes: list[Point] = field(default_factory=list)
    scaleInputToNetInputs: list[float] = field(default_factory=list)
    scaleInputToOutput: float = 1.0
    netOutputSize: Point = field(default_factory=Point)
    scaleNetToOutput: float = 1.0
    elementRendered: tuple[int, str] = (0, "")

    # For the views of a rig.
    subId: int = 0
    subIdMax: int = 0
    cvOutputData3D: _Array = None
    poseKeypoints3D: _Array = None
    faceKeypoints3D: _Array = None
    handKeypoints3D: list[_Array] = field(default_factory=_both_hands)
    cameraMatrix: _Array = None
    cameraExtrinsics: _Array = None
    cameraIntrinsics: _Array = None

    @property
    def outputData(self) -> _Array:
        """`cvOutputData` as float32."""
        return None if self.cvOutputData is None else self.cvOutputData.astype(np.float32)


RESULTS = [
    each.name
    for each in fields(Datum)
    if each.name not in ("cvInputData", "name", "id", "poseNetOutput", "cameraMatrix")
]


class VectorDatum(list[Datum]):
    """What 1.7's queue calls take. A plain list, as in 1.6, does as well."""


class Request(NamedTuple):
    """What cli/openpose/caller.c reads."""

    name: NDArray[np.uint8]
    pixels: NDArray[np.uint8]
    faces: NDArray[np.float32]
    hands: NDArray[np.float32]
    maps: NDArray[np.float32]
    camera: NDArray[np.float64]
    views: NDArray[np.int32]


def _pixels(image: object) -> NDArray[np.uint8]:
    if image is None:
        raise ArgumentError(
            "Datum.cvInputData is None. If it came from cv2.imread or a video, check the path, and "
            "whether the video has ended."
        )
    if not isinstance(image, np.ndarray):
        raise TypeError(f"Datum.cvInputData is a BGR NumPy array, not {type(image).__name__}.")
    if not image.size:
        raise ArgumentError(f"Datum.cvInputData has shape {image.shape}. Check the slice.")
    return View(image).planes[0]


def _square(box: Rectangle, name: str) -> tuple[float, float, float]:
    if not isinstance(box, Rectangle):
        raise TypeError(f"Datum.{name} holds {box!r}. Give Rectangle(x, y, width, height).")
    if abs(box.width - box.height) > 1e-4 * abs(box.width):
        raise ArgumentError(f"Datum.{name} holds {box}. Make its width and height the same.")
    return box.x, box.y, box.width


def _maps(given: _Array) -> NDArray[Any]:
    maps = np.asarray([] if given is None else given)
    if maps.size and (maps.ndim < 3 or maps.shape[:-3] not in ((), (1,))):
        raise ArgumentError(
            f"Datum.poseNetOutput has shape {maps.shape}. Give (channels, height, width)."
        )
    return maps.reshape(maps.shape[-3:])


def number(datum: Datum, place: int) -> None:
    if datum.id == NO_ID or isinstance(datum.id, _GivenId):
        datum.id = _GivenId(place)


def request(datum: Datum, views: int, *, copy: bool) -> Request:
    """Its instant has so many `views`. With `copy`, the script may change its arrays at once."""
    if any(isinstance(pair, Rectangle) or len(pair) != 2 for pair in datum.handRectangles):
        raise TypeError("Datum.handRectangles takes a [left, right] of Rectangles for each person.")
    faces = [_square(box, "faceRectangles") for box in datum.faceRectangles]
    hands = [[_square(box, "handRectangles") for box in pair] for pair in datum.handRectangles]
    pack: Any = np.array if copy else np.asarray
    camera: Any = [] if datum.cameraMatrix is None or views == 1 else datum.cameraMatrix
    return Request(
        np.frombuffer(os.fsencode(datum.name or str(datum.id)), np.uint8),
        pack(_pixels(datum.cvInputData), order="C"),
        pack(faces, np.float32),
        pack(hands, np.float32),
        pack(_maps(datum.poseNetOutput), np.float32, order="C"),
        np.array(camera, np.float64, order="C", ndmin=2),
        np.array([views], np.int32),
    )


def _rectangles(squares: _Array) -> list[Rectangle]:
    return [] if squares is None else [Rectangle(x, y, s, s) for x, y, s in squares.tolist()]


def _candidates(reply: Arrays) -> list[list[list[float]]]:
    if "candidateCounts" not in reply:
        return []
    peaks = reply.get("candidates", np.empty((0, 3)))
    return [part.tolist() for part in np.split(peaks, reply["candidateCounts"].cumsum()[:-1])]


def _as_bgr(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.shape[2] == 1:
        return pixels.repeat(3, 2)
    return np.ascontiguousarray(pixels[..., :3])


def _fill_sizes(
    datum: Datum, reply: Arrays, before: tuple[int, ...], after: tuple[int, ...]
) -> None:
    inputs = reply["netInputs"].tolist()
    datum.netInputSizes = [Point(int(width), int(height)) for width, height, _ in inputs]
    datum.scaleInputToNetInputs = [scale for _, _, scale in inputs]
    datum.inputNetData = [
        data.transpose(0, 3, 1, 2).copy()
        for name, data in reply.items()
        if name.startswith("inputNetData")
    ]
    datum.scaleNetToOutput = reply["mapScale"].item()
    datum.netOutputSize = Point(*after[::-1])
    scales = [(new - 1) / (old - 1) for new, old in zip(after, before, strict=True) if old > 1]
    datum.scaleInputToOutput = min(scales, default=1.0)


def fill(datum: Datum, reply: Arrays, pixels: _Array) -> Datum:
    """Replaces every result, so that nothing is left of an earlier frame. `pixels` are those that
    were sent, or None for a frame of the command's own."""
    if pixels is None:
        pixels = datum.cvInputData = reply["cvInputData"]
        datum.frameNumber = reply["frameNumber"].item()
        datum.name = os.fsdecode(bytes(reply.get("name", b"")))
        for name in "cameraMatrix", "cameraExtrinsics", "cameraIntrinsics":
            setattr(datum, name, reply.get(name))
    datum.subId, datum.subIdMax = reply["subIds"].tolist()
    drawing = reply.get("cvOutputData")
    datum.cvOutputData = _as_bgr(pixels) if drawing is None else drawing
    datum.elementRendered = reply["partShown"].item(), ""
    for name in "Keypoints", "HeatMaps", "Keypoints3D":
        setattr(datum, f"pose{name}", reply.get(f"pose{name}"))
        setattr(datum, f"face{name}", reply.get(f"face{name}"))
        setattr(datum, f"hand{name}", [reply.get(f"left{name}"), reply.get(f"right{name}")])
    datum.poseScores, datum.poseIds = reply.get("poseScores"), reply.get("poseIds")
    datum.poseCandidates = _candidates(reply)
    datum.faceRectangles = _rectangles(reply.get("faceSquares"))
    sides = (_rectangles(reply.get(f"{side}Squares")) for side in ("left", "right"))
    datum.handRectangles = [list(pair) for pair in zip(*sides, strict=True)]
    _fill_sizes(datum, reply, pixels.shape[:2], datum.cvOutputData.shape[:2])
    return datum
