"""Paths and URIs, as a file system and a path in it."""

import os
import re
import urllib.parse
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.fs

from .._errors import ArgumentError
from .._library import FilePath, absolute, c_text

BUCKET_REMEDY = "Check the path and the keys. For an EC2 role, set AWS_EC2_METADATA_DISABLED=false."
_URI = re.compile(r"([a-z0-9+]+)://([^/@]*@)?([^/?]*)([^?]*)(\?.*)?", re.IGNORECASE | re.DOTALL)


class Place(NamedTuple):
    """
    Attributes:
        filesystem: One of pyarrow's. None is the local disk, whose names need not be UTF-8.
        path: For that file system, from any process.
        name: As the user wrote it, less a URI's keys and options.
    """

    filesystem: Any
    path: str
    name: str


def readable(text: str) -> str:
    """Bytes of a name that are not UTF-8 become U+FFFD, as in the command's JSON."""
    return os.fsencode(text).decode(errors="replace")


def locate(given: FilePath, filesystem: Any = None) -> Place:
    text = os.fsdecode(c_text(given))
    if not text:
        raise ArgumentError("A path is empty. Name a folder, a file or a bucket's URI.")
    if not (filesystem is None or isinstance(filesystem, pyarrow.fs.FileSystem)):
        raise TypeError(f"A file system is one of pyarrow.fs, not {type(filesystem).__name__}.")
    if not (uri := _URI.fullmatch(text)):
        if filesystem is None or isinstance(filesystem, pyarrow.fs.LocalFileSystem):
            return Place(None, absolute(text), text)
        return Place(filesystem, text.rstrip("/"), text)
    scheme, keys, host, path, options = uri.groups("")
    name = f"{scheme}://{host}{path}"
    if filesystem is not None:
        return Place(filesystem, f"{host}{path}".rstrip("/"), name)
    try:
        # As for `aws s3 cp`, a space or a percent sign in the path stands for itself.
        quoted = f"{scheme}://{keys}{host}{urllib.parse.quote(path)}{options}"
        filesystem, path = pyarrow.fs.FileSystem.from_uri(quoted)
    except (pa.ArrowException, OSError, UnicodeError) as cause:
        reason = str(cause).replace(keys, "").replace(options, "")
        raise ArgumentError(
            f"{name} cannot be opened ({reason}). Give a path, or a URI such as s3://bucket/folder."
        ) from None
    is_local = isinstance(filesystem, pyarrow.fs.LocalFileSystem)
    return Place(None, path, name) if is_local else Place(filesystem, path.rstrip("/"), name)
