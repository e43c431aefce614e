"""Runs C++ operators that are given as text, on the arrays of any framework.

The patterns and operands have the names and the rules that they have in C++, in docs/patterns.md.
`axis`, `mode`, `cval` and `out` are as for `bkma.map`. The text becomes code in this process, so
give only text that you trust.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arguments import NdimageMode, integer
from ._elements import ELEMENTS
from ._frameworks import framework_of
from ._jit.pending import Pending
from ._jit.running import submit
from ._jit.step import WRITTEN_ROLES, Step
from ._jit.text import check_includes
from ._reduce_windows import checked_window

__all__ = [
    *("Operand", "Operator", "for_each", "map", "reduce", "sweep"),
    *("line_output", "neighbours", "per_line", "per_point", "point_output", "point_update"),
    *("scratch", "whole_line"),
]

_MOST_SOURCE_CHARACTERS = 2**20
_ROLES_REFUSED = {
    "map": ("scratch", "line_output"),
    "sweep": ("scratch",),
    "reduce": ("scratch", "point_output", "point_update"),
    "for_each": (),
}


@dataclass(frozen=True)
class Operator:
    """C++ text that defines the struct `name`. The operator is that struct, as ``name{}`` makes it.

    In the text, `element` is the C++ type of the elements of `x`.
    """

    source: str
    name: str

    def __post_init__(self) -> None:
        if type(self.source) is not str or type(self.name) is not str:
            raise TypeError("an Operator takes two strings: C++ text, and the name of its struct")
        if not re.fullmatch(r"[A-Za-z_]\w*(::[A-Za-z_]\w*)*", self.name, re.ASCII):
            raise ValueError(
                f"name is {self.name!r}, but must be the name of a struct; for a template, add "
                "`using mine = ...;` to the text"
            )
        if len(self.source) > _MOST_SOURCE_CHARACTERS or "\0" in self.source:
            raise ValueError("source must be text of up to 2^20 characters, none of which is NUL")
        check_includes(self.source)


@dataclass(frozen=True, eq=False)
class Operand:
    """What `per_line` and its like return."""

    _role: str
    _array: Any
    _arguments: tuple[Any, ...] = ()


def per_line(values: Any) -> Operand:
    """One value for each line, or one number for all."""
    return Operand("line_value", values)


def whole_line(values: Any) -> Operand:
    """A line of its own length for each line."""
    return Operand("whole_line", values)


def per_point(values: Any) -> Operand:
    """One value for each point."""
    return Operand("point_value", values)


def neighbours(values: Any, mode: NdimageMode = "reflect", cval: complex = 0.0) -> Operand:
    """One value for each point, which the operator can read at any point of the line."""
    return Operand("neighbours", values, (mode, cval))


def line_output(results: Any) -> Operand:
    """An array that gets one result for each line."""
    return Operand("line_output", results)


def point_output(results: Any) -> Operand:
    """An array that gets one more result for each point."""
    return Operand("point_output", results)


def point_update(values: Any) -> Operand:
    """An array whose value at each point the operator reads and changes."""
    return Operand("point_update", values)


def scratch(dtype: Any, count: int) -> Operand:
    """`count` uninitialised elements for each item of a `for_each`."""
    name = np.dtype(dtype).name
    if name not in ELEMENTS:
        raise TypeError(f"dtype is {name}, but scratch holds numbers")
    if (count := integer("count", count)) < 0:
        raise ValueError(f"count is {count}, but must be 0 or more")
    return Operand("scratch", None, (count, name))


def map(
    op: Operator,
    x: Any,
    *operands: Operand,
    axis: int = -1,
    mode: NdimageMode = "reflect",
    cval: complex = 0.0,
    window: tuple[int, int] | None = None,
    out: Any = None,
) -> Any:
    """Sets each point to ``op(old, i, operands...)``.

    `window` is an offset and a width, for a struct whose first base is `window_at_run_time`. They
    set its members `offset`, `width` and `reach`, so that all windows share one compiled operator.
    """
    step = _step("map", op, x, operands, mode=mode, cval=cval)
    if window is not None:
        offset, width = window
        step = step._replace(window=checked_window(offset, width))
    return submit(step, x, out, axis, 1, 0)[0]


def sweep(
    op: Operator, x: Any, *operands: Operand, axis: int = -1, reverse: bool = False, out: Any = None
) -> Any:
    """Carries the state of `op` along each line."""
    return submit(_step("sweep", op, x, operands, reverse=reverse), x, out, axis, 1, 0)[0]


def reduce(op: Operator, x: Any, *operands: Operand, axis: int = -1) -> None:
    """Reads each line, and leaves its results in the `line_output` operands."""
    submit(_step("reduce", op, x, operands), x, None, axis, 0, 0)


def for_each(op: Operator, x: Any, *operands: Operand, axis: int = -1, out: Any = None) -> Any:
    """Gives each line to a team of threads, which changes it.

    If `x` is an integer, teams get the numbers below it in place of lines, and None is returned.
    They run on the device of the first operand that is an array.
    """
    step = _step("for_each", op, x, operands)
    if type(x) is not int:
        return submit(step, x, out, axis, 1, 0)[0]
    found = [(each, framework) for each in step.arrays if (framework := framework_of(each))]
    if x < 0 or not found or out is not None:
        raise ValueError("items are counted from 0, have no out, and need an array as an operand")
    like, framework = found[0]
    items = framework.empty(like, (x, 0))
    submit(step._replace(on_items=True), items, items, 1, 1, 0)
    return None


def _step(
    pattern: str,
    op: Operator,
    x: Any,
    operands: tuple[Operand, ...],
    *,
    mode: Any = None,
    cval: Any = None,
    reverse: bool = False,
) -> Step:
    if not isinstance(op, Operator):
        raise TypeError(f"op is a {type(op).__name__}, but must be a bkma.cpp.Operator")
    for k, operand in enumerate(operands, 1):
        if not isinstance(operand, Operand):
            raise TypeError(f"operand {k} must say what it is, as in bkma.cpp.per_point(array)")
        if operand._role in _ROLES_REFUSED[pattern]:
            raise TypeError(f"operand {k} is a {operand._role}, which a {pattern} does not take")
    if type(x) is Pending:
        x.chain.check_latest(x)
    roles = tuple([each._role for each in operands])
    return Step(
        ("text", pattern, op.source, op.name, roles, bool(reverse)),
        (mode, cval, *[each._arguments for each in operands]),
        [each._array for each in operands],
        written=[each._array for each in operands if each._role in WRITTEN_ROLES],
    )
