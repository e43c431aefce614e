"""Shifts by splines and by Lagrange polynomials."""

import math
from typing import Any, Literal, cast

import numpy as np

from . import _native
from ._arguments import NDIMAGE_MODES, Array, NdimageMode, ShiftMode, integer, one_of, real
from ._call import FULL_FLOATS, FULL_NUMBERS, Call, as_array
from ._frameworks import framework_of
from ._native import Boundary, Interpolation, Mode
from ._plans import Dtypes, keeps_plans, rename

# SciPy's "constant" mirrors the line, and then fills the points that come from outside it. Its
# "wrap" has a period of one point less than the line's length, which bkma does not offer.
_SHIFT_MODES = NDIMAGE_MODES | {"constant": Mode.mirror}
del _SHIFT_MODES["wrap"]
# SciPy's prefilter has three boundaries, and gives each other mode the closest of them.
FILTER_MODES = dict.fromkeys(NDIMAGE_MODES, Mode.mirror) | {
    "reflect": Mode.reflect,
    "grid-mirror": Mode.reflect,
    "nearest": Mode.reflect,
    "grid-wrap": Mode.periodic,
}
# SciPy extends a line that goes on flat by this many points, before it finds the line's spline.
SCIPY_PADDING = 12


def _order_as_degree(given: dict[str, Any]) -> None:
    rename(given, "order", "degree")
    # The spline of degree 1 is the Lagrange polynomial.
    if given.get("order") is not None and integer("order", given["order"]) == 1:
        given["method"] = "lagrange"


@keeps_plans(
    "by",
    dtypes=Dtypes(FULL_NUMBERS, lambda own: own, "rounded", for_each_line=["by"]),
    renamed=_order_as_degree,
)
def shift(
    x: Array,
    by: Any,
    axis: int = -1,
    *,
    method: Literal["spline", "lagrange"] = "spline",
    degree: int = 3,
    mode: ShiftMode = "grid-wrap",
    cval: float = 0.0,
    max_shift: float | None = None,
    prefilter: bool = True,
    order: int | None = None,
    output: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Array:
    """Moves each line along `axis` by any number of cells: the result at i is x(i - by).

    >>> bkma.shift(np.array([0.0, 4, 0, 0]), 0.25, method="lagrange", degree=1)
    array([0., 3., 1., 0.])

    `by` is a number, or broadcasts against `x`; with length 1 on the axis it is one shift for each
    line. A "spline" has degree 3 or 5, and matches scipy.ndimage.shift on each line. "lagrange"
    has degree 1, 3, 5 or 7.

    `mode` says what lies beyond the line, as in SciPy: "grid-wrap", "nearest", "reflect" (or
    "grid-mirror"), "mirror", "constant" or "grid-constant". With "constant", a point whose source
    is beyond the end points gets `cval`, and no other point depends on it. "grid-constant"
    interpolates between the line and `cval`, unless that is not finite; then it is "constant".

    Without `prefilter`, lines are taken to hold a spline's coefficients, as from `spline_filter1d`.

    `max_shift` promises that no finite shift is larger, which saves long lines time and memory. A
    broken promise is a ValueError; for shifts on a GPU it comes from a later call.

    The result has the dtype of `x`, unless `dtype` or `out` has another. Integers are rounded to
    the nearest that it holds. `out` may be `x`. SciPy's names work too: `output` for `out` or
    `dtype`, and `order` for a spline's degree, which may then be 1.

    Two things differ from scipy.ndimage.shift. Only one axis moves: ``shift(image, (1, 0))`` does
    not shift by 1 along axis 0, but gives each column a shift along the last axis. And `mode` is
    "grid-wrap" unless given, where SciPy's is "constant".
    """
    call = Call.on(x, out, FULL_NUMBERS)
    most = math.inf if max_shift is None else real("max_shift", max_shift)
    shifts = call.coefficients("by", by, is_real=True)
    if 0 <= most < math.inf and call.input.device is None:
        _check_bound(by, most)
        if framework_of(by):
            call.keep_no_plan()
    step = _native.Shift(
        shifts,
        one_of("method", method, Interpolation.__members__),
        integer("degree", degree),
        Boundary(one_of("mode", mode, _SHIFT_MODES), real("cval", cval)),
        most,
        real("cval", cval) if mode == "constant" else None,
        bool(prefilter),
    )
    return cast(Array, call.run(step, axis))


@keeps_plans(dtypes=Dtypes(FULL_NUMBERS, for_each_line=()))
def spline_filter1d(
    x: Array,
    order: int = 3,
    axis: int = -1,
    *,
    mode: NdimageMode = "mirror",
    output: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Array:
    """The B-spline coefficients of each line along `axis`, as scipy.ndimage.spline_filter1d.

    >>> bkma.spline_filter1d(np.array([1.0, 4, 1])).round(6)
    array([-2.,  7., -2.])

    `order` is 0 to 5, and `mode` is any of `correlate1d`'s. The result has the dtype of `x`, or
    float64 for integers, where SciPy's always has float64. `output`, `dtype` and `out` are as for
    `correlate1d`.
    """
    call = Call.on(x, out, FULL_NUMBERS)
    step = _native.SplineFilter1d(integer("order", order), one_of("mode", mode, FILTER_MODES))
    return cast(Array, call.run(step, axis))


def _check_bound(by: Any, most: float) -> None:
    """The kernel would find a broken promise too, but only after it had written."""
    array, framework = as_array("by", by)
    known = framework.dtype(array) in FULL_FLOATS
    shifts = np.asarray(array if known else framework.as_float(array))
    ends = [float(end(shifts, initial=0)) for end in (np.min, np.max)]
    # With a mask, these take as long as the shift itself.
    if not all(map(math.isfinite, ends)):
        finite = np.isfinite(shifts)
        ends = [float(end(shifts, initial=0, where=finite)) for end in (np.min, np.max)]
    largest = max(map(abs, ends))
    # The bound may have been rounded to make a shift of 32 bits.
    if largest > most * (1 + 2**-24) or math.ceil(largest) > math.ceil(most):
        raise ValueError(f"by has a shift of {largest}, but max_shift is {most}")
