"""Splines on any grid."""

import math
from collections.abc import Sequence
from typing import Any, Literal, cast

import numpy as np

from . import _native
from ._arguments import Array, integer, one_of, real
from ._call import FULL_FLOATS, FULL_NUMBERS, Call, as_array
from ._jit.pending import checked_axis
from ._native import Boundary, Mode, SplineEnds
from ._plans import Dtypes, keeps_plans
from ._transforms import NotDifferentiable, Transformed

# Each derivative's order, and its value.
Derivatives = Sequence[tuple[int, Any]]

_NAMED_ENDS = {
    "not-a-knot": SplineEnds.not_a_knot,
    None: SplineEnds.not_a_knot,
    "periodic": SplineEnds.periodic,
    "natural": SplineEnds.natural,
    "clamped": SplineEnds.clamped,
}
_OUTSIDE = {"extrapolate": None, "nearest": Mode.nearest, "constant": Mode.constant}


def _treats_lines_alike(given: dict[str, Any]) -> bool:
    return as_array("at", given["at"])[0].ndim == 1 and isinstance(given.get("bc_type", ""), str)


@keeps_plans(
    "at",
    examined=["grid", "knots"],
    dtypes=Dtypes(FULL_NUMBERS, keeps_shape=False, for_each_line=(), may_split=_treats_lines_alike),
)
def interpolate(
    grid: Any,
    x: Array,
    at: Any,
    axis: int = -1,
    *,
    degree: int = 3,
    bc_type: Any = "not-a-knot",
    derivative: int = 0,
    knots: Any = None,
    period: float | None = None,
    mode: Literal["extrapolate", "nearest", "constant"] = "extrapolate",
    cval: float = math.nan,
    dtype: Any = None,
    out: Any = None,
) -> Array:
    """The spline through each line along `axis`, or a `derivative` of it, at the positions `at`.

    >>> grid = np.array([0.0, 1, 2, 4, 5])
    >>> bkma.interpolate(grid, grid**3, [0.5, 3]).round(6)
    array([ 0.125, 27.   ])

    Each line is as scipy.interpolate.make_interp_spline(grid, line, degree, knots, bc_type) gives
    it. `grid` increases, and `degree` is 1, 3 or 5. `at` is a vector along the axis, or broadcasts
    against `x` with any length on the axis, which is then the result's. `out` may be `x`.

    `bc_type` is "not-a-knot", "periodic", "natural", "clamped", or a pair for the two ends, each
    "natural", "clamped" or a list of (order, value) for its derivatives. Such a value broadcasts
    against `x` without `axis`. A periodic grid spans one period, and a line's last value is taken
    to be its first; given the `period`, leave that last point out.

    Outside the grid, `mode` goes on with the end cell's polynomial or repeats a periodic spline
    ("extrapolate"), holds the end value ("nearest"), or gives `cval` ("constant").
    """
    call = Call.on(x, out, FULL_NUMBERS)
    axis = checked_axis(axis, len(call.input.shape))
    positions = call.coefficients("at", at, is_real=True)
    spline = spline_for(call, grid, degree, bc_type, derivative, knots, period, mode, cval)
    shape = list(call.input.shape)
    shape[axis] = length_of(positions.shape, axis - len(shape))
    return cast(Array, call.run(_native.Interpolate(spline, positions), axis, shape))


@keeps_plans("at", examined=["grid", "knots"])
def interpolate_transposed(
    grid: Any,
    x: Any,
    at: Any,
    axis: int,
    degree: int,
    bc_type: Any,
    derivative: int,
    knots: Any,
    period: float | None,
    mode: str,
    cval: float,
    out: Any = None,
) -> Any:
    """For gradients. A line of the result has the grid's points, then the end derivatives."""
    call = Call.on(x, out, FULL_NUMBERS)
    spline = spline_for(call, grid, degree, bc_type, derivative, knots, period, mode, cval)
    shape = list(call.input.shape)
    shape[axis] = len(grid) + sum(map(len, ends_of(bc_type, degree)[1]))
    return call.run(
        _native.InterpolateTransposed(spline, call.coefficients("at", at, is_real=True)),
        axis,
        shape,
    )


def length_of(at: Sequence[int], axis: int) -> int:
    """How many positions each line has, from their shape and a negative axis."""
    return at[0] if len(at) == 1 else at[axis] if len(at) >= -axis else 1


def spline_for(
    call: Call,
    grid: Any,
    degree: int,
    bc_type: Any,
    derivative: int,
    knots: Any,
    period: float | None,
    mode: str,
    cval: float,
) -> _native.Spline:
    degree = integer("degree", degree)
    ends, listed = ends_of(bc_type, degree)
    first, last = (
        [
            _native.EndDerivative(
                order, call.coefficients("an end derivative", value, is_real=True)
            )
            for order, value in end
        ]
        for end in listed
    )
    outside = one_of("mode", mode, _OUTSIDE)
    return _native.Spline(
        on_host("grid", grid, call),
        degree,
        ends,
        first,
        last,
        [] if knots is None else on_host("knots", knots, call),
        None if period is None else real("period", period),
        integer("derivative", derivative),
        None if outside is None else Boundary(outside, real("cval", cval)),
    )


def ends_of(bc_type: Any, degree: int) -> tuple[SplineEnds, list[Derivatives]]:
    """Their kind, and the derivatives at the first point and at the last."""
    if not isinstance(bc_type, tuple | list):
        ends = one_of("bc_type", bc_type, _NAMED_ENDS)
        if bc_type not in ("natural", "clamped"):
            return ends, [[], []]
        bc_type = bc_type, bc_type
    if len(bc_type) != 2:
        raise ValueError(f"bc_type has {len(bc_type)} entries, but must have one for each end")
    return SplineEnds.given, [_derivatives_of(end, degree) for end in bc_type]


def _derivatives_of(end: Any, degree: int) -> Derivatives:
    if isinstance(end, str):
        lowest = one_of("an end of bc_type", end, {"clamped": 1, "natural": degree // 2 + 1})
        return [(lowest + k, 0.0) for k in range(min(degree // 2, 2))]
    pairs = [] if end is None else end
    if not isinstance(pairs, tuple | list) or not all(
        isinstance(each, tuple | list) and len(each) == 2 for each in pairs
    ):
        raise TypeError(f"an end of bc_type is {end!r}, but must be a list of (order, value)")
    return [(integer("the order of a derivative", order), value) for order, value in pairs]


def on_host(name: str, given: Any, call: Call | None = None) -> list[float]:
    """A plan is made from these values, so the host waits for any that are on a card."""
    array, framework = as_array(name, given)
    if array.ndim != 1:
        raise ValueError(f"{name} has shape {tuple(array.shape)}, but must have one axis")
    try:
        framework.check_untransformed(name, array)
    except Transformed as found:
        raise NotDifferentiable(
            f"{name} {found.state}, but a spline needs its values to plan with, and has no "
            "gradient for them; pass it as a NumPy array"
        ) from None
    if call and not isinstance(array, np.ndarray):
        call.keep_no_plan()
    values: list[Any] = array.tolist()
    if framework.dtype(array) in FULL_FLOATS:
        return values
    return [real(f"an element of {name}", each) for each in values]
