"""What a user's function is given while it is traced. Each operation adds a line to a tape."""

import dis
import functools
import math
import operator
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple, NoReturn, cast

import numpy as np

from .._elements import ELEMENTS, computed_as
from .._frameworks import spelled
from .._native import Tape, Traced, TracingHooks
from .pending import refuse_arithmetic
from .ufuncs import EXPRESSIONS

_FARTHEST_OFFSET = 2**40


class Value(Traced):
    """A number that is not known until the operator runs. `Traced` has Python's operators."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "<a value that bkma is tracing>"

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a traced value is not known yet, so `if`, `while`, `and`, `or`, `not`, `min` and "
            "`max` cannot test it; use np.where(condition, a, b), the operators & | ~, or "
            "np.minimum and np.maximum"
        )

    def _refuse_to_be_a_number(self) -> NoReturn:
        raise TypeError(
            "a traced value is not known yet, so it cannot become a Python number or index a "
            "list; use NumPy's functions in place of math's, value.astype(int) in place of "
            "int(value), and np.where to choose between values"
        )

    __float__ = __int__ = __complex__ = __index__ = _refuse_to_be_a_number

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        # In an array of objects, NumPy would sum narrow integers and conditions without widening.
        raise TypeError(
            "traced values cannot be put in an array, as np.sum, np.mean and np.dot of a list "
            "would do; use Python's sum or a loop, with np.minimum and np.maximum for the extremes"
        )

    def __getitem__(self, key: Any) -> NoReturn:
        raise TypeError(
            "a traced value is one number, and cannot be indexed; an operand gives its value at "
            "the point (to read its neighbours in a map, put it in a tuple x), and a state of "
            "several numbers is a tuple"
        )

    @property
    def dtype(self) -> NoReturn:
        raise AttributeError(
            "a traced value's dtype is not known yet; name the dtype that you want"
        )

    def __floor__(self) -> "Value":
        return _apply("floor", self).astype(int)

    def __ceil__(self) -> "Value":
        return _apply("ceil", self).astype(int)

    def __trunc__(self) -> "Value":
        return self.astype(int)

    def __round__(self, digits: int | None = None) -> "Value":
        return _round(self).astype(int) if digits is None else _round(self, digits)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return _divmod(self, other)

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return _divmod(other, self)

    @property
    def real(self) -> "Value":
        return _apply("real", self)

    @property
    def imag(self) -> "Value":
        return _apply("imag", self)

    def conjugate(self) -> "Value":
        return _apply("conjugate", self)

    conj = conjugate

    def round(self, decimals: int = 0) -> "Value":
        return _round(self, decimals)

    def clip(self, min: Any = None, max: Any = None) -> Any:
        return _clip(self, min, max)

    def astype(self, dtype: Any) -> "Value":
        name = spelled(np.dtype(dtype))
        if name not in ELEMENTS or name != computed_as(name):
            raise TypeError(f"a traced value cannot have dtype {name}")
        return _apply(f"astype:{name}", self)

    def _ufunc(self, ufunc: np.ufunc, inputs: list[Any]) -> Any:
        if composed := _COMPOSED.get(ufunc):
            return composed(*inputs)
        raise TypeError(f"the ufunc {ufunc.__name__} cannot be traced")

    def __array_function__(
        self, function: Any, types: Any, args: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        if function is np.where and len(args) == 3:
            return self._tape.apply("where", *args)
        if composed := _COMPOSED.get(function):
            return composed(*args, **options)
        raise TypeError(
            f"np.{function.__name__} cannot be traced; write it with arithmetic, ufuncs and "
            "np.where(condition, a, b)"
        )


class Nearby(NamedTuple):
    """An operand of a sweep or a reduce that its function indexes, as C++'s `bkma::nearby`."""

    array: Any
    first: int
    last: int


class Window:
    """The old values around the point that a map computes."""

    __slots__ = ("_name", "_tape")

    def __init__(self, tape: Tape, source: str, number: int) -> None:
        self._tape = tape
        self._name = f"old:{source}:{number}"

    def __getitem__(self, offset: Any) -> Any:
        if type(offset) is int and -_FARTHEST_OFFSET <= offset <= _FARTHEST_OFFSET:
            return self._tape.leaf(self._name, offset)
        if isinstance(offset, Value):
            # This refuses a value of another trace.
            self._tape.lines_of(offset)
            return self._tape.apply(f"{self._name}:{offset._offset} {offset._base}")
        if isinstance(offset, slice) and _has_constant_ends(offset):
            near = range(offset.start, offset.stop, offset.step or 1)
            if near.step == 1 and abs(near.start) < _FARTHEST_OFFSET:
                return self._tape.leaves(self._name, near.start, min(near.stop, _FARTHEST_OFFSET))
            return [self[k] for k in near]
        if not hasattr(offset, "__index__") or abs(operator.index(offset)) > _FARTHEST_OFFSET:
            raise TypeError(
                "an offset is an integer of up to 2^40 in size, a traced integer, or a slice with "
                "two constant ends, as in old[-2:3]"
            )
        return self[operator.index(offset)]

    def __iter__(self) -> NoReturn:
        raise TypeError("a line's old values have no ends; take a slice, as in old[-2:3]")

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("a map is given a line's old values; old[0] is that of the point itself")


