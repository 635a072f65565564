"""The class that Ray Data makes once in each actor."""

import contextlib
import ctypes
import os
import pickle
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import ray
from ray.experimental import internal_kv

from .._errors import Error, FileError, UnsupportedError
from .._library import build_info
from ._listing import File
from ._parcel import Parcel, unpack
from ._pieces import pieces_of
from ._places import Place
from ._schema import AnyModel
from ._search import Searcher

_MOST_STARTS = 5
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # of <malloc.h>


class Orders(NamedTuple):
    """
    Attributes:
        contents: A reference to the parcel's, for nodes other than the driver's.
        node, version: The driver's.
    """

    parcel: Parcel
    contents: Any
    node: str
    version: str
    device: str
    threads: int
    tracking: Mapping[str, Any]
    places: Sequence[Place]


def task_block(task: int, numbers: range, files: Sequence[File]) -> pa.Table:
    return pa.table({"task": [pickle.dumps((task, {n: tuple(files[n]) for n in numbers}))]})


def _keep_freed_memory() -> None:
    """glibc would give each picture's buffers back, and faulting them in doubles ORB's time."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def _open_model(orders: Orders) -> AnyModel:
    if (version := build_info()["version"]) != orders.version:
        raise UnsupportedError(
            f"It has foveal {version}, and the driver {orders.version}. Install the same on both."
        )
    for place in orders.places:
        if place.filesystem is None and not os.path.exists(place.path):
            raise FileError(
                f"It has no {place.path}. Put the inputs in a bucket, or mount them at the same "
                "path on every node."
            )
    if orders.node == ray.get_runtime_context().get_node_id():
        return orders.parcel.open(orders.device, orders.threads)
    # An open model needs its files' names no more, so an actor that is killed leaves nothing.
    with tempfile.TemporaryDirectory(prefix="foveal-") as root:
        unpack(ray.get(orders.contents), root)
        return orders.parcel.open(orders.device, orders.threads, root)


@contextlib.contextmanager
def _counting_starts(numbered: Mapping[int, Place]) -> Iterator[None]:
    """Ray would try for ever, even a file that crashes its decoder or takes all memory."""
    actor = ray.get_runtime_context().get_actor_id()  # which outlasts its processes
    key, files = f"foveal/starts/{actor}/{min(numbered)}", list(numbered.values())
    starts = int(internal_kv._internal_kv_get(key) or 0)
    try:
        if starts >= _MOST_STARTS:
            more = f" or one of the {len(files) - 1} pictures after it" if len(files) > 1 else ""
            raise Error(
                f"{starts} actors died on {files[0].name}{more}. If memory ran out, give fewer "
                "actors; otherwise move that file away."
            )
        internal_kv._internal_kv_put(key, str(starts + 1))
        yield
    finally:
        internal_kv._internal_kv_del(key)


class Search:
    """Gives the rows of each task."""

    def __init__(self, orders: Orders) -> None:
        _keep_freed_memory()
        self._orders = orders
        self._searcher: Searcher | None = None

    def _tables(self, files: Mapping[int, tuple[int, str]]) -> Iterator[tuple[pa.Table, bool]]:
        orders = self._orders
        places = {n: File(*file).within(orders.places) for n, file in files.items()}
        try:
            with _counting_starts(places):
                # Not in __init__, whose errors reach the driver only as text.
                if not self._searcher:
                    self._searcher = Searcher(_open_model(orders), orders.tracking, orders.threads)
                yield from self._searcher.tables(places)
        except Error as cause:
            raise type(cause)(f"The node {ray.util.get_node_ip_address()}: {cause}") from None

    def _run(self, task: int, files: Mapping[int, tuple[int, str]]) -> Iterator[pa.Table]:
        return (table for table, _ in self._tables(files))

    def __call__(self, block: pa.Table) -> Iterator[pa.Table]:
        for task in block["task"].to_pylist():
            yield from self._run(*pickle.loads(task))


class SearchForDriver(Search):
    """Gives them as pickled pieces, or else the error that ends the run."""

    def _run(self, task: int, files: Mapping[int, tuple[int, str]]) -> Iterator[pa.Table]:
        try:
            for piece in pieces_of(task, self._tables(files)):
                yield pa.table({"piece": [pickle.dumps(piece)]})
        except Error as cause:
            yield pa.table({"piece": [pickle.dumps(cause)]})
