"""Runs an operation on XLA's memory and stream, when a compiled JAX function comes to it."""

import ctypes
import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._array_kinds import Description
from .._elements import ELEMENTS
from .operation import operation_from

# By XLA's numbers for them.
_DTYPES = {
    **dict(enumerate(["bool", "int8", "int16", "int32", "int64"], 1)),
    **dict(enumerate(["uint8", "uint16", "uint32", "uint64", "float16", "float32", "float64"], 6)),
    **{15: "complex64", 16: "bfloat16", 18: "complex128"},
}

# An address, XLA's number for a dtype, and a shape.
_Memory = tuple[int, int, tuple[int, ...]]


class _Running(threading.local):
    # -1 for the CPU.
    card = -1
    stream = 0
    # The one that is to be given out next comes first.
    results: list["Lent"]


_running = _Running()


class Lent:
    """A row-major array of XLA's. It is ours only while its operation runs."""

    __slots__ = ("_element", "address", "card", "dtype", "ndim", "shape", "stream")

    def __init__(self, address: int, element: int, shape: tuple[int, ...]) -> None:
        self.address, self._element, self.shape = address, element, shape
        self.dtype, self.ndim = _DTYPES[element], len(shape)
        self.card, self.stream = _running.card, _running.stream

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """For the checks that are made only on the CPU."""
        size = math.prod(self.shape) * ELEMENTS[self.dtype].bytes
        memory = (ctypes.c_char * size).from_address(self.address)
        return np.frombuffer(memoryview(memory), self.dtype).reshape(self.shape)

    def astype(self, dtype: Any) -> np.ndarray:
        return np.asarray(self).astype(dtype)

    def tolist(self) -> Any:
        return np.asarray(self).tolist()

    def described(self) -> Description:
        size, shape = ELEMENTS[self.dtype].bytes, self.shape
        strides = tuple([math.prod(shape[k:]) for k in range(1, self.ndim + 1)])
        return self.address, self.card, self._element, size, shape, strides, size

    def next_result(self, shape: Sequence[int], dtype: str | None) -> "Lent":
        """In place of a new array. An operation asks for its results in their order, and for
        lines with no points it may then ask again."""
        results, wanted = _running.results, (tuple(shape), dtype or self.dtype)
        result = next(each for each in results if (each.shape, each.dtype) == wanted)
        results.remove(result)
        results.append(result)
        return result


def current_stream(card: int) -> int:
    return _running.stream


def run(call: tuple[str, int, int, list[_Memory], list[_Memory]]) -> None:
    text, _running.card, _running.stream, arrays, results = call
    operation = operation_from(text)
    lent = [Lent(*each) for each in arrays]
    _running.results = [Lent(*each) for each in results]
    operation.run(lent, _running.results.pop(0) if operation.writes_lines else None)
