"""A file of any file system, as the frames that the `foveal` command reads from it."""

import contextlib
import io
import re
from collections.abc import Iterator
from typing import IO, Any

import av
import av.logging

from .. import _pictures
from .._errors import Error, FormatError, file_error
from .._images import Frame
from .._video import first_track, timed_frames
from ._listing import extension
from ._places import Place

# The command goes by a file's first bytes too (media/kind.c), and by these words of FFmpeg's log.
_STILL = re.compile(
    rb"\xff\xd8\xff|\x89PNG|BM....\0{4}|RIFF....WEBP|II\*\0|MM\0\*|P[1-7]|\x59\xa6\x6a\x95"
    rb"|\0\0\0\x0c(jP  |JXL )|\xff\x0a|....ftyp(avif|heic|mif1)",
    re.DOTALL,
)
_DAMAGE = re.compile("partial file|prematurely|corrupt|error while decoding", re.IGNORECASE)

_REMOTE_CHUNK = 4 << 20
_LARGEST_WHOLE = 32 << 20


def _open(file: Place) -> IO[bytes]:
    """Each read of a bucket is a request: a small file is one, and a large one goes by chunks."""
    if file.filesystem is None:
        return open(file.path, "rb")
    remote = file.filesystem.open_input_file(file.path)
    if remote.size() > _LARGEST_WHOLE:
        return io.BufferedReader(remote, _REMOTE_CHUNK)
    with remote:
        return io.BytesIO(remote.read())


@contextlib.contextmanager
def _blaming(file: Place) -> Iterator[None]:
    """Decoders raise all sorts of things at a damaged file."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except Exception as cause:
        if isinstance(cause, OSError) and not isinstance(cause, av.FFmpegError):
            raise file_error(file.name, cause, "Check the file and its permissions.") from None
        reason = getattr(cause, "strerror", None) or cause
        raise FormatError(
            f"{file.name} is cut off, damaged, or neither a picture nor a video ({reason}). "
            "Copy it again."
        ) from None


def _is_video(start: bytes, name: str) -> bool:
    """Pillow gets only what it decodes itself: for PostScript it would start an interpreter."""
    return not _STILL.match(start) or extension(name) in ("mjpg", "mjpeg")


def _decoded(container: Any, track: Any, logs: list[Any], damage: list[str]) -> Iterator[Any]:
    """Goes on past damage, and scales all frames to the size of the first.

    `damage` keeps its first sign and at most one more, so that it cannot grow with the video.
    """
    size = None
    for packet in container.demux(track):
        # Threads would report an MP4's cut-off end late, and PyAV then drops the frames before it.
        if packet.is_corrupt and "mp4" in container.format.name:
            damage[1:] = ["its last frame is incomplete"]
            continue
        try:
            pictures = packet.decode()
        except av.InvalidDataError as cause:
            pictures, damage[1:] = [], [str(cause.strerror)]
        # Where two transport streams were joined, the packet counter jumps and nothing is lost.
        harmless = "Packet corrupt" if container.format.name == "mpegts" else ()
        signs = [
            line for *_, line in logs if _DAMAGE.search(line) and not line.startswith(harmless)
        ]
        damage[1:] = signs[:1]
        logs.clear()
        for picture in pictures:
            size = size or (picture.width, picture.height)
            if picture.is_corrupt:
                damage[1:] = ["corrupt decoded frame"]
            if (picture.width, picture.height) != size:
                picture = picture.reformat(*size, interpolation="BICUBIC")
            yield picture


def _video_frames(file: Place, stream: IO[bytes], threads: int) -> Iterator[Frame]:
    av.logging.set_level(av.logging.WARNING)
    av.logging.set_skip_repeated(False)
    count, damage = 0, list[str]()
    # A playlist that poses as a video must reach neither the network nor other files.
    options = {"protocol_whitelist": "none"}
    with (
        stream,
        _blaming(file),
        av.logging.Capture(local=False) as logs,
        av.open(stream, "r", container_options=options, metadata_errors="replace") as container,
    ):
        track = first_track(container, file.name)
        if track.codec_context is None:
            raise FormatError(f"{file.name}: PyAV has no decoder for it. Convert it to H.264.")
        track.thread_type, track.thread_count = "AUTO", threads
        try:
            for frame in timed_frames(track, _decoded(container, track, logs, damage), file.name):
                count += 1
                yield frame
        finally:
            # Freeing the decoder holds the GIL, and waits for threads that need it to log.
            with contextlib.suppress(av.FFmpegError):
                track.decode(None)
    if damage or not count:
        reason = damage[0].strip() if damage else "it has no frames"
        raise FormatError(
            f"{file.name}: The video is cut off or damaged ({reason}). Its first {count} frames "
            "were read. Download or copy it again."
        )


def read(file: Place, threads: int) -> Frame | Iterator[Frame]:
    """A picture, or a video whose frames are decoded as they are taken, one video at a time."""
    with _blaming(file), contextlib.ExitStack() as owner:
        stream = owner.enter_context(_open(file))
        if not (start := stream.read(16)):
            raise FormatError(f"{file.name}: The file is empty. Download or copy it again.")
        stream.seek(0)
        if not _is_video(start, file.name):
            return Frame(_pictures.decode(stream, file.name), source=file.name)
        owner.pop_all()
    return _video_frames(file, stream, threads)
