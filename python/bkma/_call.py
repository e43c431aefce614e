"""One call of an operator: its arrays, where it runs, and what it returns."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arguments import integer
from ._frameworks import NumPy, framework_of
from ._native import Buffer, Coefficients

if TYPE_CHECKING:
    from ._native import _Step

FULL_FLOATS = ("float64", "float32")
ALL_FLOATS = (*FULL_FLOATS, "float16", "bfloat16")
# More than this on the host, beside an array on a GPU, is more likely a mistake than a table.
MOST_HOST_COEFFICIENTS = 2**20


def as_array(name: str, given: Any) -> tuple[Any, NumPy]:
    if framework := framework_of(given):
        return given, framework
    try:
        return np.asarray(given), NumPy()
    except (TypeError, ValueError) as cause:
        raise TypeError(f"{name} is not an array of numbers: {cause}") from None


def _place(buffer: Buffer) -> str:
    return "the CPU" if buffer.device is None else f"CUDA device {buffer.device}"


class Call:
    def __init__(self, x: Any, out: Any, dtypes: Sequence[str], name: str = "x") -> None:
        self._name = name
        self._x, self._framework = as_array(name, x)
        self._dtype = self._framework.dtype(self._x)
        if self._dtype not in dtypes:
            remedy = f"convert it with {self._framework.to_float.format(name)}"
            if self._dtype.startswith("complex"):
                remedy = f"pass {name}.real and {name}.imag in two calls"
            raise TypeError(
                f"{name} has dtype {self._dtype}, but must be {' or '.join(dtypes)}; {remedy}"
            )
        self._out = out
        self._out_framework = framework_of(out)
        if out is not None and self._out_framework is None:
            raise TypeError(f"out is a {type(out).__name__}, not a NumPy, PyTorch or CuPy array")
        leader, array = (
            (self._out_framework, out) if self._out_framework else (self._framework, self._x)
        )
        self._stream = leader.stream(array)
        # A framework frees its memory in the order of its own stream, which ours may not be.
        self._leader = type(leader)
        self._waits = False
        # Steps point into their coefficients' memory, so it is held until they have run.
        self._held: list[Buffer] = []
        self.input = self._buffer(name, self._x, self._framework)

    def coefficients(self, name: str, given: Any) -> Coefficients:
        array, framework = as_array(name, given)
        dtype = framework.dtype(array)
        if dtype not in ALL_FLOATS:
            if not dtype.startswith(("int", "uint", "bool", "float", ">")):
                raise TypeError(f"{name} has dtype {dtype}, but must hold real numbers")
            array = framework.as_float(array)
        buffer = self._buffer(name, array, framework)
        if buffer.device == self.input.device and framework_of(given):
            return buffer.viewed()
        small = not framework_of(given) or math.prod(buffer.shape) <= MOST_HOST_COEFFICIENTS
        if buffer.device is not None or not small:
            raise ValueError(self._apart(name, buffer))
        return buffer.copied()

    def new(self, shape: Sequence[int]) -> tuple[Any, Buffer]:
        """An array of the caller's kind, for `result` to return once it is written."""
        if not self._framework.has_streams:
            return None, self.input.empty(shape)
        array = self._framework.empty(self._x, shape)
        return array, self._buffer("out", array, self._framework)

    @staticmethod
    def result(array: Any, buffer: Buffer) -> Any:
        return buffer.to_jax() if array is None else array

    def run(self, step: "_Step", axis: int, shape: Sequence[int] | None = None) -> Any:
        """`shape` is the result's, if that is not the input's."""
        axis = integer("axis", axis)
        shape = self.input.shape if shape is None else shape
        out, output = self._output(shape)
        try:
            step.run(self.input, output, axis, self._stream, self._waits)
        except ValueError as refusal:
            # The library does not know our names for these two.
            named = str(refusal).replace("the output", "out").replace("the input", self._name)
            raise type(refusal)(named) from None
        if self._out_framework:
            self._out_framework.mark_written(out)
        return self.result(out, output)

    def _buffer(self, name: str, array: Any, framework: NumPy) -> Buffer:
        if array.ndim > 8:
            raise ValueError(f"{name} has {array.ndim} axes, but at most 8 are allowed; merge some")
        foreign = type(framework) is not self._leader or not framework.has_streams
        buffer = framework.buffer(name, array, self._stream if foreign else None)
        self._held.append(buffer)
        self._waits |= foreign and buffer.device is not None
        return buffer

    def _apart(self, name: str, buffer: Buffer) -> str:
        return (
            f"{name} is on {_place(buffer)}, but {self._name} is on {_place(self.input)}; "
            "move one to the other's device"
        )

    def _output(self, shape: Sequence[int]) -> tuple[Any, Buffer]:
        if self._out_framework:
            return self._out, self._checked_output(self._out_framework, shape)
        if not self._framework.has_streams:
            return self.new(shape)
        if shape == self.input.shape:
            out = self._framework.empty_like(self._x)
        elif abs(self.input.strides[-2]) < abs(self.input.strides[-1]):
            out = self._framework.empty(self._x, [*shape[:-2], shape[-1], shape[-2]]).swapaxes(
                -1, -2
            )
        else:
            return self.new(shape)
        return out, self._buffer("out", out, self._framework)

    def _checked_output(self, framework: NumPy, shape: Sequence[int]) -> Buffer:
        if reason := framework.why_unwritable(self._out):
            raise ValueError(f"out {reason}; omit out to get a new array, or pass a writable copy")
        if (dtype := framework.dtype(self._out)) != self._dtype:
            raise TypeError(f"out has dtype {dtype}, but {self._name} has dtype {self._dtype}")
        output = self._buffer("out", self._out, framework)
        if output.device != self.input.device:
            raise ValueError(self._apart("out", output))
        if output.shape != shape:
            raise ValueError(
                f"out has shape {tuple(output.shape)}, but the result has shape {tuple(shape)}"
            )
        return output
