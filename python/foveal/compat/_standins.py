"""What an ORB script takes from OpenCV, for where that is absent. `__all__` lists it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from .. import _marks, _pictures
from .._errors import Error as error
from .._errors import FileError, FormatError, UnsupportedError
from .._geometry import fit_homography
from .._images import Frame
from .._library import FilePath

NORM_L1, NORM_L2, NORM_HAMMING, NORM_HAMMING2 = 2, 4, 6, 7
ORB_HARRIS_SCORE, ORB_FAST_SCORE = 0, 1
DESCRIPTOR_MATCHER_BRUTEFORCE_HAMMING = DescriptorMatcher_BRUTEFORCE_HAMMING = 4
IMREAD_GRAYSCALE, IMREAD_COLOR = 0, 1
COLOR_BGR2RGB, COLOR_RGB2BGR, COLOR_BGR2GRAY, COLOR_RGB2GRAY, COLOR_GRAY2BGR = 4, 4, 6, 7, 8
CV_8U, RANSAC = 0, 8
DRAW_MATCHES_FLAGS_DEFAULT = DrawMatchesFlags_DEFAULT = 0
DRAW_MATCHES_FLAGS_NOT_DRAW_SINGLE_POINTS = DrawMatchesFlags_NOT_DRAW_SINGLE_POINTS = 2
DRAW_MATCHES_FLAGS_DRAW_RICH_KEYPOINTS = DrawMatchesFlags_DRAW_RICH_KEYPOINTS = 4

__all__ = ["DMatch", "KeyPoint", "cvtColor", "drawKeypoints", "drawMatches", "error"]
__all__ += ["findHomography", "imread", "imwrite", "perspectiveTransform"]
__all__ += [name for name, value in list(vars().items()) if type(value) is int]

# Of red, green and blue, in 15 bits. libpng's differ from cvtColor's, and it rounds down.
_GREY_WEIGHTS, _PNG_GREY_WEIGHTS = (9798, 19235, 3735), (9797, 19234, 3737)
_GOLDEN_TURN = 0.381966
_Pixels = NDArray[np.uint8]


class KeyPoint:
    __slots__ = ("angle", "class_id", "octave", "pt", "response", "size")

    def __init__(
        self,
        x: float = 0.0,
        y: float = 0.0,
        size: float = 0.0,
        angle: float = -1.0,
        response: float = 0.0,
        octave: int = 0,
        class_id: int = -1,
    ) -> None:
        self.pt, self.size, self.angle = (x, y), size, angle
        self.response, self.octave, self.class_id = response, octave, class_id


@dataclass(init=False, eq=False, slots=True)
class DMatch:
    queryIdx: int
    trainIdx: int
    imgIdx: int
    distance: float

    def __init__(self, queryIdx: int = -1, trainIdx: int = -1, *rest: Any) -> None:
        """`rest` is the distance, or imgIdx and the distance."""
        self.queryIdx, self.trainIdx = queryIdx, trainIdx
        self.imgIdx = rest[0] if len(rest) == 2 else -1
        self.distance = float(rest[-1] if rest else np.finfo(np.float32).max)


def _grey(rgb: _Pixels, weights: Sequence[int] = _GREY_WEIGHTS, half: int = 1 << 14) -> _Pixels:
    return np.asarray((rgb[..., :3] @ np.array(weights, np.int32) + half) >> 15, np.uint8)


def _refuse(what: str) -> UnsupportedError:
    return UnsupportedError(f"{what} needs OpenCV. Run: pip install opencv-python-headless")


def _read_grey(filename: FilePath, rgb: _Pixels) -> _Pixels:
    """Each codec has its own conversion."""
    with Image.open(filename) as image:
        if image.draft("L", None) and image.mode == "L":
            return np.array(_pictures.pixels_of(image))
        return _grey(rgb, _PNG_GREY_WEIGHTS, 0) if image.format == "PNG" else _grey(rgb)


def imread(filename: FilePath, flags: int = IMREAD_COLOR) -> _Pixels | None:
    if flags not in (IMREAD_GRAYSCALE, IMREAD_COLOR):
        raise _refuse(f"imread with the flags {flags}")
    try:
        rgb = Frame(filename).to_rgb()
    except (FileError, FormatError):
        return None
    return rgb[..., ::-1].copy() if flags == IMREAD_COLOR else _read_grey(filename, rgb)


def _picture(image: _Pixels) -> Image.Image:
    """Its channels stay in OpenCV's order, as do those of the colours drawn on it."""
    return Image.fromarray(Frame(image).to_rgb())


