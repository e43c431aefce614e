"""Operators that carry a state along each line."""

from collections.abc import Callable
from typing import Any, cast, overload

import numpy as np

from . import _native
from ._arguments import Array
from ._call import ALL_FLOATS, ALL_NUMBERS, COMPLEX, FULL_NUMBERS, Call, as_array
from ._plans import Dtypes, keeps_plans, rename
from ._results import is_complex


def _sum_integers(call: Any) -> Any:
    from ._converting_steps import sum_integers

    return sum_integers(call)


def _dim_as_axis(given: dict[str, Any]) -> None:
    rename(given, "dim", "axis")


@keeps_plans(
    dtypes=Dtypes(
        ALL_NUMBERS,
        lambda own: "uint64" if own.startswith("uint") else "int64",
        for_each_line=(),
        shortcut=_sum_integers,
    ),
    renamed=_dim_as_axis,
)
def cumsum(
    x: Array,
    axis: int = -1,
    *,
    reverse: bool = False,
    dim: int | None = None,
    dtype: Any = None,
    out: Any = None,
) -> Array:
    """The running sum along `axis`, from the end if `reverse`. `dim` is PyTorch's name for `axis`.

    >>> bkma.cumsum(np.array([[1.0, 2, 3], [4, 5, 6]]), axis=0)
    array([[1., 2., 3.],
           [5., 7., 9.]])

    As in NumPy, integers and booleans give integers of 64 bits, unless `dtype` or `out` has another
    dtype. Unlike in NumPy, an array is not flattened if no axis is given. `out` may be `x`.
    """
    return cast(Array, Call.on(x, out, ALL_NUMBERS).run(_native.Cumsum(bool(reverse)), axis))


@overload
def linear_recurrence(
    a: Any,
    x: Array,
    axis: int = -1,
    *,
    reverse: bool = False,
    initial: Any = None,
    seq_idx: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Array: ...
@overload
def linear_recurrence(
    a: Any,
    x: Array,
    axis: int = -1,
    *,
    reverse: bool = False,
    initial: Any = None,
    return_final: bool,
    seq_idx: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Any: ...
@keeps_plans("a", dtypes=Dtypes(ALL_NUMBERS))
def linear_recurrence(
    a: Any,
    x: Any,
    axis: int = -1,
    *,
    reverse: bool = False,
    initial: Any = None,
    return_final: bool = False,
    seq_idx: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """``h[i] = a[i] h[i-1] + x[i]`` along `axis`; with `reverse`, from ``h[i+1]``.

    >>> bkma.linear_recurrence(0.5, np.array([8.0, 0, 0, 1]))
    array([8., 4., 2., 2.])

    `a` is a number, or broadcasts against `x`. Both may be complex. `out` may be `x`.

    h starts from 0, or from `initial`, which broadcasts against `x` without `axis`. With
    `return_final` the result is the pair (h, each line's last state), and that state keeps the
    precision that it was computed in. Where the integer in `seq_idx` changes along the axis, h
    starts again from 0. `seq_idx` has shape ([batch,] length), or else as many axes as `x`.
    """
    if initial is not None or return_final or seq_idx is not None or any(map(is_complex, (a, x))):
        from ._sequences import recurrence

        return recurrence(a, x, axis, reverse, initial, return_final, seq_idx, out)
    call = Call.on(x, out, ALL_FLOATS)
    step = _native.LinearRecurrence(call.coefficients("a", a), bool(reverse))
    return call.run(step, axis)


@overload
def sosfilt(
    sos: Any, x: Array, axis: int = -1, zi: None = None, *, dtype: Any = None, out: Any = None
) -> Array: ...
@overload
def sosfilt(
    sos: Any, x: Array, axis: int = -1, zi: Any = ..., *, dtype: Any = None, out: Any = None
) -> tuple[Array, Array]: ...
@keeps_plans(
    "zi",
    examined=["sos"],
    dtypes=Dtypes(FULL_NUMBERS, for_each_line=(), may_split=lambda given: given.get("zi") is None),
)
def sosfilt(
    sos: Any, x: Any, axis: int = -1, zi: Any = None, *, dtype: Any = None, out: Any = None
) -> Any:
    """Filters each line along `axis` by second-order sections, as scipy.signal.sosfilt does.

    >>> bkma.sosfilt([[1, 0, 0, 1, -0.5, 0]], np.array([8.0, 0, 0]))
    array([8., 4., 2.])

    `sos` has a row ``(b0, b1, b2, 1, a1, a2)`` for each section. `zi` holds the states that enter:
    for each section, the shape of `x` with 2 on the axis. Given `zi`, the result is ``(y, zf)``.
    `out` may be `x`.

    `y` has the dtype of `x`, or float64 for integers, unless `dtype` or `out` has another. SciPy's
    has float64 also for float32, if `sos` has. A float32 `x` is filtered in float64 if the filter
    is too sharp for float32, or if `sos` is on a GPU, where it cannot be examined. `zf` is then
    float64 too. The same holds for complex numbers, and a complex `sos` always works in complex128.
    """
    return _filter(sos, x, axis, zi, out, lambda step: step)


@keeps_plans("zi", examined=["sos"])
def sosfilt_backward(sos: Any, x: Any, axis: int, zi: Any, *, out: Any) -> Any:
    """The same from each line's end, for arrays that no framework is transforming."""
    return _filter(sos, x, axis, zi, out, _native.BackwardSosfilt)


def _filter(sos: Any, x: Any, axis: int, zi: Any, out: Any, turned: Callable[[Any], Any]) -> Any:
    call = Call.on(x, out, FULL_NUMBERS)
    rows, _ = as_array("sos", sos)
    rows = rows[None] if rows.ndim == 1 else rows
    sections = call.coefficients("sos", rows, for_planning=True)
    visible = isinstance(rows, np.ndarray) or call.input.device is None
    if visible and sections.shape[1:] == [6] and any(row[3] != 1 for row in rows.tolist()):
        raise ValueError("sos[:, 3] must be all ones; divide each row by that entry")
    if zi is None:
        return call.run(turned(_native.Sosfilt(sections, None)), axis)
    entering = call.coefficients("zi", zi)
    step = _native.Sosfilt(sections, entering)
    wide = "complex128" if call.dtype in COMPLEX else "float64"
    zf, leaving = call.new(entering.shape, wide if step.filters_floats_in_double() else None)
    step.leave_states_in(leaving)
    return call.run(turned(step), axis), call.result(zf, leaving)
