"""Video through PyAV."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ._errors import FormatError, UnsupportedError, file_error
from ._images import Frame
from ._library import FilePath, c_text
from ._settings import timeout, without_password

_MATRICES = {1: "bt709", 9: "bt2020", 10: "bt2020"}  # by the numbers of ITU-T H.273
_FULL_RANGE = 2


def _frame(decoded: Any, time: float, source: str) -> Frame:
    turns = round(decoded.rotation / 90)
    if decoded.format.name not in ("yuv420p", "yuvj420p"):
        decoded = decoded.reformat(format="yuv420p")  # as the command does
    planes = (
        np.ndarray((plane.height, plane.width), np.uint8, plane, strides=(plane.line_size, 1))
        for plane in decoded.planes
    )
    return Frame(
        tuple(np.rot90(plane, turns) for plane in planes),
        "i420",
        matrix=_MATRICES.get(decoded.colorspace, "bt601"),
        full_range=decoded.color_range == _FULL_RANGE,
        time=time,
        source=source,
    )


def first_track(container: Any, source: str) -> Any:
    if not container.streams.video:
        raise FormatError(f"{source} has no video track. Check that it is the right file.")
    return container.streams.video[0]


def timed_frames(track: Any, pictures: Iterable[Any], source: str) -> Iterator[Frame]:
    start, time = None, 0.0
    for number, decoded in enumerate(pictures):
        if decoded.time is None:
            time = number / float(track.guessed_rate or 25)
        else:
            start = decoded.time if start is None else start
            time = decoded.time - start
        yield _frame(decoded, time, source)


def read_video(source: FilePath) -> Iterator[Frame]:
    """The frames of a video file or a stream's URL, upright and with their times.

    It needs PyAV: `pip install 'foveal[video]'`.
    """
    try:
        import av
    except ImportError:
        raise UnsupportedError("Video needs PyAV. Run: pip install 'foveal[video]'") from None
    path = os.fsdecode(c_text(source))
    name = without_password(path)
    try:
        # FFmpeg takes whatever comes before a colon for a protocol.
        url = path if "://" in path else f"file:{path}"
        with av.open(url, timeout=timeout(), metadata_errors="replace") as container:
            track = first_track(container, name)
            yield from timed_frames(track, container.decode(track), name)
    except av.FFmpegError as cause:
        if isinstance(cause, OSError):
            raise file_error(name, cause) from None
        raise FormatError(
            f"{name} is cut off, damaged or not a video ({cause.strerror}). Copy it again."
        ) from None
