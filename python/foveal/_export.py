"""Features and matches as other programs' files."""

import contextlib
import ctypes
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._errors import ArgumentError, file_error
from ._library import FilePath, c_text, call, choose, lib

_BY_EXTENSION = {".yml": "yaml", ".yaml": "yaml", ".xml": "xml", ".json": "json", ".txt": "colmap"}


class Side(NamedTuple):
    """One image's features, with the keypoints laid out as in C."""

    table: NDArray[np.float32]
    descriptors: NDArray[np.uint8]
    name: str | None = None

    def for_c(self) -> _abi.fv_export_image:
        rows = self.descriptors.ctypes.data if self.descriptors.size else None
        name = None if self.name is None else c_text(self.name)
        return _abi.fv_export_image(self.table.ctypes.data, rows, len(self.table), name)


def _text(function: Callable[..., int], format: str, *arguments: object) -> str:
    text = ctypes.c_char_p()
    call(function, choose("format", format, _abi.EXPORT_FORMATS), *arguments, text)
    try:
        return os.fsdecode(text.value or b"")
    finally:
        lib.fv_export_free(text)


def features_text(format: str, side: Side) -> str:
    return _text(lib.fv_export_features, format, side.for_c())


def matches_text(format: str, sides: Sequence[Side], pairs: NDArray[Any]) -> str:
    images = (_abi.fv_export_image * 2)(*(side.for_c() for side in sides))
    packed = np.ascontiguousarray(pairs, np.int32)
    return _text(lib.fv_export_matches, format, images, packed.ctypes.data, len(packed))


@contextlib.contextmanager
def _replacing(name: str) -> Iterator[IO[bytes]]:
    """As the command writes: a file keeps its link and permissions, and a pipe stays a pipe."""
    exists = os.path.exists(name)
    if exists and not (os.path.isfile(name) and os.access(name, os.W_OK)):
        with open(name, "wb") as file:
            yield file
        return
    target = os.path.realpath(name)
    temporary = os.path.join(os.path.dirname(target), f".foveal-{os.urandom(8).hex()}")
    try:
        with open(temporary, "xb") as file:
            if exists:
                with contextlib.suppress(OSError):  # some file systems have no permissions
                    os.chmod(temporary, os.stat(name).st_mode & 0o777)
            yield file
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)


def save(path: FilePath, text_in: Callable[[str], str], arrays: Mapping[str, Any]) -> None:
    name = os.fsdecode(c_text(path))
    extension = os.path.splitext(name)[1].lower()
    if extension not in (*_BY_EXTENSION, ".npz"):
        raise ArgumentError(
            f"{name}: The extension tells the format. Give .npz; .yml, .xml or .json for OpenCV; "
            "or .txt for COLMAP."
        )
    try:
        with _replacing(name) as file:
            if extension == ".npz":
                np.savez(file, **arrays)
            else:
                file.write(os.fsencode(text_in(_BY_EXTENSION[extension])))
    except OSError as cause:
        raise file_error(name, cause, "Check the path, and the disk's free space.") from None
