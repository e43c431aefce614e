"""Operators that users write as Python functions of one line."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._arguments import NdimageMode, integer
from ._frameworks import framework_of
from ._jit.pending import Pending
from ._jit.running import submit
from ._jit.step import Step
from ._jit.trees import leaves, refilled, shape_of
from ._jit.values import Window, new_tape

_NUMBERS = (float, int, complex, np.number, np.bool_)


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
    trace = _Trace(x)
    tape = trace.tape
    old = trace.given(
        lambda field: Window(tape, f"old:{field}"), lambda k: Window(tape, f"near:{k}")
    )
    result = fn(old, *trace.operands(operands))
    results = trace.lines_of("fn", result)
    if reach is not None and (reach := integer("reach", reach)) < 0:
        raise ValueError(f"reach is {reach}, but must be 0 or more")
    code = ("traced", "map", tape.text, tuple(trace.uses), results, reach)
    step = Step(code, (mode, cval), trace.arrays, tape.numbers)
    return refilled(result, iter(submit(step, trace.x, out, axis, len(results), 0)))


def sweep(
    step: Callable[..., tuple[Any, Any]],
    init: Any,
    x: Any,
    *operands: Any,
    axis: int = -1,
    reverse: bool = False,
    combine: Callable[[Any, Any], Any] | None = None,
    return_final: bool = False,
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
    """
    trace = _Trace(x)
    inits, state = trace.state(init)
    returned = step(state, trace.value(), *trace.operands(operands))
    if not isinstance(returned, tuple) or len(returned) != 2:
        raise TypeError(f"step returns {shape_of(returned)}, but must return (state, result)")
    states = trace.state_lines("step", returned[0], init)
    results = trace.lines_of("step", returned[1])
    combined = trace.combined(combine, init)
    code = ("traced", "sweep", trace.tape.text, tuple(trace.uses), results, None, inits, states)
    recorded = Step(
        (*code, combined, bool(reverse), bool(return_final)), (), trace.arrays, trace.tape.numbers
    )
    arrays = iter(
        submit(recorded, trace.x, out, axis, len(results), len(inits) * bool(return_final))
    )
    result = refilled(returned[1], arrays)
    return (result, refilled(init, arrays)) if return_final else result


def reduce(
    step: Callable[..., Any],
    init: Any,
    x: Any,
    *operands: Any,
    axis: int = -1,
    combine: Callable[[Any, Any], Any] | None = None,
) -> Any:
    """Each line's last state, after ``state = step(state, value, *operands)`` at each point.

    >>> bkma.reduce(lambda s, v: s + v * v, 0.0, np.array([[1.0, 2], [3, 4]]))
    array([ 5., 25.])

    The result has the shape of `x` without `axis`, and is a tuple if `init` is. The arguments are
    those of `sweep`.
    """
    trace = _Trace(x)
    inits, state = trace.state(init)
    states = trace.state_lines("step", step(state, trace.value(), *trace.operands(operands)), init)
    combined = trace.combined(combine, init)
    code = ("traced", "reduce", trace.tape.text, tuple(trace.uses), (), None, inits, states)
    recorded = Step((*code, combined, False, True), (), trace.arrays, trace.tape.numbers)
    return refilled(init, iter(submit(recorded, trace.x, None, axis, 0, len(inits))))


class _Trace:
    """Gives a call's functions their arguments, and notes the arrays that those stand for."""

    def __init__(self, x: Any) -> None:
        self.tape = new_tape()
        self.arrays: list[Any] = []
        self.uses: list[str] = []
        self._tree = None
        self.x = x
        if isinstance(x, tuple) and (parts := leaves(x)):
            pending = [each for each in parts if type(each) is Pending]
            # Any other tuple is a list of numbers.
            if pending or framework_of(parts[0]):
                self._tree, self.x = x, (pending or parts)[0]
            if pending:
                self.x.chain.check_latest(pending)
        elif type(x) is Pending:
            x.chain.check_latest([x])

    def given(self, of_field: Callable[[int], Any], of_array: Callable[[int], Any]) -> Any:
        """What stands for `x`. One of a tuple's arrays holds the lines; the rest are operands."""
        is_pending = type(self.x) is Pending
        if self._tree is None:
            return of_field(self.x.place if is_pending else 0)

        def stand_in(array: Any) -> Any:
            if is_pending and type(array) is Pending:
                return of_field(array.place)
            return of_field(0) if array is self.x else of_array(self._add(array, "field"))

        return refilled(self._tree, (stand_in(each) for each in leaves(self._tree)))

    def value(self) -> Any:
        apply = self.tape.apply
        return self.given(lambda field: apply(f"value:{field}"), lambda k: apply(f"operand:{k}"))

    def operands(self, given: Sequence[Any]) -> list[Any]:
        return [
            each if isinstance(each, _NUMBERS) else self._of_array(each, "operand")
            for each in given
        ]

    def state(self, init: Any) -> tuple[tuple[int, ...], Any]:
        """The lines of `init`, and what stands for a state."""
        inits = []
        for leaf in leaves(init):
            if isinstance(leaf, np.float64 | np.complex128):
                # Elsewhere these count as Python's numbers, but here they ask for a precision.
                leaf = self.tape.apply(f"astype:{leaf.dtype.name}", leaf)
            elif not isinstance(leaf, _NUMBERS):
                leaf = self._of_array(leaf, "init")
            inits.append(self.tape.line_of(leaf))
        if not inits:
            raise ValueError("init is an empty tuple; with no state, use bkma.map")
        return tuple(inits), self._like(init, "state")

    def combined(self, combine: Callable[..., Any] | None, init: Any) -> tuple[int, ...] | None:
        if combine is None:
            return None
        both = combine(self._like(init, "first"), self._like(init, "second"))
        return self.state_lines("combine", both, init)

    def state_lines(self, function: str, state: Any, init: Any) -> tuple[int, ...]:
        if shape_of(state) != shape_of(init):
            raise TypeError(
                f"{function} gives a state of the form {shape_of(state)}, but init has the form "
                f"{shape_of(init)}"
            )
        return self.lines_of(function, state)

    def lines_of(self, function: str, returned: Any) -> tuple[int, ...]:
        values = leaves(returned)
        if not values or returned is None:
            raise TypeError(f"{function} gives {returned!r}, but must give a value")
        return tuple([self.tape.line_of(each) for each in values])

    def _like(self, init: Any, name: str) -> Any:
        if not isinstance(init, tuple):
            return self.tape.apply(f"{name}:0")
        return refilled(init, (self.tape.apply(f"{name}:{k}") for k in range(len(leaves(init)))))

    def _of_array(self, array: Any, use: str) -> Any:
        return self.tape.apply(f"operand:{self._add(array, use)}")

    def _add(self, array: Any, use: str) -> int:
        self.arrays.append(array)
        self.uses.append(use)
        return len(self.arrays) - 1
