"""One call of an operator: its arrays, where it runs, and what it returns."""

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn, Protocol

import numpy as np

from ._arguments import integer, real
from ._elements import ELEMENTS, complex_of, computed_as, is_inexact, part_of
from ._frameworks import Jax, NumPy, framework_of
from ._native import Buffer, Coefficients, Plan, Progress
from ._tensors import check_listed_tensors

FULL_FLOATS = ("float64", "float32")
HALF_FLOATS = ("float16", "bfloat16")
ALL_FLOATS = (*FULL_FLOATS, *HALF_FLOATS)
COMPLEX = ("complex128", "complex64")
FULL_NUMBERS = (*FULL_FLOATS, *COMPLEX)
ALL_NUMBERS = (*ALL_FLOATS, *COMPLEX)
# More than this on the host, beside an array on a GPU, is more likely a mistake than a table.
MOST_HOST_COEFFICIENTS = 2**20

# Makes a new array for a result, given the input. It refers to no array, so a plan may keep it.
Allocator = Callable[[Any], Any]
# A call that succeeds adds itself to this list, for the code that keeps its plan.
FINISHED_CALLS: ContextVar[list["Call"]] = ContextVar("bkma.finished_calls")
# While this is set, a call raises `Explained` in place of running.
EXPLAINING = ContextVar("bkma.explaining", default=False)


class Runnable(Protocol):
    def run(
        self, x: Buffer, out: Buffer, axis: int, stream: int, foreign: Sequence[int], /
    ) -> Plan | None: ...
    def explain(self, x: Buffer, out: Buffer, axis: int, /) -> str: ...


class Explained(Exception):
    """Its arguments are the plan in words, and the source that was generated."""


def as_array(name: str, given: Any) -> tuple[Any, NumPy]:
    if framework := framework_of(given):
        return given, framework
    check_listed_tensors(name, given)
    try:
        return np.asarray(given), NumPy()
    except (TypeError, ValueError, RuntimeError) as cause:
        raise TypeError(f"{name} is not an array of numbers: {cause}") from None


def framework_of_out(out: Any) -> NumPy:
    if (framework := framework_of(out)) is None:
        raise TypeError(f"out is a {type(out).__name__}, not a NumPy, PyTorch or CuPy array")
    return framework


def check_writable(out: Any, framework: NumPy) -> None:
    if reason := framework.why_unwritable(out):
        raise ValueError(f"out {reason}; omit out to get a new array, or pass a writable copy")


def check_out_shape(own: Sequence[int], wanted: Sequence[int]) -> None:
    if tuple(own) != tuple(wanted):
        raise ValueError(f"out has shape {tuple(own)}, but the result has shape {tuple(wanted)}")


def has_channels_last(strides: Sequence[int]) -> bool:
    """A result of another shape keeps this order of its axes, as a convolution layer's does."""
    return len(strides) in (2, 3) and abs(strides[-2]) < abs(strides[-1])


def _place(buffer: Buffer) -> str:
    return "the CPU" if buffer.device is None else f"CUDA device {buffer.device}"


def _check_byte_order(name: str, array: Any) -> None:
    if isinstance(array, np.ndarray) and not array.dtype.isnative:
        raise TypeError(
            f"{name} has dtype {array.dtype}, whose byte order is not this machine's; "
            f"convert it with {name}.astype({name}.dtype.newbyteorder('='))"
        )


def _as_floats(name: str, array: Any, framework: NumPy) -> Any:
    native = array.dtype.newbyteorder("=") if isinstance(array, np.ndarray) else None
    dtype = framework.dtype(array) if native is None else str(native)
    if dtype == "object":
        # NumPy keeps fractions, and integers of over 64 bits, as objects.
        numbers = [real(f"an element of {name}", each) for each in array.flat]
        return np.reshape(numbers, array.shape)
    if not dtype.startswith(("int", "uint", "bool", "float")):
        raise TypeError(f"{name} has dtype {dtype}, but must hold real numbers")
    return framework.as_float(array)


def raise_explained(name: str, raised: BaseException, has_out: bool, reached: Progress) -> NoReturn:
    """Raises the exception of a plan's run in the caller's terms. `name` is the input's."""
    if isinstance(raised, ValueError):
        # The library does not know our names for these two.
        named = str(raised).replace("the output", "out").replace("the input", name)
        raise type(raised)(named) from None
    state = "bkma stopped, and changed none of its arguments"
    if has_out and reached is not Progress.untouched:
        how = "partly" if reached is Progress.partly_written else "wholly"
        state = f"bkma stopped, and out is {how} written"
    if isinstance(raised, KeyboardInterrupt):
        raised.args += (state,)
    elif reached is Progress.partly_written:
        vars(raised).setdefault("__notes__", []).append(state)
    try:
        raise raised
    finally:
        # Its traceback holds this frame, and such a cycle would keep the call's arrays alive.
        del raised


