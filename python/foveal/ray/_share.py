"""How many actors there are, what each one gets, and which files make a task."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .._errors import ArgumentError, DeviceError

_MOST_PICTURES = 256
_GPU_THREADS = 8


class Crew(NamedTuple):
    actors: int
    threads: int
    gpu_share: float


def _gpu_crew(nodes: Sequence[tuple[int, int]], actors: int | None, threads: int | None) -> Crew:
    total = sum(gpus for _, gpus in nodes)
    each = math.ceil((actors or total) / total)
    threads = threads or max(1, min(_GPU_THREADS, *(cpus // (gpus * each) for cpus, gpus in nodes)))
    room = sum(min(cpus // threads, gpus * each) for cpus, gpus in nodes)
    # Ray counts in ten-thousandths, and shares that were rounded up would not fit.
    return Crew(min(actors or room, room), threads, (10000 // each) / 10000)


def _cpu_crew(cores: Sequence[int], files: int, actors: int | None, threads: int | None) -> Crew:
    def room(threads: int) -> int:
        return sum(count // threads for count in cores)

    wanted = min(actors or files, files)
    threads = threads or max((n for n in range(1, max(cores) + 1) if room(n) >= wanted), default=1)
    return Crew(min(wanted, room(threads)), threads, 0)


def choose_crew(
    resources: Sequence[Mapping[str, float]],
    device: str,
    files: int,
    actors: int | None,
    threads: int | None,
) -> Crew:
    """Fills the nodes that have these `resources`. With few files, each actor gets more threads."""
    nodes = [(int(node.get("CPU", 0)), int(node.get("GPU", 0))) for node in resources]
    with_gpus = [(cpus, gpus) for cpus, gpus in nodes if cpus and gpus]
    if device == "cuda" and not with_gpus:
        raise DeviceError(
            "No node of the Ray cluster has a GPU. Start nodes with `ray start --num-gpus N`, or "
            "give the device 'cpu'."
        )
    if device != "cpu" and with_gpus:
        crew = _gpu_crew(with_gpus, actors, threads)
    else:
        crew = _cpu_crew([cpus for cpus, _ in nodes], files, actors, threads)
    if not crew.actors:
        raise ArgumentError(
            f"No node of the Ray cluster has the {crew.threads} CPUs that an actor needs. Give "
            "fewer threads, or add a node."
        )
    return crew._replace(actors=min(crew.actors, files))


def cut_tasks(are_videos: Sequence[bool], actors: int) -> Iterator[range]:
    """A video is a task. Runs of pictures get shorter towards the end, so actors end together."""
    start, count = 0, len(are_videos)
    while start < count:
        most = min(_MOST_PICTURES, math.ceil((count - start) / (4 * actors)))
        end = start + 1
        while end < start + most and not (are_videos[start] or are_videos[end]):
            end += 1
        yield range(start, end)
        start = end
