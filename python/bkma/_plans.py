"""Lets a repeated call skip the checks of its arguments, and the planning.

An operator's own code runs whenever no kept plan serves a call, and leaves its plan if it
succeeds. So that code alone decides what is refused, and in which words.
"""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar, cast

import numpy as np

from . import _native
from ._array_kinds import NUMBER_TYPES, kind_of
from ._call import FINISHED_CALLS, Call, raise_explained
from ._frameworks import framework_of
from ._jit.pending import Pending
from ._jit.step import Step
from ._native import OperatorPlans, Role
from ._transforms import Transformed, in_graph, is_compiling

_Operator = TypeVar("_Operator", bound=Callable[..., Any])

# How a result becomes an integer.
Rounding = Literal["truncated", "rounded"]
# The keywords that `keeps_plans` deals with itself.
_OUTER = ("dtype", "output", "order", "dim")

os.register_at_fork(after_in_child=_native.abandon_plans)


def clear_plans() -> None:
    """Forgets the plans that were kept for repeated calls, and releases their memory.

    >>> x = np.ones(3)
    >>> y = bkma.cumsum(x)  # plans the call, and keeps the plan for others like it
    >>> bkma.clear_plans()

    No result depends on this: the next call of each kind only takes longer, as it plans again.
    """
    _native.clear_plans()


def new_plans(names: Sequence[str], roles: Sequence[Role], lines: str) -> OperatorPlans:
    """With one more role than names, that is the role of any further positional arguments."""
    explained = functools.partial(raise_explained, lines)
    return OperatorPlans(list(map(sys.intern, names)), roles, kind_of, NUMBER_TYPES, explained)


class Dtypes(NamedTuple):
    """What a built-in operator does about dtypes."""

    # Those that it has kernels for.
    native: Sequence[str]
    # The dtype of its result, given that of integers or booleans.
    for_integers: Callable[[str], str] = lambda _: "float64"
    rounding: Rounding = "truncated"
    keeps_shape: bool = True
    # Unless None, it can take a few lines at a time, with those parts of these parameters.
    for_each_line: Sequence[str] | None = None
    # Whether that also holds for a call with these arguments.
    may_split: Callable[[dict[str, Any]], bool] = lambda _: True
    # The lines along the axis before their own stay together, as a layer's channels do.
    mixes_channels: bool = False
    # Takes a `Conversion`, and gives its result by a better way, or None.
    shortcut: Callable[[Any], Any] | None = None


def keeps_plans(
    *coefficients: str,
    lines: str = "x",
    examined: Sequence[str] = (),
    dtypes: Dtypes | None = None,
    renamed: Callable[[dict[str, Any]], None] = lambda _: None,
) -> Callable[[_Operator], _Operator]:
    """Decorates an operator, given the names of the parameters that may be arrays, beside `out`.

    `examined` are coefficients that the operator passes with `for_planning`. If it looks at the
    values of any other array, it must call `Call.keep_no_plan`.

    The decorator handles the keywords `dtype` and `output`, and the operator never sees them. If
    it has `order` or `dim`, which are other libraries' names, `renamed` moves them to ours.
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
        outer = {
            name
            for name, each in signature.parameters.items()
            if name in _OUTER and each.kind is each.KEYWORD_ONLY
        }
        defaults = {
            name: each.default for name, each in signature.parameters.items() if name not in outer
        }
        run_kept_plan = plans.run

        @functools.wraps(operator)
        def call(*args: Any, **kwargs: Any) -> Any:
            x = args[place] if place < len(args) else kwargs.get(lines)
            if is_compiling(x):
                return in_graph(operator, *args, **kwargs)
            result = run_kept_plan(args, kwargs, None)
            return plan_anew(*args, **kwargs) if result is None else result

        def plan_anew(*args: Any, **kwargs: Any) -> Any:
            x = args[place] if place < len(args) else kwargs.get(lines)
            if type(x) is Pending or not outer.isdisjoint(kwargs) or is_foreign(x, args, kwargs):
                return with_plain_arguments(signature.bind(*args, **kwargs).arguments)
            try:
                return plan_and_keep(lambda: operator(*args, **kwargs), plans, args, kwargs)
            except Transformed as found:
                # The traceback holds this frame, and such a cycle would keep the arrays alive.
                refusal = found.with_traceback(None)
            from ._transforms.built_ins import call_built_in

            every = defaults | dict(zip(names, args, strict=False)) | kwargs
            return call_built_in(refusal, operator.__name__, every)

        def is_foreign(x: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
            from ._conversion import needs_conversion

            given = dict(zip(names, args, strict=False)) | kwargs
            arrays = [given.get(name) for name in (*coefficients, *examined)]
            return (
                x is not None
                and dtypes is not None
                and needs_conversion(dtypes, x, given.get("out"), arrays, given.get("cval"))
            )

        def with_plain_arguments(given: dict[str, Any]) -> Any:
            from ._conversion import Conversion
            from ._results import output_options

            renamed(given)
            given["out"], dtype = output_options(*map(given.get, ("out", "dtype", "output")))
            given = {name: value for name, value in given.items() if name not in outer}
            if type(given[lines]) is Pending:
                if dtype is not None:
                    raise TypeError("a step of a chain keeps the dtype of x, and takes no dtype")
                return _add_to_chain(operator, given, lines, examined)
            assert dtypes is not None
            return Conversion(call, dtypes, given, lines, (*coefficients, *examined), dtype).run()

        vars(call).update(_plans=plans, _plan_anew=plan_anew)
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


def rename(given: dict[str, Any], other: str, own: str) -> None:
    """Moves an argument from another library's name to ours."""
    if given.get(other) is None:
        return
    if own in given:
        raise TypeError(f"{other} is another name for {own}, so give only one of the two")
    given[own] = given[other]
