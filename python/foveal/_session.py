"""Runs a trained network."""

import copy
import ctypes
import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from threading import current_thread, main_thread
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._arrays import HOST, DeviceArray, SupportsDLPack, array_at, borrow, check_reach
from ._builder import Builder
from ._context import Context, Model
from ._errors import ArgumentError, LimitError
from ._jobs import Job
from ._library import FilePath, Handle, absolute, c_text, call, choose, create, lib, options

Tensor: TypeAlias = ArrayLike | SupportsDLPack
Inputs: TypeAlias = Mapping[str, Tensor] | tuple[Tensor, ...] | Tensor
Names: TypeAlias = str | Iterable[str] | None

_CODES = {np.dtype(name): code for name, code in _abi.DTYPES.items()}
_DTYPES = {code: dtype for dtype, code in _CODES.items()}
_REQUEST_SIZE = ctypes.sizeof(_abi.fv_request)


@dataclass(frozen=True)
class TensorInfo:
    """An input or output. None stands for whatever the file does not say, a dimension too."""

    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int | None, ...] | None


def _describe(tensor: _abi.fv_tensor) -> TensorInfo:
    dims = tuple(None if dim < 0 else dim for dim in tensor.dims[: tensor.rank])
    shape = None if tensor.rank < 0 else dims
    return TensorInfo(os.fsdecode(tensor.name), _DTYPES.get(tensor.dtype), shape)


def _c_names(names: str | Iterable[str]) -> tuple[Any, int]:
    if isinstance(names, Mapping):
        raise TypeError("The inputs come first: run({name: array}, [names of outputs]).")
    encoded = [c_text(name) for name in ([names] if isinstance(names, str) else names)]
    return (ctypes.c_char_p * len(encoded))(*encoded), len(encoded)


