"""The two calls: from a model and inputs to a Ray Dataset, and from that to Parquet."""

import contextlib
import operator
import os
import pickle
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .. import _abi
from .._context import _read_device
from .._errors import ArgumentError, Error
from .._library import FilePath, build_info, choose
from .._pose import Pose
from .._store import _show
from . import _cluster
from ._listing import PICTURES, extension, list_files
from ._output import Output
from ._parcel import Parcel
from ._pieces import Piece, in_order
from ._places import locate
from ._schema import AnyModel, job_of, schema
from ._search import TABLE_BYTES
from ._share import choose_crew, cut_tasks

if TYPE_CHECKING:
    import ray.data

_DEATHS_AT_START = 8  # by Ray's default, one actor that is killed as it starts ends the run


@dataclass
class Summary:
    """What `write_parquet` wrote.

    Attributes:
        files: How many were read, the bad ones included.
        frames: The rows that have results.
        errors: The messages of the other rows, one for each bad file.
    """

    files: int = 0
    frames: int = 0
    errors: list[str] = field(default_factory=list)


def _device_of(model: AnyModel, device: str | None) -> str:
    if device is not None:
        code = choose("device", device, _abi.DEVICES)
    elif isinstance(model._device, str):
        code, _ = _read_device(model._device)
    else:
        code = model._device._options["device"]
    return next(name for name, number in _abi.DEVICES.items() if number == code)


def _count(name: str, value: int | None) -> int | None:
    if value is not None and operator.index(value) < 1:
        raise ArgumentError(f"{name} is {value}. Give 1 or more.")
    return value


def _adjust(context: "ray.data.DataContext", for_driver: bool) -> None:
    """The settings of one dataset."""
    import ray.util

    context.target_max_block_size = 1 if for_driver else TABLE_BYTES  # 1 sends each piece at once
    if for_driver:
        # The driver stores rows as they come, so it needs no budget. After a node has died, Ray
        # would charge its actors to that budget, and let the others' rows through at a trickle.
        context.op_resource_reservation_enabled = False
        # Nor may actors wait for the driver: it may itself be waiting for a piece that died with
        # its node, which is made again only when one of them has finished and left room.
        context.downstream_capacity_backpressure_ratio = None
    context.max_consecutive_actor_init_deaths = _DEATHS_AT_START
    # A pool that has shrunk grows again as soon as all its actors are busy.
    context.autoscaling_config.actor_pool_util_upscaling_threshold = 1.0
    if for_driver:  # which shows frames, where Ray would show pieces
        context.enable_progress_bars = False
        ray.util.log_once("ray_data_progress_manager_disabled")  # uses up Ray's warning about that


class _Run:
    """All that can be checked is checked on making one, before Ray starts."""

    def __init__(
        self,
        model: AnyModel,
        inputs: FilePath | Iterable[FilePath],
        recursive: bool,
        address: str | None,
        device: str | None,
        actors: int | None,
        threads: int | None,
        tracking: Mapping[str, Any] | None,
        filesystem: Any,
    ) -> None:
        job_of(model)
        self._device, self._tracking = _device_of(model, device), dict(tracking or {})
        self._actors, self._threads = _count("actors", actors), _count("threads", threads)
        if self._tracking:
            if not isinstance(model, Pose):
                raise ArgumentError("tracking is for a foveal.Pose. Leave it out.")
            model.tracker(**self._tracking)
        self._parcel, self.address = Parcel(model), _cluster.resolve(address)
        named = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
        _cluster.prepare_buckets(self.address, named)
        self._places = [locate(path, filesystem) for path in named]
        if not self._places:
            raise ArgumentError("There are no inputs. Name a folder, a file or a bucket's URI.")
        self.files = list_files(self._places, recursive)

    def dataset(self, for_driver: bool) -> tuple["ray.data.Dataset", int]:
        """Also gives the number of its tasks."""
        import ray
        import ray.data

        from ._actor import Orders, Search, SearchForDriver, task_block

        _cluster.connect(self.address)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        crew = choose_crew(nodes, self._device, len(self.files), self._actors, self._threads)
        names = (file.below or self._places[file.place].path for file in self.files)
        are_videos = [extension(name) not in PICTURES for name in names]
        tasks = list(enumerate(cut_tasks(are_videos, crew.actors)))
        blocks = ray.data.from_blocks([task_block(*task, self.files) for task in tasks])
        _adjust(blocks.context, for_driver)
        orders = Orders(
            self._parcel,
            None if _cluster.is_local(self.address) else ray.put(self._parcel.contents()),
            ray.get_runtime_context().get_node_id(),
            build_info()["version"],
            "cuda" if crew.gpu_share else "cpu",
            crew.threads,
            self._tracking,
            self._places,
        )
        # With a fixed size, the pool would wait for ever for the actors of a node that has died.
        pool = ray.data.ActorPoolStrategy(
            min_size=1,
            max_size=crew.actors,
            initial_size=crew.actors,
            # A second task hides the driver's delay. But of few videos, none may wait behind
            # another while an actor is idle.
            max_tasks_in_flight_per_actor=1 if 0 < sum(are_videos) < 8 * crew.actors else 2,
        )
        searched = blocks.map_batches(
            SearchForDriver if for_driver else Search,
            fn_constructor_args=[orders],
            batch_format="pyarrow",
            batch_size=1,  # a task
            compute=pool,
            num_cpus=crew.threads,
            num_gpus=crew.gpu_share,
        )
        return searched, len(tasks)