class Call:
    def __init__(self, x: Any, out: Any, dtypes: Sequence[str], name: str = "x") -> None:
        self._name = name
        self._x, self._framework = as_array(name, x)
        self.dtype = self._framework.dtype(self._x)
        self._check_dtype(dtypes)
        self._out = out
        self._out_framework = None if out is None else framework_of_out(out)
        # Steps point into their coefficients' memory, so it is held until they have run.
        self._held: list[Buffer] = []
        self._on_card: list[tuple[NumPy, Any]] = []
        self._allocated: list[tuple[Any, Allocator]] = []
        self._keeps_plan = True
        # Set by `run`, if the plan may serve later calls.
        self.plan: Plan | None = None
        # Makes the bytes of a plan's traced operators, from the numbers of a later call.
        self.pack: Callable[[Any], bytes] | None = None
        self.input = self._buffer(name, self._x, self._framework)

    @staticmethod
    def on(x: Any, out: Any, dtypes: Sequence[str], name: str = "x") -> "Call":
        """For a built-in operator. In a chain it is given the chain's call in place of `x`."""
        if isinstance(x, Call):
            x._check_dtype(dtypes)
            return x
        return Call(x, out, dtypes, name)

    @property
    def out_dtype(self) -> str | None:
        """None if there is no `out`. One whose dtype bkma lacks is left for `run` to refuse."""
        if self._out_framework is None:
            return None
        dtype = self._out_framework.dtype(self._out)
        return dtype if dtype in ELEMENTS else self.dtype

    def operand(
        self, name: str, given: Any, rank: int = 0, *, written: bool = False
    ) -> tuple[Buffer, str, bool]:
        """Its memory with `rank` axes at least, its dtype, and whether a plan is to copy it."""
        array, framework = as_array(name, given)
        dtype = framework.dtype(array)
        if dtype not in ELEMENTS:
            _check_byte_order(name, array)
            raise TypeError(f"{name} has dtype {dtype}, but must be an array of numbers")
        if written and (
            reason := framework.why_unwritable(array) if array is given else "is no array"
        ):
            raise ValueError(f"{name} is written, but {reason}")
        if array is not given and is_inexact(dtype) and is_inexact(self.dtype):
            # Python's numbers have no precision of their own.
            real_dtype = computed_as(part_of(self.dtype))
            dtype = complex_of(real_dtype) if ELEMENTS[dtype].kind == "c" else real_dtype
            array = array.astype(dtype)
        if array.ndim < rank:
            array = array[(None,) * (rank - array.ndim)]
        buffer = self._buffer(name, array, framework)
        is_copied = self._is_copied(name, given, buffer)
        if is_copied and written:
            raise ValueError(self._apart(name, buffer))
        return buffer, dtype, is_copied

    def coefficients(
        self, name: str, given: Any, *, for_planning: bool = False, is_real: bool = False
    ) -> Coefficients:
        """`for_planning` copies an array on the CPU, so that the library may look at its values.

        They may be complex if the lines are, unless they are a kind of number that `is_real`.
        """
        array, framework = as_array(name, given)
        dtype = framework.dtype(array)
        if dtype in COMPLEX and not is_real and self.dtype not in COMPLEX:
            raise TypeError(
                f"{name} has dtype {dtype}, but must hold real numbers unless {self._name} is "
                "complex too"
            )
        if dtype not in (ALL_FLOATS if is_real else ALL_NUMBERS):
            array = _as_floats(name, array, framework)
        buffer = self._buffer(name, array, framework)
        copies = for_planning and buffer.device is None
        return (
            buffer.copied() if self._is_copied(name, given, buffer) or copies else buffer.viewed()
        )

    def new(self, shape: Sequence[int], dtype: str | None = None) -> tuple[Any, Buffer]:
        """An array of the caller's kind, for `result` to return once it is written."""
        if not self._framework.has_streams:
            element = ELEMENTS[dtype or self.dtype]
            return None, self.input.empty(shape, element.dlpack_code, element.bytes)
        empty, extents = self._framework.empty, tuple(shape)
        other = None if dtype == self.dtype else dtype
        return self._allocate(lambda x: empty(x, extents, other))

    def new_like_input(self, dtype: str) -> tuple[Any, Buffer]:
        if not self._framework.has_streams:
            return self.new(self.input.shape, dtype)
        empty_like = self._framework.empty_like
        if dtype == self.dtype:
            return self._allocate(empty_like)
        return self._allocate(lambda x: empty_like(x, dtype))

    def allocator_of(self, result: Any) -> Allocator | None:
        """What made this result, or None if it is `out`."""
        return next((allocate for array, allocate in self._allocated if array is result), None)

    def keep_no_plan(self) -> None:
        """For a call that checked the values of an array, which a kept plan would not do again."""
        self._keeps_plan = False

    @staticmethod
    def result(array: Any, buffer: Buffer) -> Any:
        return Jax.adopt(buffer) if array is None else array

    def run(
        self,
        step: Runnable,
        axis: int,
        shape: Sequence[int] | None = None,
        dtype: str | None = None,
    ) -> Any:
        """`shape` and `dtype` are the result's, if those are not the input's."""
        axis = integer("axis", axis)
        out, output = self._output(
            self.input.shape if shape is None else shape, dtype or self.dtype
        )
        self.run_into(step, axis, output)
        return self.result(out, output)

    def run_into(self, step: Runnable, axis: int, output: Buffer) -> None:
        """A step that only reads its lines is given `input`."""
        if EXPLAINING.get():
            raise Explained(step.explain(self.input, output, axis), getattr(step, "source", ""))
        try:
            plan = step.run(self.input, output, axis, *self._streams())
        except BaseException as raised:
            raise_explained(self._name, raised, self._out is not None, output.reached)
        finally:
            if self._out_framework and output.reached is not Progress.untouched:
                self._out_framework.mark_written(self._out)
        self.plan = plan if self._keeps_plan else None
        FINISHED_CALLS.get([]).append(self)

    def _check_dtype(self, dtypes: Sequence[str]) -> None:
        name = self._name
        if self.dtype not in dtypes:
            _check_byte_order(name, self._x)
            remedy = f"convert it with {self._framework.to_float.format(name)}"
            if self.dtype.startswith("complex"):
                remedy = f"pass {name}.real and {name}.imag in two calls"
            raise TypeError(
                f"{name} has dtype {self.dtype}, but must be {' or '.join(dtypes)}; {remedy}"
            )

    def _is_copied(self, name: str, given: Any, buffer: Buffer) -> bool:
        """A plan reads an array on its own device at each run, and owns a copy of anything else."""
        if buffer.device == self.input.device and framework_of(given):
            return False
        small = not framework_of(given) or math.prod(buffer.shape) <= MOST_HOST_COEFFICIENTS
        if buffer.device is not None or not small:
            raise ValueError(self._apart(name, buffer))
        return True

    def _allocate(self, allocate: Allocator) -> tuple[Any, Buffer]:
        array = allocate(self._x)
        self._allocated.append((array, allocate))
        return array, self._buffer("out", array, self._framework)

    def _streams(self) -> tuple[int, list[int]]:
        """The stream to run on, which is the result's, and those of other frameworks' arrays.

        The call waits for the others before it starts. If there are any, it also waits for its own
        work, since a framework may reuse an array's memory as soon as its own stream allows.
        """
        if not self._on_card:
            return 0, []
        leader, result = (
            (self._out_framework, self._out) if self._out_framework else (self._framework, self._x)
        )
        stream = leader.stream(result)
        return stream, [
            framework.stream(array) if framework.has_streams else stream
            for framework, array in self._on_card
            if framework is not leader or not framework.has_streams
        ]

    def _buffer(self, name: str, array: Any, framework: NumPy) -> Buffer:
        if array.ndim > 8:
            raise ValueError(f"{name} has {array.ndim} axes, but at most 8 are allowed; merge some")
        buffer = framework.buffer(name, array)
        self._held.append(buffer)
        if buffer.device is not None:
            self._on_card.append((framework, array))
        return buffer

    def _apart(self, name: str, buffer: Buffer) -> str:
        return (
            f"{name} is on {_place(buffer)}, but {self._name} is on {_place(self.input)}; "
            "move one to the other's device"
        )

    def _output(self, shape: Sequence[int], dtype: str) -> tuple[Any, Buffer]:
        if self._out_framework:
            return self._out, self._checked_output(self._out_framework, shape, dtype)
        if shape == self.input.shape:
            return self.new_like_input(dtype)
        if self._framework.has_streams and has_channels_last(self.input.strides):
            empty, extents = self._framework.empty_transposed, tuple(shape)
            return self._allocate(lambda x: empty(x, extents))
        return self.new(shape)

    def _checked_output(self, framework: NumPy, shape: Sequence[int], wanted: str) -> Buffer:
        check_writable(self._out, framework)
        if (dtype := framework.dtype(self._out)) != wanted:
            _check_byte_order("out", self._out)
            like = self._name if wanted == self.dtype else "the result"
            raise TypeError(f"out has dtype {dtype}, but {like} has dtype {wanted}")
        output = self._buffer("out", self._out, framework)
        if output.device != self.input.device:
            raise ValueError(self._apart("out", output))
        check_out_shape(output.shape, shape)
        return output
