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

    >>> text = '''struct twice {
    ...   BKMA_FN element operator()(auto old, bkma::index i) const { return 2 * old[i]; }
    ... };'''
    >>> bkma.cpp.map(bkma.cpp.Operator(text, "twice"), np.array([1.0, 2]))
    array([2., 4.])

    In the text, `element` is the C++ type of the elements of `x`.
    """

    #: The C++ text.
    source: str
    #: The name of the operator's struct.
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
    """What `per_line` and its like return.

    >>> isinstance(bkma.cpp.per_line(2.0), bkma.cpp.Operand)
    True
    """

    _role: str
    _array: Any
    _arguments: tuple[Any, ...] = ()


def per_line(values: Any) -> Operand:
    """One value for each line, or one number for all.

    >>> op = bkma.cpp.Operator('''struct op {
    ...   BKMA_FN void operator()(auto& team, auto line, double factor) const {
    ...     team.loop(line.size(), [&](bkma::index i) { line[i] *= factor; });
    ...   }
    ... };''', "op")
    >>> bkma.cpp.for_each(op, np.ones((2, 3)), bkma.cpp.per_line(np.array([2.0, 5])))
    array([[2., 2., 2.],
           [5., 5., 5.]])
    """
    return Operand("line_value", values)


def whole_line(values: Any) -> Operand:
    """A line of its own length for each line.

    >>> op = bkma.cpp.Operator('''struct op {
    ...   BKMA_FN void operator()(auto& team, auto line, auto c) const {
    ...     team.loop(line.size(), [&](bkma::index i) { line[i] = c[0] + c[1] * line[i]; });
    ...   }
    ... };''', "op")
    >>> bkma.cpp.for_each(op, np.array([1.0, 2, 3]), bkma.cpp.whole_line(np.array([5.0, 10])))
    array([15., 25., 35.])
    """
    return Operand("whole_line", values)


def per_point(values: Any) -> Operand:
    """One value for each point.

    >>> op = bkma.cpp.Operator('''struct op {
    ...   BKMA_FN double operator()(auto old, bkma::index i, double w) const { return w * old[i]; }
    ... };''', "op")
    >>> bkma.cpp.map(op, np.array([1.0, 2]), bkma.cpp.per_point(np.array([3.0, 4])))
    array([3., 8.])
    """
    return Operand("point_value", values)


def neighbours(values: Any, mode: NdimageMode = "reflect", cval: complex = 0.0) -> Operand:
    """One value for each point, which the operator can read at any point of the line.

    >>> op = bkma.cpp.Operator('''struct op {
    ...   BKMA_FN double operator()(auto old, bkma::index i, bkma::line<double> w) const {
    ...     return w[i + 1] * old[i];
    ...   }
    ... };''', "op")
    >>> bkma.cpp.map(op, np.ones(3), bkma.cpp.neighbours(np.array([1.0, 2, 3]), "wrap"))
    array([2., 3., 1.])
    """
    return Operand("neighbours", values, (mode, cval))


def line_output(results: Any) -> Operand:
    """An array that gets one result for each line.

    >>> op = bkma.cpp.Operator('''struct op {
    ...   BKMA_FN void operator()(auto& team, auto line, double& first) const {
    ...     team.once([&] { first = line[0]; });
    ...   }
    ... };''', "op")
    >>> firsts = np.empty(2)
    >>> _ = bkma.cpp.for_each(op, np.array([[1.0, 2], [3, 4]]), bkma.cpp.line_output(firsts))
    >>> firsts
    array([1., 3.])
    """
    return Operand("line_output", results)


def point_output(results: Any) -> Operand:
    """An array that gets one more result for each point.

    >>> op = bkma.cpp.Operator('''struct op {
    ...   BKMA_FN double operator()(auto old, bkma::index i, double& fraction) const {
    ...     fraction = old[i] - std::floor(old[i]);
    ...     return std::floor(old[i]);
    ...   }
    ... };''', "op")
    >>> fractions = np.empty(2)
    >>> bkma.cpp.map(op, np.array([1.5, 2.25]), bkma.cpp.point_output(fractions)), fractions
    (array([1., 2.]), array([0.5 , 0.25]))
    """
    return Operand("point_output", results)


def point_update(values: Any) -> Operand:
    """An array whose value at each point the operator reads and changes.

    >>> op = bkma.cpp.Operator('''struct op {
    ...   BKMA_FN double operator()(auto old, bkma::index i, double& total) const {
    ...     total += old[i];
    ...     return 0;
    ...   }
    ... };''', "op")
    >>> totals = np.array([10.0, 20])
    >>> bkma.cpp.map(op, np.array([1.0, 2]), bkma.cpp.point_update(totals)), totals
    (array([0., 0.]), array([11., 22.]))
    """
    return Operand("point_update", values)


def scratch(dtype: Any, count: int) -> Operand:
    """`count` uninitialised elements for each item of a `for_each`.

    >>> reverse = bkma.cpp.Operator('''struct reverse {
    ...   BKMA_FN void operator()(auto& team, auto line, auto copy) const {
    ...     team.loop(3, [&](bkma::index i) { copy[i] = line[i]; });
    ...     team.loop(3, [&](bkma::index i) { line[i] = copy[2 - i]; });
    ...   }
    ... };''', "reverse")
    >>> bkma.cpp.for_each(reverse, np.array([1.0, 2, 3]), bkma.cpp.scratch(float, 3))
    array([3., 2., 1.])
    """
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

    >>> slope = bkma.cpp.Operator('''struct slope {
    ...   static constexpr bkma::index reach = 1;
    ...   BKMA_FN double operator()(auto old, bkma::index i) const { return old[i + 1] - old[i]; }
    ... };''', "slope")
    >>> bkma.cpp.map(slope, np.array([1.0, 4, 9]), mode="nearest")
    array([3., 5., 0.])

    `window` is an offset and a width, for a struct whose first base is `window_at_run_time`. They
    set its members `offset`, `width` and `reach`, so that all windows share one compiled operator.
    """
    step = _step("map", op, x, operands, mode=mode, cval=cval)
    if window is not None:
        if not isinstance(window, tuple | list) or len(window) != 2:
            raise TypeError(f"window is {window!r}, but must be a pair: an offset and a width")
        step = step._replace(window=checked_window(*window))
    return submit(step, x, out, axis, 1, 0)[0]


