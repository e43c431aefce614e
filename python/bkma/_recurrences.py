"""Operators that carry a state along each line."""

from typing import Any, cast, overload

import numpy as np

from . import _native
from ._arguments import Array
from ._call import ALL_FLOATS, ALL_NUMBERS, COMPLEX, FULL_NUMBERS, Call, as_array
from ._plans import keeps_plans


@keeps_plans()
def cumsum(x: Array, axis: int = -1, *, reverse: bool = False, out: Any = None) -> Array:
    """The running sum along `axis`, from the end if `reverse`. `out` may be `x`."""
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
    out: Any = None,
) -> Any: ...
@keeps_plans("a")
def linear_recurrence(
    a: Any,
    x: Any,
    axis: int = -1,
    *,
    reverse: bool = False,
    initial: Any = None,
    return_final: bool = False,
    seq_idx: Any = None,
    out: Any = None,
) -> Any:
    """``h[i] = a[i] h[i-1] + x[i]`` along `axis`; with `reverse`, from ``h[i+1]``.

    `a` is a number, or broadcasts against `x`. Both may be complex. `out` may be `x`.

    h starts from 0, or from `initial`, which broadcasts against `x` without `axis`. With
    `return_final` the result is the pair (h, each line's last state), and that state keeps the
    precision that it was computed in. Where the integer in `seq_idx` changes along the axis, h
    starts again from 0. `seq_idx` has shape ([batch,] length), or else as many axes as `x`.
    """
    if initial is not None or return_final or seq_idx is not None or any(map(_is_complex, (a, x))):
        from ._sequences import recurrence

        return recurrence(a, x, axis, reverse, initial, return_final, seq_idx, out)
    call = Call.on(x, out, ALL_FLOATS)
    step = _native.LinearRecurrence(call.coefficients("a", a), bool(reverse))
    return call.run(step, axis)


def _is_complex(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return any(map(_is_complex, given))
    return isinstance(given, complex) or "complex" in str(getattr(given, "dtype", ""))


@overload
def sosfilt(sos: Any, x: Array, axis: int = -1, zi: None = None, *, out: Any = None) -> Array: ...
@overload
def sosfilt(
    sos: Any, x: Array, axis: int = -1, zi: Any = ..., *, out: Any = None
) -> tuple[Array, Array]: ...
@keeps_plans("zi", examined=["sos"])
def sosfilt(sos: Any, x: Any, axis: int = -1, zi: Any = None, *, out: Any = None) -> Any:
    """Filters each line along `axis` by second-order sections, as scipy.signal.sosfilt does.

    `sos` has a row ``(b0, b1, b2, 1, a1, a2)`` for each section. `zi` holds the states that enter:
    for each section, the shape of `x` with 2 on the axis. Given `zi`, the result is ``(y, zf)``.
    `out` may be `x`.

    `y` has the dtype of `x`. A float32 `x` is filtered in float64 if the filter is too sharp for
    float32, or if `sos` is on a GPU, where it cannot be examined. `zf` is then float64 too. The
    same holds for complex numbers, and a complex `sos` always works in complex128.
    """
    call = Call.on(x, out, FULL_NUMBERS)
    rows, _ = as_array("sos", sos)
    rows = rows[None] if rows.ndim == 1 else rows
    sections = call.coefficients("sos", rows, for_planning=True)
    visible = isinstance(rows, np.ndarray) or call.input.device is None
    if visible and sections.shape[1:] == [6] and any(row[3] != 1 for row in rows.tolist()):
        raise ValueError("sos[:, 3] must be all ones; divide each row by that entry")
    if zi is None:
        return call.run(_native.Sosfilt(sections, None), axis)
    entering = call.coefficients("zi", zi)
    step = _native.Sosfilt(sections, entering)
    wide = "complex128" if call.dtype in COMPLEX else "float64"
    zf, leaving = call.new(entering.shape, wide if step.filters_floats_in_double() else None)
    step.leave_states_in(leaving)
    return call.run(step, axis), call.result(zf, leaving)
