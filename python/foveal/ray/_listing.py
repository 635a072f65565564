"""The files that the `foveal` command would read, in its order (cli/frames/sources.c)."""

import collections
import ctypes
import functools
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow.fs

from .._errors import FileError, file_error
from ._places import BUCKET_REMEDY, Place

PICTURES = frozenset(
    ("jpg", "jpeg", "jpe", "jfif", "png", "bmp", "dib", "webp", "tif", "tiff", "pbm", "pgm")
    + ("ppm", "pnm", "pam", "sr", "ras", "jp2", "jxl", "avif", "heic", "heif")
)
VIDEOS = frozenset(
    ("mp4", "m4v", "mov", "mkv", "webm", "avi", "gif", "mpg", "mpeg", "ts", "mts", "m2ts", "wmv")
    + ("flv", "3gp", "ogv", "y4m", "mjpg", "mjpeg")
)
_BY_VERSION = functools.cmp_to_key(ctypes.PyDLL(None).strverscmp)


class File(NamedTuple):
    """
    Attributes:
        place: Which of the inputs it belongs to.
        below: Its path from there; empty if it is that input.
    """

    place: int
    below: str

    def within(self, places: Sequence[Place]) -> Place:
        root = places[self.place]
        if not self.below:
            return root
        path, name = (os.path.join(start, self.below) for start in (root.path, root.name))
        return Place(root.filesystem, path, name)


def extension(path: str) -> str:
    _, dot, ending = path.rpartition(".")
    return ending.lower() if dot else ""


def is_media(path: str) -> bool:
    return (ending := extension(path)) in PICTURES or ending in VIDEOS


def _sorted(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: _BY_VERSION(os.fsencode(name)))


def _identity(path: str) -> tuple[int, int] | None:
    """Of a folder; None for anything else."""
    try:
        about = os.stat(path)
    except OSError:
        return None
    return (about.st_dev, about.st_ino) if stat.S_ISDIR(about.st_mode) else None


def _is_input(entry: os.DirEntry[str]) -> bool:
    """A broken link is one, so that it gets reported."""
    if not is_media(entry.name):
        return False
    if entry.is_symlink():
        return os.path.isfile(entry) or not os.path.exists(entry)
    return entry.is_file()


def _local_tree(root: str, recursive: bool) -> dict[str, list[str]]:
    """Links wait until no folder is left, so that a folder goes by its own name."""
    tree: dict[str, list[str]] = {}
    folders, links = collections.deque([""]), collections.deque[str]()
    met: set[object] = {None}
    while folders or links:
        below = (folders or links).popleft()
        if (identity := _identity(path := os.path.join(root, below))) in met:
            continue
        met.add(identity)
        try:
            entries = [entry for entry in os.scandir(path) if not entry.name.startswith(".")]
        except OSError:
            if not below:
                raise
            tree[below] = [""]  # reading it fails again, which gives its row
            continue
        tree[below] = [entry.name for entry in entries if _is_input(entry)]
        inner = (e for e in entries if recursive and (e.is_symlink() or e.is_dir()))
        for entry in sorted(inner, key=lambda entry: os.fsencode(entry.name)):
            (links if entry.is_symlink() else folders).append(os.path.join(below, entry.name))
    return tree


def _remote_tree(place: Place, recursive: bool) -> dict[str, list[str]]:
    tree: dict[str, list[str]] = collections.defaultdict(list)
    for info in place.filesystem.get_file_info(
        pyarrow.fs.FileSelector(place.path, False, recursive)
    ):
        below = info.path.removeprefix(place.path).lstrip("/")
        if info.is_file and is_media(below) and "/." not in f"/{below}":
            folder, _, name = below.rpartition("/")
            tree[folder].append(name)
    return tree


def _is_folder(place: Place) -> bool:
    if place.filesystem is None:
        mode = os.stat(place.path).st_mode
        if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
            raise OSError("It is neither a file nor a folder")
        return stat.S_ISDIR(mode)
    kind = place.filesystem.get_file_info(place.path).type
    if kind == pyarrow.fs.FileType.NotFound:
        raise OSError("No such file or directory")
    return bool(kind == pyarrow.fs.FileType.Directory)


def _files_of(place: Place, recursive: bool) -> Iterator[str]:
    if not _is_folder(place):
        yield ""
        return
    is_local = place.filesystem is None
    tree = _local_tree(place.path, recursive) if is_local else _remote_tree(place, recursive)
    for folder in _sorted(tree):
        yield from (os.path.join(folder, name) for name in _sorted(tree[folder]))


def list_files(places: Sequence[Place], recursive: bool) -> list[File]:
    files: list[File] = []
    for number, place in enumerate(places):
        try:
            found = [File(number, below) for below in _files_of(place, recursive)]
        except OSError as cause:
            remedy = "Check the path." if place.filesystem is None else BUCKET_REMEDY
            raise file_error(place.name, cause, remedy) from None
        if not found:
            remedy = "To search the folders inside it, add --recursive, or recursive=True."
            raise FileError(
                f"{place.name} holds no pictures or videos. "
                f"{'Check the path.' if recursive else remedy}"
            )
        files += found
    return files