def imwrite(filename: FilePath, img: _Pixels) -> bool:
    is_colour = img.ndim == 3 and img.shape[2] > 1
    pixels = img[..., [2, 1, 0, 3][: img.shape[2]]] if is_colour else img.reshape(img.shape[:2])
    try:
        Image.fromarray(pixels).save(filename, quality=95)
    except OSError:
        return False
    return True


def cvtColor(src: _Pixels, code: int) -> _Pixels:
    if code in (COLOR_BGR2GRAY, COLOR_RGB2GRAY) and src.ndim == 3 and src.dtype == np.uint8:
        return _grey(src[..., 2::-1] if code == COLOR_BGR2GRAY else src)
    if code == COLOR_BGR2RGB and src.ndim == 3:
        return src[..., 2::-1].copy()
    if code == COLOR_GRAY2BGR and src.ndim == 2:
        return np.dstack([src] * 3)
    raise _refuse(f"cvtColor with the code {code}, for {src.dtype} of {src.shape},")


def findHomography(
    srcPoints: ArrayLike,
    dstPoints: ArrayLike,
    method: int = 0,
    ransacReprojThreshold: float = 3.0,
    mask: object = None,
    maxIters: int = 2000,
    confidence: float = 0.995,
) -> tuple[NDArray[np.float64] | None, _Pixels]:
    """`foveal.fit_homography`, whose sampling is not OpenCV's."""
    if method != RANSAC:
        raise _refuse("findHomography with a method other than RANSAC")
    options: dict[str, Any] = {"max_iterations": maxIters, "confidence": confidence}
    found = fit_homography(srcPoints, dstPoints, threshold=ransacReprojThreshold, **options)
    return found.matrix if found else None, found.inliers.astype(np.uint8)[:, None]


def perspectiveTransform(src: NDArray[Any], m: NDArray[Any]) -> NDArray[Any]:
    mapped = src @ np.transpose(m)[:-1] + np.transpose(m)[-1]
    return np.asarray(mapped[..., :-1] / mapped[..., -1:], src.dtype)


def _colour(given: Sequence[float] | None, index: int) -> _marks.Colour:
    if given is None or min(given) < 0:
        return _marks.shade(index * _GOLDEN_TURN % 1)
    return tuple(int(part) for part in (*given, 0, 0)[:3])


def _mark(
    pen: _marks.Pen, point: KeyPoint, shift: int, colour: _marks.Colour, flags: int
) -> complex:
    centre, is_rich = complex(*point.pt) + shift, flags & DRAW_MATCHES_FLAGS_DRAW_RICH_KEYPOINTS
    pen.ring(centre, point.size / 2 if is_rich else 3, colour)
    if is_rich and point.angle != -1:
        pen.line(centre, centre + point.size / 2 * 1j ** (point.angle / 90), colour)
    return centre


def drawKeypoints(
    image: _Pixels,
    keypoints: Sequence[KeyPoint],
    outImage: object,
    color: Sequence[float] | None = None,
    flags: int = 0,
) -> _Pixels:
    with _marks.pen_on(picture := _picture(image)) as pen:
        for index, point in enumerate(keypoints):
            _mark(pen, point, 0, _colour(color, index), flags)
    return np.array(picture)


def drawMatches(
    img1: _Pixels,
    keypoints1: Sequence[KeyPoint],
    img2: _Pixels,
    keypoints2: Sequence[KeyPoint],
    matches1to2: Sequence[DMatch],
    outImg: object,
    matchColor: Sequence[float] | None = None,
    singlePointColor: Sequence[float] | None = None,
    matchesMask: Sequence[int] | None = None,
    flags: int = 0,
) -> _Pixels:
    if not flags & DRAW_MATCHES_FLAGS_NOT_DRAW_SINGLE_POINTS:
        img1 = drawKeypoints(img1, keypoints1, None, singlePointColor, flags)
        img2 = drawKeypoints(img2, keypoints2, None, singlePointColor, flags)
    with _marks.pen_on(both := _marks.side_by_side(_picture(img1), _picture(img2))) as pen:
        for index, pair in enumerate(matches1to2):
            if matchesMask is None or not len(matchesMask) or matchesMask[index]:
                colour = _colour(matchColor, index)
                start = _mark(pen, keypoints1[pair.queryIdx], 0, colour, flags)
                end = _mark(pen, keypoints2[pair.trainIdx], img1.shape[1], colour, flags)
                pen.line(start, end, colour)
    return np.array(both)
