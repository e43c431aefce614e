"""Operators that users write as Python functions of one line."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from ._arguments import NdimageMode, integer
from ._frameworks import framework_of
from ._jit.pending import Pending
from ._jit.running import submit
from ._jit.step import Step
from ._jit.values import Nearby, Window, new_tape
from ._native import Tape, have_one_form, leaves, refilled
from ._transforms import in_graph, is_compiling

_NUMBERS = (float, int, complex, np.number, np.bool_)
# Elsewhere these count as Python's numbers, but as an `init` they ask for a precision.
_DOUBLES = (np.float64, np.complex128)


def map(
    fn: Callable[..., Any],
    x: Any,
    *operands: Any,
    axis: int = -1,
    mode: NdimageMode = "reflect",
    cval: complex = 0.0,
    reach: int | None = None,
    out: Any = None,
) -> Any:
    """Sets each point to ``fn(old, *operands)``, where ``old[k]`` is the point k places away.

    >>> bkma.map(lambda u: u[1] - u[0], np.array([1.0, 4, 9]), mode="nearest")
    array([3., 5., 0.])

    `fn` is traced and compiled: it may use arithmetic, comparisons, NumPy's ufuncs, `np.where`,
    helper functions and constant loops, but no `if` on a value. It may return a tuple.

    An operand is a number, or an array that broadcasts against `x`, of which `fn` gets the point's
    value. Beyond the ends of `axis`, `mode` and `cval` give the values, as for `correlate1d`. If an
    offset k is itself computed, `reach` is the largest size that it may have. `out` may be `x`.
    """
    if is_compiling(x):
        return in_graph(
            map, fn, x, *operands, axis=axis, mode=mode, cval=cval, reach=reach, out=out
        )
    trace = _Trace(x)
    tape = trace.tape
    result = fn(trace.lines(Window), *trace.operands(operands))
    results = trace.results("fn", result)
    if reach is not None and (reach := integer("reach", reach)) < 0:
        raise ValueError(f"reach is {reach}, but must be 0 or more")
    code = ("traced", "map", tape.text, trace.uses, trace.lead, results, reach)
    step = Step(code, (mode, cval), trace.arrays, tape.numbers)
    return refilled(result, submit(step, trace.x, out, axis, len(results), 0))


def sweep(
    step: Callable[..., tuple[Any, Any]],
    init: Any,
    x: Any,
    *operands: Any,
    axis: int = -1,
    reverse: bool = False,
    combine: Callable[[Any, Any], Any] | Literal[False] | None = None,
    return_final: bool = False,
    fades: int | None = None,
    out: Any = None,
) -> Any:
    """Carries a state along each line: ``state, result = step(state, value, *operands)``.

    >>> bkma.sweep(lambda g, r: (r + 0.5 * g,) * 2, 0.0, np.array([0.0, 0, 4]), reverse=True)
    array([1., 2., 4.])

    Returns the results, or with `return_final` the pair (results, each line's last state). `init`
    is a number, an array with a value for each line, or a tuple of these. `step` is traced, and
    takes operands, as the function of `map` does. `out` may be `x`.

    Lines always run in parallel. So do the pieces of one line, if `step` is affine in its state, or
    if ``combine(first, second)`` gives the state after two pieces from the state that each leaves
    from `init`. A `combine` is tested on random values, and refused if it is wrong for them.
    With ``combine=False`` none is used.

    `fades` promises that a state has no effect, beyond rounding, after that many points, as in a
    stable filter. Each piece of a line then finds its state from the points just before it. A
    state that is NaN or infinite must stay so, as the rest of its line is then made NaN.
    """
    if is_compiling(x):
        options = {"axis": axis, "reverse": reverse, "combine": combine, "fades": fades, "out": out}
        return in_graph(sweep, step, init, x, *operands, return_final=return_final, **options)
    trace = _Trace(x)
    tape = trace.tape
    inits = trace.inits(init)
    returned = step(tape.like("state", init), trace.lines(Tape.leaf), *trace.operands(operands))
    if not isinstance(returned, tuple) or len(returned) != 2:
        raise TypeError(f"step returns {_form_of(returned)}, but must return (state, result)")
    states = trace.state("step", returned[0], init)
    results = trace.results("step", returned[1])
    combined = None if combine is None else trace.combined(combine, init)
    finals = len(inits) if return_final else 0
    if fades is not None and (fades := integer("fades", fades)) < 0:
        raise ValueError(f"fades is {fades}, but must be 0 or more")
    code = (
        "traced",
        "sweep",
        tape.text,
        trace.uses,
        trace.lead,
        results,
        None,
        inits,
        states,
        combined,
        bool(reverse),
        finals > 0,
        False,
        fades is not None,
    )
    recorded = Step(code, (), trace.arrays, tape.numbers, fades=fades)
    arrays = submit(recorded, trace.x, out, axis, len(results), finals)
    result = refilled(returned[1], arrays)
    return (result, refilled(init, arrays, len(results))) if finals else result


def reduce(
    step: Callable[..., Any],
    init: Any,
    x: Any,
    *operands: Any,
    axis: int = -1,
    combine: Callable[[Any, Any], Any] | Literal[False] | None = None,
) -> Any:
    """Each line's last state, after ``state = step(state, value, *operands)`` at each point.

    >>> bkma.reduce(lambda s, v: s + v * v, 0.0, np.array([[1.0, 2], [3, 4]]))
    array([ 5., 25.])

    The result has the shape of `x` without `axis`, and is a tuple if `init` is. The arguments are
    those of `sweep`.
    """
    if is_compiling(x):
        return in_graph(reduce, step, init, x, *operands, axis=axis, combine=combine)
    trace = _Trace(x)
    tape = trace.tape
    inits = trace.inits(init)
    state = step(tape.like("state", init), trace.lines(Tape.leaf), *trace.operands(operands))
    states = trace.state("step", state, init)
    combined = None if combine is None else trace.combined(combine, init)
    code = (
        "traced",
        "reduce",
        tape.text,
        trace.uses,
        trace.lead,
        (),
        None,
        inits,
        states,
        combined,
        False,
        True,
    )
    recorded = Step(code, (), trace.arrays, tape.numbers)
    return refilled(init, submit(recorded, trace.x, None, axis, 0, len(inits)))


class _Trace:
    """Gives a call's functions their arguments, and notes the arrays that those stand for."""

    __slots__ = ("arrays", "lead", "tape", "uses", "x")

    def __init__(self, x: Any) -> None:
        self.tape = new_tape()
        self.arrays: tuple[Any, ...] = ()
        self.uses: tuple[str, ...] = ()
        self.x = x
        self.lead = 0

    def lines(self, stand_in: Callable[[Tape, str, int], Any]) -> Any:
        """What stands for `x`. Of a tuple's arrays, one becomes `x`, and the rest operands."""
        tree = self.x
        if type(tree) is Pending:
            tree.chain.check_latest(tree)
            self.lead = tree.place
            return stand_in(self.tape, "field", tree.place)
        if not isinstance(tree, tuple):
            return stand_in(self.tape, "field", 0)
        arrays = leaves(tree)
        pending = [each for each in arrays if type(each) is Pending]
        if not pending and not (arrays and framework_of(arrays[0])):
            # Such a tuple is a list of numbers.
            return stand_in(self.tape, "field", 0)
        self.x = (pending or arrays)[0]
        self.lead = self.x.place if pending else 0
        values = []
        for array in arrays:
            if type(array) is Pending:
                self.x.chain.check_latest(array)
                values.append(stand_in(self.tape, "field", array.place))
            elif array is self.x:
                values.append(stand_in(self.tape, "field", 0))
            else:
                values.append(stand_in(self.tape, "operand", self._add(array, "field")))
        return refilled(tree, values)

    def operands(self, given: Sequence[Any]) -> Sequence[Any]:
        return given and [
            each if isinstance(each, _NUMBERS) else self._operand(each) for each in given
        ]

    def inits(self, init: Any) -> tuple[int, ...]:
        values = leaves(init)
        if not values or init is None:
            raise ValueError("init is None or an empty tuple; with no state, use bkma.map")
        for k, value in enumerate(values):
            if not isinstance(value, _NUMBERS):
                values[k] = self.tape.leaf("operand", self._add(value, "init"))
            elif type(value) in _DOUBLES:
                values[k] = self.tape.apply(f"astype:{value.dtype.name}", value)  # type: ignore[union-attr]
        return self.tape.lines_of(tuple(values))

    def combined(self, combine: Callable[..., Any] | Literal[False], init: Any) -> tuple[int, ...]:
        if combine is False:
            return ()
        both = combine(self.tape.like("first", init), self.tape.like("second", init))
        return self.state("combine", both, init)

    def state(self, function: str, state: Any, init: Any) -> tuple[int, ...]:
        if not have_one_form(state, init):
            raise TypeError(
                f"{function} gives a state of the form {_form_of(state)}, but init has the form "
                f"{_form_of(init)}"
            )
        return self.results(function, state)

    def results(self, function: str, returned: Any) -> tuple[int, ...]:
        if returned is None or not (lines := self.tape.lines_of(returned)):
            raise TypeError(f"{function} gives {returned!r}, but must give a value")
        return lines

    def _operand(self, given: Any) -> Any:
        if type(given) is not Nearby:
            return self.tape.leaf("operand", self._add(given, "operand"))
        use = f"nearby:{given.first}, {given.last}"
        return Window(self.tape, "operand", self._add(given.array, use))

    def _add(self, array: Any, use: str) -> int:
        self.arrays += (array,)
        self.uses += (use,)
        return len(self.uses) - 1


def _form_of(tree: Any) -> str:
    return (
        f"({', '.join([_form_of(each) for each in tree])})" if isinstance(tree, tuple) else "value"
    )
