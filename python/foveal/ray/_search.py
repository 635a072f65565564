"""What an actor does, with no word of Ray: files in, tables out, in bounded memory."""

import collections
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import pyarrow as pa

from .._errors import CancelledError, DeviceError, Error, OutOfMemoryError
from .._images import Frame
from .._pose import Pose
from ._places import Place
from ._reading import read
from ._schema import AnyModel, Row, error_row, result_row, schema, to_table

TABLE_ROWS = 1024
TABLE_BYTES = 4 << 20
_REMOTE_READERS = 4  # so that a bucket's delay is hidden


class Searcher:
    def __init__(self, model: AnyModel, tracking: Mapping[str, Any], threads: int) -> None:
        self._model, self._tracking, self._threads = model, tracking, threads
        self._columns = schema(model)
        self._on_gpu = model.context.device != "cpu"

    def _results(self, content: Frame | Iterator[Frame]) -> Iterable[Any]:
        model = self._model
        if isinstance(content, Frame):
            has_ids = isinstance(model, Pose) and self._tracking
            return model.track([content], **self._tracking) if has_ids else [model(content)]  # type: ignore[union-attr]
        if isinstance(model, Pose):
            return model.track(content, **self._tracking)
        return model.map(content) if self._on_gpu else map(model, content)

    def _rows_of(self, number: int, file: Place, reading: Future[Any] | None) -> Iterator[Row]:
        try:
            content = reading.result() if reading else read(file, self._threads)
            for frame, result in enumerate(self._results(content)):
                yield result_row(number, file.name, frame, result)
        except (DeviceError, OutOfMemoryError, CancelledError):
            raise  # the fault of the node, which would otherwise blame every file
        except Error as cause:
            yield error_row(number, file.name, cause)

    def _rows(self, files: Mapping[int, Place]) -> Iterator[Row]:
        is_remote = any(file.filesystem is not None for file in files.values())
        readers = max(self._threads, _REMOTE_READERS * is_remote)
        if readers == 1 and not self._on_gpu:
            for number, file in files.items():
                yield from self._rows_of(number, file, None)
            return
        ahead: collections.deque[Iterator[Row]] = collections.deque()
        with ThreadPoolExecutor(readers) as pool:
            for number, file in files.items():
                ahead.append(self._rows_of(number, file, pool.submit(read, file, self._threads)))
                if len(ahead) > readers:
                    yield from ahead.popleft()
            while ahead:
                yield from ahead.popleft()

    def tables(self, files: Mapping[int, Place]) -> Iterator[tuple[pa.Table, bool]]:
        """The rows of these numbered files, and whether each table is the last."""
        rows: list[Row] = []
        size = 0
        for row in self._rows(files):
            if len(rows) == TABLE_ROWS or size >= TABLE_BYTES:
                yield to_table(rows, self._columns), False
                rows, size = [], 0
            rows.append(row)
            size += row.size
        yield to_table(rows, self._columns), True
