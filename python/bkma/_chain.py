"""Several calls along the same lines, as one."""

from collections.abc import Callable
from typing import Any

from ._call import EXPLAINING, as_array
from ._frameworks import framework_of
from ._jit.pending import Chain, Pending
from ._jit.running import run
from ._native import leaves, refilled
from ._patterns import map
from ._results import checked_working
from ._transforms import Transformed, graph_node, is_compiling
from ._transforms.arrays import converted


def chain(function: Callable[[Any], Any], x: Any, *, working: Any = None, out: Any = None) -> Any:
    """Gives ``function(x)``, with several calls of bkma joined into one pass through memory.

    >>> bkma.chain(lambda y: bkma.cumsum(bkma.map(lambda u: u[0] ** 2, y)), np.array([1.0, 2, 3]))
    array([ 1.,  5., 14.])

    `function` passes its argument through calls of bkma along one axis: of `map`, `sweep`, the
    built-in operators or `bkma.cpp`. The last may be a `reduce`. Each call takes the result of the
    one before, which is not computed until all are known. `out` gets the last step's first result,
    and may be `x`.

    With `working`, the values of x are converted to that dtype as they are loaded. All steps must
    then be your own, and keep that dtype. `out` may have any; integers are rounded to the nearest.

    Lines that are too long for a GPU's shared memory, or for a CPU's cache, may take more passes.
    """
    if isinstance(x, tuple) and x and framework_of(x[0]):
        raise TypeError("x is one array; for more, pass a tuple of it and them to the first step")
    if is_compiling(x):
        return _step_by_step(function, x, working, out)
    working = None if working is None else checked_working(working, x, out)
    steps = Chain(as_array("x", x)[0].ndim)
    # The function may also call bkma on other arrays, and needs those results.
    outer = EXPLAINING.set(False)
    try:
        returned = function(Pending(steps, 0, False))
    finally:
        EXPLAINING.reset(outer)
        steps.is_open = False
    wanted = leaves(returned)
    # A reduce of C++ text writes its operands, and returns nothing.
    if returned is None and steps.steps and not steps.results:
        wanted = []
    if not steps.steps or not all(_is_result_of(steps, each) for each in wanted):
        raise ValueError(
            "the function of a chain must call bkma, and return only the results of its last call "
            "and the final states of any"
        )
    if working is not None:
        steps.steps[0] = steps.steps[0]._replace(working=working)
    try:
        arrays = run(steps.steps, x, out, steps.axis)
    except Transformed:
        return _step_by_step(function, x, working, out)
    chosen = [arrays[each.place + steps.results * each.is_final] for each in wanted]
    return refilled(returned, chosen) if wanted else None


def _step_by_step(function: Callable[[Any], Any], x: Any, working: Any, out: Any) -> Any:
    """A framework must see each step, since its gradient needs the values between them."""
    returned = function(x if working is None else _in_working_dtype(x, working, out))
    if out is None:
        return returned
    if isinstance(returned, tuple):
        raise TypeError(
            "a chain that PyTorch or JAX transforms takes out only if it has one result"
        )
    return map(lambda result: result[0], returned, out=out)


@graph_node
def _in_working_dtype(x: Any, working: Any, out: Any) -> Any:
    return converted(x, checked_working(working, x, out))


def _is_result_of(steps: Chain, array: Any) -> bool:
    if type(array) is not Pending or array.chain is not steps:
        return False
    return array.is_final or array.steps_before == len(steps.steps)
