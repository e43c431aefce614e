"""Lets a repeated call skip the checks of its arguments, and the planning.

An operator's own code runs whenever no kept plan serves a call, and leaves its plan if it
succeeds. So that code alone decides what is refused, and in which words.
"""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numpy as np

from . import _native
from ._array_kinds import NUMBER_TYPES, kind_of
from ._call import FINISHED_CALLS, HALF_FLOATS, Call, raise_explained
from ._frameworks import framework_of
from ._jit.pending import Pending
from ._jit.step import Step
from ._native import OperatorPlans, Role
from ._transforms import Transformed, in_graph, is_compiling

_Operator = TypeVar("_Operator", bound=Callable[..., Any])

os.register_at_fork(after_in_child=_native.abandon_plans)


def clear_plans() -> None:
    """Forgets the plans that were kept for repeated calls, and releases their memory.

    No result depends on this: the next call of each kind only takes longer, as it plans again.
    """
    _native.clear_plans()


def new_plans(names: Sequence[str], roles: Sequence[Role], lines: str) -> OperatorPlans:
    """With one more role than names, that is the role of any further positional arguments."""
    explained = functools.partial(raise_explained, lines)
    return OperatorPlans(list(map(sys.intern, names)), roles, kind_of, NUMBER_TYPES, explained)


def keeps_plans(
    *coefficients: str, lines: str = "x", examined: Sequence[str] = (), widens_halves: bool = False
) -> Callable[[_Operator], _Operator]:
    """Decorates an operator, given the names of the parameters that may be arrays, beside `out`.

    `examined` are coefficients that the operator passes with `for_planning`. If it looks at the
    values of any other array, it must call `Call.keep_no_plan`. With `widens_halves`, lines of 16
    bits reach the operator as a copy in float32.
    """
    roles = (
        {lines: Role.input, "out": Role.output}
        | dict.fromkeys(coefficients, Role.coefficients)
        | dict.fromkeys(examined, Role.examined_coefficients)
    )

    def decorate(operator: _Operator) -> _Operator:
        signature = inspect.signature(operator)
        names = list(signature.parameters)
        plans = new_plans(names, [roles.get(name, Role.option) for name in names], lines)
        place = names.index(lines)
        defaults = {name: each.default for name, each in signature.parameters.items()}
        run_kept_plan = plans.run

        @functools.wraps(operator)
        def call(*args: Any, **kwargs: Any) -> Any:
            x = args[place] if place < len(args) else kwargs.get(lines)
            if is_compiling(x):
                return in_graph(operator, *args, **kwargs)
            result = run_kept_plan(args, kwargs, None)
            if result is not None:
                return result
            if type(x) is Pending:
                given = signature.bind(*args, **kwargs).arguments
                return _add_to_chain(operator, given, lines, examined)
            if widens_halves and (own := framework_of(x)) and own.dtype(x) in HALF_FLOATS:
                from ._halves import through_float32

                return through_float32(call, signature.bind(*args, **kwargs).arguments, lines)
            try:
                return plan_and_keep(lambda: operator(*args, **kwargs), plans, args, kwargs)
            except Transformed as found:
                # The traceback holds this frame, and such a cycle would keep the arrays alive.
                refusal = found.with_traceback(None)
            from ._transforms.built_ins import call_built_in

            every = defaults | dict(zip(names, args, strict=False)) | kwargs
            return call_built_in(refusal, operator.__name__, every)

        vars(call)["_plans"] = plans
        return cast(_Operator, call)

    return decorate


def _add_to_chain(
    operator: Callable[..., Any], given: dict[str, Any], lines: str, examined: Sequence[str]
) -> Pending:
    x: Pending = given.pop(lines)
    options: list[Any] = [operator.__name__]
    arrays = []
    for name, value in given.items():
        if name in examined and type(value) is np.ndarray:
            given[name] = value = value.tolist()
        # An examined tensor goes with the options, which no kept plan then matches.
        is_array = name not in examined and framework_of(value) is not None
        options.append((name,) if is_array else (name, value))
        arrays += [value] * is_array
    x.chain.check_latest(x)
    step = Step(
        ("built_in",),
        tuple(options),
        arrays,
        replay=lambda call: operator(**given, **{lines: call}),
    )
    return x.chain.add(step, given.get("axis", -1), given.get("out"), 1, 0)[0]


def plan_and_keep(
    run: Callable[[], Any],
    plans: OperatorPlans,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    key = plans.key(args, kwargs)
    finished: list[Call] = []
    outer = FINISHED_CALLS.set(finished)
    try:
        result = run()
    finally:
        FINISHED_CALLS.reset(outer)
    if key is not None and len(finished) == 1 and (plan := finished[0].plan) is not None:
        results = result if isinstance(result, tuple) else (result,)
        allocators = [finished[0].allocator_of(each) for each in results]
        plans.keep(key, args, kwargs, plan, results, allocators, finished[0].pack)
    return result
