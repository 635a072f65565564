"""Builds a graph in code."""

import copy
import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _abi
from ._context import Reopenable
from ._errors import ArgumentError, LimitError
from ._library import Handle, c_text, call, choose, lib

_TYPE_WORDS = {"float16": "half", "float32": "float", "float64": "double"}
_PYTHON_NUMBERS = {"float64": "float32", "int64": "int32"}


def _described(name: str, dtype: DTypeLike, shape: Sequence[int | None] | None) -> _abi.fv_tensor:
    code = choose("dtype", np.dtype(dtype).name, _abi.DTYPES)
    tensor = _abi.fv_tensor(c_text(name), code, -1 if shape is None else len(shape))
    if tensor.rank > _abi.MAX_RANK:
        raise LimitError(f"{name!r} has {tensor.rank} axes, past the limit of {_abi.MAX_RANK}.")
    for axis, size in enumerate(shape or ()):
        tensor.dims[axis] = -1 if size is None else size
    return tensor


def _text(value: object) -> str:
    if isinstance(value, np.ndarray | np.generic):
        return _text(value.tolist())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, str):
        return '"' + "".join(f"\\{byte:03o}" for byte in value.encode()) + '"'
    if isinstance(value, np.dtype | type):
        name = np.dtype(value).name
        return f"DT_{_TYPE_WORDS.get(name, name).upper()}"
    if value is None or isinstance(value, int | float):
        return "-1" if value is None else repr(value).lower()
    raise TypeError(f"An attribute is a number, a string, a dtype or a list, not {value!r}.")


def _add_input(
    builder: Handle, name: str, dtype: DTypeLike, shape: Sequence[int | None] | None
) -> None:
    call(lib.fv_builder_input, builder, _described(name, dtype, shape))


def _add_constant(builder: Handle, name: str, array: NDArray[Any]) -> None:
    tensor = _described(name, array.dtype, array.shape)
    tensor.data = array.ctypes.data
    call(lib.fv_builder_constant, builder, tensor)


def _add_node(builder: Handle, name: str, op: str, inputs: Sequence[str], attributes: str) -> None:
    names = (ctypes.c_char_p * len(inputs))(*map(c_text, inputs))
    call(
        lib.fv_builder_node,
        *(builder, c_text(name), c_text(op), names, len(inputs), c_text(attributes)),
    )


class Builder(Reopenable):
    """A graph made of TensorFlow's operators, for `Session`. Each method returns the node's name.

    One thread at a time may add to it.
    """

    def __init__(self) -> None:
        self._steps: list[tuple[Callable[..., None], tuple[Any, ...]]] = []

    def _open(self) -> Handle:
        builder = Handle(lib.fv_builder_free, lib.fv_builder_create())
        for add, arguments in self._steps:
            add(builder, *arguments)
        return builder

    def _add(self, add: Callable[..., None], name: str, *arguments: object) -> str:
        add(self._handle(), name, *arguments)
        self._steps.append((add, (name, *arguments)))
        return name

    def __copy__(self) -> "Builder":
        other = Builder()
        other._steps = copy.copy(self._steps)
        return other

    def input(
        self, name: str, dtype: DTypeLike = "float32", shape: Sequence[int | None] | None = None
    ) -> str:
        """A tensor that runs must feed. None leaves a size, or the whole shape, open."""
        return self._add(_add_input, name, dtype, None if shape is None else tuple(shape))

    def constant(self, name: str, value: ArrayLike) -> str:
        """A copy of `value`. Python's numbers become float32 or int32, as in TensorFlow."""
        dtype = np.asarray(value).dtype.name
        if not hasattr(value, "dtype"):
            dtype = _PYTHON_NUMBERS.get(dtype, dtype)
        choose("dtype", dtype, _abi.DTYPES)
        return self._add(_add_constant, name, np.array(value, dtype, order="C"))

    def node(self, name: str, op: str, /, *inputs: str, **attributes: object) -> str:
        """Such as `node("y", "Conv2D", "x", "w", strides=[1, 2, 2, 1], padding="SAME")`.

        An input is an earlier node's "name", its further result "name:1", or "^name", which only
        has to run first. Give a type as `numpy.float32` or a `numpy.dtype`.
        """
        if not all(isinstance(source, str) for source in inputs):
            raise ArgumentError(f"The inputs of {name!r} must be names. Add arrays as constants.")
        text = " ".join(f"{key}: {_text(value)}" for key, value in attributes.items())
        return self._add(_add_node, name, op, inputs, text)

    def __repr__(self) -> str:
        return f"<foveal.Builder: {len(self._steps)} nodes>"
