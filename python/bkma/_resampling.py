"""Changes of the sampling rate, as scipy.signal has them. SciPy designs their filters."""

import functools
import math
from typing import Any, Literal

from ._arguments import integer, one_of, real
from ._elements import part_of
from ._frameworks import framework_of
from ._jit.pending import checked_axis
from ._padding import PADTYPES
from ._polyphase import BACKGROUNDS, Polyphase
from ._recurrences import sosfilt
from ._results import Result, lines_and_dtype, working_dtype
from ._signal import promoted
from ._transforms import graph_node
from ._transforms.arrays import (
    along,
    copied,
    framework,
    on_host,
    with_length,
)
from ._zero_phase import sosfiltfilt

_HIGHEST_RATE = 2**15
_HIGHEST_ORDER = 2**19


@graph_node
def resample_poly(
    x: Any,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: float | None = None,
    *,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """Gives each line ``up / down`` times as many points, as scipy.signal.resample_poly does.

    >>> bkma.resample_poly(np.array([0.0, 2, 4]), 2, 1, window=[0.25, 0.5, 0.25])
    array([0., 1., 2., 3., 4., 2.])

    `window` is the low-pass filter's weights, or names a window for scipy.signal.firwin. Beyond a
    line lies `cval`, by default 0, if `padtype` is "constant". Otherwise it is the line's "mean",
    "median", "minimum" or "maximum", or follows any `mode` of scipy.signal.upfirdn. As in SciPy,
    `axis` is 0 unless given.

    The result has the dtype of `x`, or float64 for integers, and no less than that of the weights.
    """
    x, x_dtype = lines_and_dtype(x)
    axis = checked_axis(axis, x.ndim) - x.ndim
    up, down = _rate("up", up), _rate("down", down)
    common = math.gcd(up, down)
    up, down = up // common, down // common
    if max(up, down) > _HIGHEST_RATE:
        raise ValueError(f"up and down are as {up} to {down}, but neither may be over 2^15")
    one_of("padtype", padtype, dict.fromkeys([*PADTYPES, *BACKGROUNDS]))
    if "complex" in x_dtype and padtype in ("median", "minimum", "maximum"):
        raise ValueError(f"padtype is {padtype!r}, but complex numbers have no order")
    if cval is not None and padtype != "constant":
        raise ValueError(f"cval is given, but padtype is {padtype!r} and not 'constant'")
    if up == down:
        result = Result(x, x_dtype, out, dtype)
        return result.holding(copied(x))
    if isinstance(window, list) or framework_of(window):
        given, own = lines_and_dtype(window, "window")
        framework(given).check_untransformed("window", given)
        weights, usual = on_host(given), promoted(x_dtype, own)
        if weights.ndim != 1 or len(weights) == 0 or "complex" in own:
            raise ValueError("window must name a window, or be a vector of real weights")
    else:
        rate = max(up, down)
        weights, usual = _low_pass(20 * rate + 1, 1 / rate, window), promoted(x_dtype)
    result = Result(x, usual, out, dtype, x)
    fill = 0.0 if cval is None else real("cval", cval)
    lead = (len(weights) - 1) // 2
    phases = Polyphase(weights.astype(float) * up, up, down, lead, padtype, fill)
    return phases.apply(x, x_dtype, axis, result)


@graph_node
def decimate(
    x: Any,
    q: int,
    n: int | None = None,
    ftype: Literal["iir", "fir"] = "iir",
    axis: int = -1,
    zero_phase: bool = True,
    *,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """Keeps one point in `q`, after a filter against aliasing, as scipy.signal.decimate does.

    >>> bkma.decimate(np.ones(60, np.int16), 20).round(2)
    array([0.99, 0.99, 0.99])

    An "iir" filter is Chebyshev's of type I and order `n`, by default 8. A "fir" one has a Hamming
    window and order `n`, by default 20 times `q`. With `zero_phase` it delays nothing.

    The result has the dtype of `x` if that is of 32 or 64 bits and no integer, and else float64.
    """
    x, x_dtype = lines_and_dtype(x)
    axis, q = checked_axis(axis, x.ndim) - x.ndim, _rate("q", q)
    is_fir = one_of("ftype", ftype, {"iir": False, "fir": True})
    order = (20 * q if is_fir else 8) if n is None else integer("n", n)
    highest = _HIGHEST_ORDER if is_fir else 64
    if not 1 <= order <= highest:
        raise ValueError(f"n is {order}, but must be from 1 to {highest}")
    keeps = part_of(x_dtype) in ("float32", "float64")
    result = Result(x, x_dtype if keeps else "float64", out, dtype, x)
    result.check_shape(with_length(x.shape, axis, -(-x.shape[axis] // q)))
    if is_fir:
        if q == 1:
            raise ValueError("q is 1, but must be 2 or more for a 'fir' filter")
        phases = Polyphase(
            _low_pass(order + 1, 1 / q, "hamming"), 1, q, order // 2 * bool(zero_phase)
        )
        return phases.apply(x, x_dtype, axis, result)
    if zero_phase and x.shape[axis] <= 3 * (order + 1):
        raise ValueError(
            f"x has {x.shape[axis]} points on the axis, but a filter of order {order} with "
            f"zero_phase needs over {3 * (order + 1)}"
        )
    filtered = (sosfiltfilt if zero_phase else sosfilt)(
        _chebyshev(order, q), x, axis, dtype=working_dtype(x_dtype, result.dtype)
    )
    thinned = filtered[along(axis, slice(None, None, q))]
    if result.is_writable and out is None:
        # A new array lets the longer one go.
        result.out = framework(x).empty(x, thinned.shape, result.dtype)
    return result.holding(thinned)


def _rate(name: str, given: Any) -> int:
    rate = integer(name, int(given) if isinstance(given, float) and given % 1 == 0 else given)
    if rate < 1:
        raise ValueError(f"{name} is {rate}, but must be 1 or more")
    return rate


@functools.lru_cache(maxsize=16)
def _low_pass(taps: int, cutoff: float, window: Any) -> Any:
    from scipy.signal import firwin

    return firwin(taps, cutoff, window=window)


@functools.lru_cache(maxsize=16)
def _chebyshev(order: int, q: int) -> Any:
    from scipy.signal import cheby1

    return cheby1(order, 0.05, 0.8 / q, output="sos")
