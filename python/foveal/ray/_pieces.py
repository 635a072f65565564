"""Tables on their way from the actors to the driver, which puts them back in order.

Ray's own `preserve_order` would stop every actor while one works through a long video. Here what
comes early waits in a temporary file.
"""

import collections
import tempfile
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from .._errors import Error

_CHANGED = (
    "A task that was run again gave other rows than before. Check that no input changes during "
    "the run, and that all nodes have the same kind of device."
)


class Piece(NamedTuple):
    """
    Attributes:
        task: Tasks are numbered in the order of their files.
        start: How many of the task's rows came before it.
        content: A table in Arrow's stream format.
    """

    task: int
    start: int
    is_last: bool
    content: bytes


def pieces_of(task: int, tables: Iterable[tuple[pa.Table, bool]]) -> Iterator[Piece]:
    start = 0
    for table, is_last in tables:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
        yield Piece(task, start, is_last, sink.getvalue().to_pybytes())
        start += len(table)


def _sorted(pieces: Iterable[Piece]) -> Iterator[Piece]:
    early = collections.defaultdict[int, list[tuple[Piece, int, int]]](list)
    task = 0
    with tempfile.TemporaryFile() as waiting:
        for piece in pieces:
            if piece.task > task:
                place = waiting.seek(0, 2), waiting.write(piece.content)
                early[piece.task].append((piece._replace(content=b""), *place))
                continue
            yield piece
            while piece.task == task and piece.is_last:
                task += 1
                for piece, offset, size in early.pop(task, ()):
                    waiting.seek(offset)
                    yield piece._replace(content=waiting.read(size))
            if not early:
                waiting.truncate(0)


def in_order(pieces: Iterable[Piece], tasks: int) -> Iterator[pa.Table]:
    """Ray runs a dead actor's task again and drops the pieces that it had delivered. On another
    kind of processor they could be cut elsewhere, so every row is counted."""
    task = rows = 0
    for piece in _sorted(pieces):
        if (piece.task, piece.start) != (task, rows):
            raise Error(_CHANGED)
        table = pa.ipc.open_stream(piece.content).read_all()
        yield table
        task, rows = (task + 1, 0) if piece.is_last else (task, rows + len(table))
    if task != tasks:
        raise Error(_CHANGED)