class Session(Model):
    """A TensorFlow, TensorFlow Lite, Caffe or ONNX network.

    Any number of threads may run it at once. It pickles as its path and its options, so in
    another process its variables start afresh.

    Args:
        path: A file, a SavedModel's folder or a `Builder`. Files are mapped: leave them unchanged
            while the session lives.
        weights: Caffe's .caffemodel, or a TensorFlow checkpoint.
        device: "auto", "cpu", "cuda", "cuda:N" or a `Context`.
        precision: "float32", "float16" on a GPU or "bf16" on a CPU that has it. Inputs and outputs
            keep their types.
    """

    def __init__(
        self,
        path: FilePath | Builder,
        weights: FilePath | None = None,
        *,
        device: str | Context = "auto",
        precision: str = "float32",
    ) -> None:
        self._path = copy.copy(path) if isinstance(path, Builder) else absolute(path)
        self._options: dict[str, Any] = {
            "precision": choose("precision", precision, _abi.PRECISIONS),
            "weights": None if weights is None else c_text(absolute(weights)),
        }
        super().__init__(device)

    def _open(self) -> Handle:
        filled = options(_abi.fv_session_options, **self._options)
        context = self.context._handle()
        if isinstance(self._path, Builder):
            graph = self._path._open()
            return create(lib.fv_session_build, lib.fv_session_free, context, graph, filled)
        return create(lib.fv_session_open, lib.fv_session_free, context, c_text(self._path), filled)

    def _ports(self, get: Callable[[Handle, int], Any]) -> tuple[TensorInfo, ...]:
        session = self._handle()
        ports = itertools.takewhile(bool, (get(session, index) for index in itertools.count()))
        return tuple(_describe(port.contents) for port in ports)

    @property
    def inputs(self) -> tuple[TensorInfo, ...]:
        """As the file declares them."""
        return self._ports(lib.fv_session_input)

    @property
    def outputs(self) -> tuple[TensorInfo, ...]:
        """As the file declares them."""
        return self._ports(lib.fv_session_output)

    def _numbers(self, value: object, key: str | int) -> NDArray[Any]:
        """Python's numbers have no width, so they take the input's type if it is of their kind."""
        array = np.asarray(value)
        ports = [port for index, port in enumerate(self.inputs) if key in (index, port.name)]
        dtype = ports[0].dtype if ports else None
        is_whole = array.dtype.kind in "biu"
        fits = dtype is not None and (is_whole or array.dtype.kind == dtype.kind)
        return np.asarray(value, dtype) if fits else array

    def _feed(self, feed: _abi.fv_tensor, key: str | int, value: object) -> NDArray[Any]:
        """Fills `feed`, and gives the array that it points to."""
        if type(value) in (list, tuple, int, float, bool):
            value = self._numbers(value, key)
        array, place = borrow(value)
        if place is not HOST:
            check_reach(self, place)
            feed.memory, _, feed.stream = place
        flags = array.flags
        if not (flags.c_contiguous and flags.aligned and array.dtype.isnative):
            if place.memory == _abi.MEMORY_DEVICE:
                raise ArgumentError(
                    f"Input {key!r} has gaps or its axes swapped. Make it contiguous."
                )
            array = np.array(array, array.dtype.newbyteorder("="), order="C")
            feed.memory = _abi.MEMORY_HOST
        if (code := _CODES.get(array.dtype)) is None:
            raise ArgumentError(
                f"Input {key!r} is of type {array.dtype}. Give one of: {', '.join(_abi.DTYPES)}."
            )
        if (rank := array.ndim) > _abi.MAX_RANK:
            raise LimitError(f"Input {key!r} has {rank} axes, past the limit of {_abi.MAX_RANK}.")
        if isinstance(key, str):
            feed.name = c_text(key)
        feed.dtype, feed.rank, feed.data = code, rank, array.ctypes.data
        feed.dims[:rank] = array.shape
        return array

    def _request(
        self, inputs: Inputs, outputs: Names, targets: Names, on_device: bool
    ) -> _abi.fv_request:
        given: Iterable[tuple[Any, Any]]
        if isinstance(inputs, np.ndarray):
            given, count = ((0, inputs),), 1
        elif isinstance(inputs, dict | Mapping):
            given, count = inputs.items(), len(inputs)
        else:
            ordered = inputs if isinstance(inputs, tuple) else (inputs,)
            given, count = enumerate(ordered), len(ordered)
        feeds = (_abi.fv_tensor * count)()
        memory = _abi.MEMORY_DEVICE if on_device else _abi.MEMORY_HOST
        request = _abi.fv_request(_REQUEST_SIZE, memory, feeds, count)
        if outputs is not None:
            request.fetches, request.fetch_count = _c_names(outputs)
        if targets is not None:
            request.targets, request.target_count = _c_names(targets)
        pairs: Iterable[tuple[int, tuple[Any, Any]]] = enumerate(given)
        request.borrowed = [self._feed(feeds[i], key, x) for i, (key, x) in pairs]
        return request

    def _collect(self, results: Handle, on_device: bool) -> dict[str, Any]:
        address = results._as_parameter_
        arrays: dict[str, Any] = {}
        for index in range(lib.fv_outputs_count(address)):
            tensor = lib.fv_outputs_get(address, index)[0]
            shape = tuple(tensor.dims[: tensor.rank])
            array = array_at(tensor.data, shape, _DTYPES[tensor.dtype], results)
            arrays[os.fsdecode(tensor.name)] = array
        if on_device:
            gpu = self.context._options["cuda_index"]
            return {name: DeviceArray(array, gpu) for name, array in arrays.items()}
        return arrays

    @overload
    def run(
        self,
        inputs: Inputs = (),
        outputs: Names = None,
        *,
        targets: Names = None,
        on_device: Literal[False] = False,
    ) -> dict[str, NDArray[Any]]: ...

    @overload
    def run(
        self,
        inputs: Inputs = (),
        outputs: Names = None,
        *,
        targets: Names = None,
        on_device: Literal[True],
    ) -> dict[str, DeviceArray]: ...

    def run(
        self,
        inputs: Inputs = (),
        outputs: Names = None,
        *,
        targets: Names = None,
        on_device: bool = False,
    ) -> dict[str, Any]:
        """Computes only what is asked for, and gives each result under its name, in order.

        Args:
            inputs: One array or tensor, a tuple of them in the order of `inputs`, or a dict from
                the name of any tensor of the graph.
            outputs: Names of any tensors. With no targets either, the network's own outputs.
            targets: Names of what to compute but not return.
            on_device: Leave the results on the GPU, as `DeviceArray`s.
        """
        session = self._handle()
        if lib.fv_session_has_loops(session) and current_thread() is main_thread():
            job = self.submit(inputs, outputs, targets=targets, on_device=on_device)
            try:
                return job.result()  # which, unlike a wait in C, hears Ctrl-C
            finally:
                job.cancel()
        request = self._request(inputs, outputs, targets, on_device)
        results = Handle(lib.fv_outputs_free, lib.fv_outputs_create())
        call(lib.fv_session_run, session, request, results)
        return self._collect(results, on_device)

    def submit(
        self,
        inputs: Inputs = (),
        outputs: Names = None,
        *,
        targets: Names = None,
        on_device: bool = False,
    ) -> Job[dict[str, Any]]:
        """Starts a run in the background."""
        session = self._handle()
        request = self._request(inputs, outputs, targets, on_device)
        results = Handle(lib.fv_outputs_free, lib.fv_outputs_create())
        arguments = session, request, results
        return Job(lib.fv_session_submit, arguments, lambda: self._collect(results, on_device))

    def save(self, prefix: FilePath) -> None:
        """Writes the variables as a TensorFlow checkpoint: `prefix`.index and a data file."""
        call(lib.fv_session_save, self._handle(), c_text(prefix))

    def __repr__(self) -> str:
        return f"<foveal.Session: {self._path} on {self.context.description}>"
