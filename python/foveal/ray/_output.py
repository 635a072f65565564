"""A folder of Parquet files that appears only when it is whole."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet

from .._errors import Error, FileError, file_error
from ._places import Place

GROUP_BYTES = 32 << 20
FILE_BYTES = 512 << 20
_MARK = "_SUCCESS"


def _groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    size = 0
    for table in tables:
        held.append(table)
        if (size := size + table.nbytes) >= GROUP_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


class _LocalDraft:
    """A hidden folder beside the output, which one rename puts in its place."""

    def __init__(self, place: Place, name: str) -> None:
        self._final = os.path.realpath(place.path)
        # The place of a mount point, or of the current folder, cannot be taken.
        self._is_inside = os.path.isdir(self._final)
        parent = self._final if self._is_inside else os.path.dirname(self._final)
        self._folder = os.path.join(parent, name)
        os.makedirs(self._folder)

    @contextlib.contextmanager
    def create(self, name: str) -> Iterator[IO[bytes]]:
        with open(os.path.join(self._folder, name), "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def publish(self, names: list[str]) -> None:
        with self.create(_MARK):
            pass
        if not self._is_inside:
            return os.rename(self._folder, self._final)
        for name in *names, _MARK:
            os.rename(os.path.join(self._folder, name), os.path.join(self._final, name))

    def discard(self) -> None:
        shutil.rmtree(self._folder)


class _RemoteDraft:
    """A bucket has no rename for a folder, so files move one by one, and the mark comes last."""

    def __init__(self, place: Place, name: str) -> None:
        self._filesystem, self._final = place.filesystem, place.path
        self._folder = f"{place.path}/{name}"
        self._filesystem.create_dir(self._folder)

    def create(self, name: str) -> Any:
        return self._filesystem.open_output_stream(f"{self._folder}/{name}")

    def publish(self, names: list[str]) -> None:
        def move(name: str) -> None:
            self._filesystem.move(f"{self._folder}/{name}", f"{self._final}/{name}")

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(move, names))
        self._filesystem.open_output_stream(f"{self._final}/{_MARK}").close()

    def discard(self) -> None:
        self._filesystem.delete_dir(self._folder)


def _is_taken(place: Place) -> bool:
    """Hidden files do not count: a run that was killed leaves its draft."""
    if place.filesystem is None:
        if not os.path.isdir(place.path):
            return os.path.lexists(place.path)
        return any(not name.startswith(".") for name in os.listdir(place.path))
    if place.filesystem.get_file_info(place.path).is_file:
        return True
    inside = place.filesystem.get_file_info(pyarrow.fs.FileSelector(place.path, True))
    return any(not info.base_name.startswith(".") for info in inside)


class Output:
    """A context whose draft is gone when it ends, whether published or not."""

    def __init__(self, place: Place) -> None:
        self._place = place

    @contextlib.contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except Error:
            raise
        except OSError as cause:
            remedy = "Check that it may be written, and that it and TMPDIR have room."
            raise file_error(self._place.name, cause, remedy) from None

    def _refuse_if_taken(self) -> None:
        if _is_taken(self._place):
            raise FileError(
                f"{self._place.name} exists, and is not an empty folder. Name a new folder, or "
                "remove this one."
            )

    def __enter__(self) -> "Output":
        with self._blaming():
            self._refuse_if_taken()
            kind = _LocalDraft if self._place.filesystem is None else _RemoteDraft
            self._draft = kind(self._place, f".foveal-{os.urandom(6).hex()}")
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._draft.discard()

    def write(self, tables: Iterable[pa.Table], columns: pa.Schema) -> None:
        names: list[str] = []
        size = FILE_BYTES
        with self._blaming():
            with contextlib.ExitStack() as part:
                for group in _groups(tables):
                    if size >= FILE_BYTES:
                        part.close()
                        names.append(f"part-{len(names):06}.parquet")
                        file = part.enter_context(self._draft.create(names[-1]))
                        writer, size = part.enter_context(_writer(file, columns)), 0
                    writer.write_table(group)
                    size += group.nbytes
            self._refuse_if_taken()
            self._draft.publish(names)


def _writer(file: Any, columns: pa.Schema) -> Any:
    # Coordinates and descriptors seldom repeat, and nobody filters by their ranges.
    plain = [field.name for field in columns if not pa.types.is_nested(field.type)]
    return pyarrow.parquet.ParquetWriter(
        file, columns, use_dictionary=plain, write_statistics=plain
    )
