"""DLPack's capsules, for memory that NumPy cannot read: https://dmlc.github.io/dlpack/"""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy as np

from ._errors import ArgumentError

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
LEGACY_STREAM, NO_STREAM = 1, -1
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BOOL = 6


class DLTensor(ctypes.Structure):
    """What the pointer in a capsule named "dltensor" starts with."""

    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def tensor_in(capsule: object) -> DLTensor:
    """Looks without consuming, so the memory stays valid for as long as the capsule is kept."""
    return DLTensor.from_address(_capsule_pointer(capsule, b"dltensor"))


def dtype_of(tensor: DLTensor) -> np.dtype[Any]:
    kind = _KINDS.get(tensor.code, "an unknown kind of bits: ")
    name = "bool" if tensor.code == _BOOL else f"{kind}{tensor.bits}"
    if name not in np.sctypeDict or tensor.lanes != 1:
        raise ArgumentError(f"The tensor's type is {name}, which foveal cannot read. Convert it.")
    return np.dtype(name)
