"""Joins a Ray cluster, or starts a Ray that keeps to this machine."""

import contextlib
import logging
import os
import socket
from collections.abc import Iterable, Iterator
from unittest import mock

from .._errors import ArgumentError, Error, FileError
from .._library import FilePath
from .._settings import timeout

_NO_EC2 = "AWS_EC2_METADATA_DISABLED"
_joined: dict[str, str] = {}  # the address that was given, by the id of the driver's node


def _given_address() -> str | None:
    import ray

    return _joined.get(ray.get_runtime_context().get_node_id())


def resolve(address: str | None) -> str:
    """The address to give to `connect`, which is "connected" if this process is."""
    import ray

    if ray.is_initialized():
        if address not in (None, "auto", _given_address(), ray.get_runtime_context().gcs_address):
            raise ArgumentError(
                f"The address is {address}, but this process is connected to another Ray. Leave "
                "the address out, or call ray.shutdown() first."
            )
        return "connected"
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    if "://" in address:
        raise ArgumentError(
            f"The address is {address}, but Ray Data must run on a node of the cluster. Run there "
            "with the head's HOST:PORT, or use `ray job submit`."
        )
    return address


def is_local(address: str) -> bool:
    """Whether it is a Ray that foveal starts, whose actors all have the driver's disk."""
    return (_given_address() if address == "connected" else address) == "local"


def prepare_buckets(address: str, paths: Iterable[FilePath]) -> None:
    """Without keys the AWS SDK asks EC2's metadata service, wherever it runs."""
    if is_local(address) and any(os.fsdecode(path).lower().startswith("s3://") for path in paths):
        os.environ.setdefault(_NO_EC2, "true")


@contextlib.contextmanager
def keeping_to_itself() -> Iterator[None]:
    """The nodes that start meanwhile listen on loopback, and contact no other host.

    Left alone, Ray finds its address by the route to a public DNS server, and asks Google about
    TPUs. Its API server asks three clouds where it runs, even with the dashboard and the usage
    statistics off, and has no switch. A patch whose target is gone fails, as it should.
    """
    from ray._private import accelerators, node, ray_constants

    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")  # Ray Data reads it at each run
    inherited = {
        ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0",
        _NO_EC2: os.getenv(_NO_EC2, "true"),
    }
    tpus = accelerators.TPUAcceleratorManager
    with (
        mock.patch.dict(os.environ, inherited),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch.object(tpus, "get_current_node_num_accelerators", return_value=0),
        mock.patch.object(node.Node, "start_api_server"),
    ):
        yield


def _knock(address: str) -> None:
    """Ray itself would try for many minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 65536):
        raise ArgumentError(f"The address is {address!r}. Give HOST:PORT, auto or local.")
    socket.create_connection((host.strip("[]"), int(port)), timeout()).close()


def _usable_cores() -> int:
    """Ray heeds a container's limit, but not `taskset` or a batch scheduler's binding."""
    from ray._private.utils import get_num_cpus

    return max(1, min(len(os.sched_getaffinity(0)), int(get_num_cpus(True))))


def _hush_ray_data() -> None:
    """Its notes stay in its log files."""
    import ray.data

    for handler in logging.getLogger(ray.data.__name__).handlers:
        if handler.name == "console":
            handler.setLevel(logging.WARNING)


def connect(address: str) -> None:
    """Takes what `resolve` gave. Ray stays connected until the process ends."""
    import ray

    if address == "connected":
        return
    try:
        if address not in ("auto", "local"):
            _knock(address)
        cores = _usable_cores() if address == "local" else None
        with keeping_to_itself():
            ray.init(
                address, num_cpus=cores, include_dashboard=False, logging_level=logging.WARNING
            )
    except Error:
        raise
    except ray.exceptions.AuthenticationError as cause:
        raise FileError(f"The Ray cluster at {address} wants its token. {cause}") from None
    except Exception as cause:  # Ray's time-outs have no class of their own
        if address == "local":
            raise Error(f"Ray could not start: {cause} See its logs, in /tmp/ray.") from cause
        if not isinstance(cause, OSError):
            raise Error(f"The Ray cluster at {address} could not be joined: {cause}") from cause
        raise FileError(
            f"No Ray cluster answers at {address} ({cause.strerror or cause}). Give the address "
            "that `ray start --head` printed, and run on a node of that cluster."
        ) from None
    _joined[ray.get_runtime_context().get_node_id()] = address
    _hush_ray_data()