def sweep(
    op: Operator, x: Any, *operands: Operand, axis: int = -1, reverse: bool = False, out: Any = None
) -> Any:
    """Carries the state of `op` along each line.

    >>> product = bkma.cpp.Operator('''struct product {
    ...   BKMA_FN double start() const { return 1; }
    ...   BKMA_FN double step(double& state, double x, bkma::index) const { return state *= x; }
    ... };''', "product")
    >>> bkma.cpp.sweep(product, np.array([1.0, 2, 3]))
    array([1., 2., 6.])
    """
    return submit(_step("sweep", op, x, operands, reverse=reverse), x, out, axis, 1, 0)[0]


def reduce(op: Operator, x: Any, *operands: Operand, axis: int = -1) -> None:
    """Reads each line, and leaves its results in the `line_output` operands.

    >>> norm = bkma.cpp.Operator('''struct norm {
    ...   BKMA_FN double start() const { return 0; }
    ...   BKMA_FN void step(double& sum, double x, bkma::index) const { sum += x * x; }
    ...   BKMA_FN void finish(double sum, double& result) const { result = std::sqrt(sum); }
    ... };''', "norm")
    >>> norms = np.empty(2)
    >>> bkma.cpp.reduce(norm, np.array([[3.0, 4], [0, 2]]), bkma.cpp.line_output(norms))
    >>> norms
    array([5., 2.])
    """
    submit(_step("reduce", op, x, operands), x, None, axis, 0, 0)


def for_each(op: Operator, x: Any, *operands: Operand, axis: int = -1, out: Any = None) -> Any:
    """Gives each line to a team of threads, which changes it.

    >>> shares = bkma.cpp.Operator('''struct shares {
    ...   BKMA_FN void operator()(auto& team, bkma::span<double> line) const {
    ...     const double total = team.sum(line.size(), [&](bkma::index i) { return line[i]; });
    ...     team.loop(line.size(), [&](bkma::index i) { line[i] /= total; });
    ...   }
    ... };''', "shares")
    >>> bkma.cpp.for_each(shares, np.array([1.0, 3]))
    array([0.25, 0.75])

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
