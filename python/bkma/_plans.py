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

from . import _native
from ._array_kinds import NUMBER_TYPES, kind_of
from ._call import FINISHED_CALLS, Call, raise_explained
from ._native import OperatorPlans, Role

_Operator = TypeVar("_Operator", bound=Callable[..., Any])

os.register_at_fork(after_in_child=_native.abandon_plans)


def clear_plans() -> None:
    """Forgets the plans that were kept for repeated calls, and releases their memory.

    No result depends on this: the next call of each kind only takes longer, as it plans again.
    """
    _native.clear_plans()


def keeps_plans(
    *coefficients: str, lines: str = "x", examined: Sequence[str] = ()
) -> Callable[[_Operator], _Operator]:
    """Decorates an operator, given the names of the parameters that may be arrays, beside `out`.

    `examined` are coefficients that the operator passes with `for_planning`. If it looks at the
    values of any other array, it must call `Call.keep_no_plan`.
    """
    roles = (
        {lines: Role.input, "out": Role.output}
        | dict.fromkeys(coefficients, Role.coefficients)
        | dict.fromkeys(examined, Role.examined_coefficients)
    )

    def decorate(operator: _Operator) -> _Operator:
        names = [sys.intern(name) for name in inspect.signature(operator).parameters]
        plans = OperatorPlans(
            names,
            [roles.get(name, Role.option) for name in names],
            kind_of,
            NUMBER_TYPES,
            functools.partial(raise_explained, lines),
        )
        run_kept_plan = plans.run

        @functools.wraps(operator)
        def call(*args: Any, **kwargs: Any) -> Any:
            result = run_kept_plan(args, kwargs)
            return _plan_and_run(operator, plans, args, kwargs) if result is None else result

        vars(call)["_plans"] = plans
        return cast(_Operator, call)

    return decorate


def _plan_and_run(
    operator: Callable[..., Any],
    plans: OperatorPlans,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    key = plans.key(args, kwargs)
    finished: list[Call] = []
    outer = FINISHED_CALLS.set(finished)
    try:
        result = operator(*args, **kwargs)
    finally:
        FINISHED_CALLS.reset(outer)
    if key is not None and len(finished) == 1 and (plan := finished[0].plan) is not None:
        results = result if isinstance(result, tuple) else (result,)
        allocators = [finished[0].allocator_of(each) for each in results]
        plans.keep(key, args, kwargs, plan, results, allocators)
    return result