refuse_arithmetic(Window)


def _has_constant_ends(offsets: slice) -> bool:
    return all(isinstance(end, int | np.integer) for end in (offsets.start, offsets.stop))


def _apply(name: str, *arguments: Any) -> Value:
    tape = next(each._tape for each in arguments if isinstance(each, Value))
    return cast(Value, tape.apply(name, *arguments))


def logistic(value: Value) -> Value:
    return _apply("logistic", value)


def _as_value(tape: Tape, given: Any) -> Any:
    """The tape takes Python's floats and integers itself, and asks here about anything else."""
    if isinstance(given, np.ndarray) and given.ndim == 0 and given.dtype.kind in "biufc":
        return given[()]
    if isinstance(given, complex):
        return tape.apply("complex", given.real, given.imag)
    if isinstance(given, bool | np.bool_):
        return tape.apply("astype:bool", int(given))
    if isinstance(given, np.generic) and (name := spelled(given.dtype)) in ELEMENTS:
        return tape.apply(f"astype:{computed_as(name)}", given.item())
    if isinstance(given, int):
        return int(given)
    if isinstance(given, Window):
        given.__array__()
    if hasattr(given, "shape"):
        raise TypeError(
            "a traced function cannot use an array that it closes over; pass the array as an "
            "operand, after x"
        )
    raise TypeError(f"a traced function computes with numbers, but met a {type(given).__name__}")


def _has_literal(code: CodeType, position: int) -> bool:
    """Whether the instruction is an operator that has a literal on one side.

    A literal becomes a constant of the C++, which a compiler can fold. Any other number is an
    argument. Each gives the same values, so a wrong answer here could only cost time.
    """
    earlier = [each for each in _instructions(code) if each.offset <= position]
    if not earlier.pop().opname.startswith(("BINARY", "INPLACE", "COMPARE")):
        return False
    right = earlier[-1]
    stacked = 0
    while earlier and stacked < 1:
        instruction = earlier.pop()
        stacked += dis.stack_effect(instruction.opcode, instruction.arg)
    sides = [right, *earlier[-1:]] if stacked == 1 else [right]
    return any(side.opname in ("LOAD_CONST", "LOAD_SMALL_INT") for side in sides)


@functools.lru_cache(maxsize=16)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for limit, held in (
        (a_min, np.maximum),
        (min, np.maximum),
        (a_max, np.minimum),
        (max, np.minimum),
    ):
        a = a if limit is None else held(a, limit)
    return a


def _round(a: Value, decimals: int = 0) -> Value:
    if decimals < 0:
        raise TypeError("a traced value cannot be rounded to tens or more; divide it first")
    return _apply(f"round:{operator.index(decimals)}", a)


def _divmod(a: Any, b: Any) -> tuple[Any, Any]:
    return a // b, a % b


def _logical(join: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: join(a != 0, b != 0)


_PLAIN_UFUNCS = {
    getattr(np, name): name
    for name in (*EXPRESSIONS, "positive", "square", "reciprocal")
    if name != "logistic"
}
_COMPOSED: dict[Any, Callable[..., Any]] = {
    np.angle: lambda z, deg=False: np.arctan2(z.imag, z.real) * (180 / math.pi if deg else 1),
    np.around: _round,
    np.clip: _clip,
    np.deg2rad: lambda a: a * (math.pi / 180),
    np.degrees: lambda a: a * (180 / math.pi),
    np.divmod: _divmod,
    np.imag: lambda z: z.imag,
    np.logical_and: _logical(operator.and_),
    np.logical_not: lambda a: a == 0,
    np.logical_or: _logical(operator.or_),
    np.logical_xor: _logical(operator.xor),
    np.modf: lambda a: (np.copysign(np.where(np.isinf(a), 0, a - np.trunc(a)), a), np.trunc(a)),
    np.rad2deg: lambda a: a * (180 / math.pi),
    np.radians: lambda a: a * (math.pi / 180),
    np.real: lambda z: z.real,
    np.round: _round,
}
new_tape = TracingHooks(Value, _as_value, _has_literal, _PLAIN_UFUNCS).new_tape
