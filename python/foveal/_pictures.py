"""Picture files and Pillow's images, as the pixels that the command reads from the same file."""

import contextlib
import os
import struct
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from ._errors import FormatError, LimitError, file_error
from ._library import FilePath, c_text

_ORIENTATION = 0x0112


def _orientation(image: Image.Image) -> int:
    """From EXIF alone: Image.getexif also follows XMP, which viewers do not."""
    exif = Image.Exif()
    with contextlib.suppress(SyntaxError, ValueError, struct.error):
        exif.load(image.info.get("exif", b""))
        if (orientation := exif.get(_ORIENTATION, 1)) in range(1, 9):
            return int(orientation)
    return 1


def _upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    right = -1 if orientation in (2, 3, 6, 7) else 1
    return pixels[::down, ::right]


def _eight_bits(image: Image.Image) -> Any:
    if image.mode in ("L", "RGB", "RGBA", "RGBX"):
        return np.asarray(image)
    if image.mode in ("LA", "La"):
        return np.asarray(image)[..., 0]
    if image.mode == "CMYK":  # with OpenCV's rounding
        inks = np.asarray(image)
        white = 255 - inks[..., 3:].astype(np.uint16)
        return white - (inks[..., :3] * white >> 8)
    return np.asarray(image.convert("RGBA" if image.mode in ("P", "PA", "RGBa") else "RGB"))


def _by_range(image: Image.Image) -> NDArray[Any]:
    """Modes I and F have no range of their own. Pillow reads a 16-bit PGM as I."""
    values = np.nan_to_num(np.asarray(image))
    if (top := values.max(initial=0)) > 255:
        return np.asarray(values.clip(0, 65535), np.uint16)
    scale = 255 if top <= 1 and image.mode == "F" else 1
    return np.asarray((values * scale).clip(0, 255), np.uint8)


def pixels_of(image: Image.Image, name: str = "") -> NDArray[Any]:
    """Upright, as grey, RGB or RGBA. Only grey may have 16 bits."""
    try:
        image.load()
    except (OSError, SyntaxError, ValueError, EOFError) as cause:
        raise _damaged(name or getattr(image, "filename", "") or "Pillow", cause) from None
    if image.mode.startswith("I;16"):
        return _upright(np.asarray(image, np.uint16), _orientation(image))
    if image.mode in ("I", "F"):
        return _upright(_by_range(image), _orientation(image))
    return _upright(_eight_bits(image).astype(np.uint8, copy=False), _orientation(image))


def _damaged(name: str, cause: Exception) -> FormatError:
    return FormatError(f"{name}: The picture is cut off or damaged ({cause}). Copy it again.")


def read(path: FilePath) -> NDArray[Any]:
    name = os.fsdecode(c_text(path))
    return decode(name, name)


def decode(file: str | IO[bytes], name: str) -> NDArray[Any]:
    try:
        with Image.open(file) as image:
            return pixels_of(image, name)
    except FormatError:
        raise
    except UnidentifiedImageError:
        raise FormatError(
            f"{name} is not a picture that Pillow can read. Save it as JPEG or PNG; for a video, "
            "use foveal.read_video."
        ) from None
    except Image.DecompressionBombError as cause:
        raise LimitError(
            f"{name}: {cause} Scale it down, or raise PIL.Image.MAX_IMAGE_PIXELS."
        ) from None
    except (OSError, SyntaxError, ValueError) as cause:
        if isinstance(cause, OSError) and cause.errno:
            raise file_error(name, cause) from None
        raise _damaged(name, cause) from None