def dataset(
    model: AnyModel,
    inputs: FilePath | Iterable[FilePath],
    *,
    recursive: bool = False,
    address: str | None = None,
    device: str | None = None,
    actors: int | None = None,
    threads: int | None = None,
    tracking: Mapping[str, Any] | None = None,
    filesystem: Any = None,
) -> "ray.data.Dataset":
    """A lazy Ray Dataset with a row for each frame, and one for each bad file.

    Rows come as they are ready; sorting by "file" and "frame" gives the command's order.

    Args:
        model: A `foveal.Pose`, `Segmenter` or `ORB`. Each actor gets a copy, with its files.
        inputs: Folders, pictures and videos, as paths or URIs such as "s3://bucket/folder".
        recursive: Read the folders inside a folder too.
        address: A cluster's "HOST:PORT", "auto" or "local". By default the Ray that this process
            is connected to, or else $RAY_ADDRESS, or else a new Ray on this machine.
        device: "cpu", "cuda", or "auto" for the cluster's GPUs if it has any. By default the one
            that the model was made with.
        actors: The most that run at once. By default one for each core or GPU; more share GPUs.
        threads: The cores of each actor.
        tracking: For poses in videos: options of `Pose.track`, such as {"ids": True}.
        filesystem: One of `pyarrow.fs`, which holds the inputs.
    """
    run = _Run(model, inputs, recursive, address, device, actors, threads, tracking, filesystem)
    return run.dataset(for_driver=False)[0]


def _delivered(searched: "ray.data.Dataset") -> Generator[Piece, None, None]:
    import ray.exceptions

    try:
        batches: Any = iter(searched.iter_batches(batch_size=None, batch_format="pyarrow"))
        with contextlib.closing(batches):  # which stops the actors
            for cell in (cell for batch in batches for cell in batch["piece"]):
                if isinstance(piece := pickle.loads(cell.as_buffer()), Error):
                    raise piece
                yield piece
    except ray.exceptions.RayError as cause:
        raise Error(
            "Ray could not finish the run. Check that every node has foveal[ray] and enough "
            f"memory, or give fewer actors. Ray says: {cause}"
        ) from cause


def _counted(tables: Iterable[pa.Table], summary: Summary, total: int) -> Iterator[pa.Table]:
    for table in tables:
        errors = table["error"].drop_null().to_pylist()
        summary.errors += errors
        summary.frames += len(table) - len(errors)
        summary.files = table["file"][-1].as_py() + 1
        _show(f"File {summary.files} of {total}: {summary.frames} frames")
        yield table


def write_parquet(
    model: AnyModel,
    inputs: FilePath | Iterable[FilePath],
    output: FilePath,
    *,
    recursive: bool = False,
    address: str | None = None,
    device: str | None = None,
    actors: int | None = None,
    threads: int | None = None,
    tracking: Mapping[str, Any] | None = None,
    filesystem: Any = None,
    output_filesystem: Any = None,
) -> Summary:
    """Writes the rows of `dataset`, whose options these are, in the order of files and frames.

    Args:
        output: A new or empty folder, as a path or a URI. Only this process needs to reach it.
            Its Parquet files appear when the whole run has succeeded.
        output_filesystem: One of `pyarrow.fs`, which holds the output.
    """
    run = _Run(model, inputs, recursive, address, device, actors, threads, tracking, filesystem)
    summary = Summary()
    _cluster.prepare_buckets(run.address, [output])
    with Output(locate(output, output_filesystem)) as folder:
        searched, tasks = run.dataset(for_driver=True)
        pieces = _delivered(searched)
        try:
            tables = in_order(pieces, tasks)
            folder.write(_counted(tables, summary, len(run.files)), schema(model))
        finally:
            pieces.close()
            _show("")
    return summary
