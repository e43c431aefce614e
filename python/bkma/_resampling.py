"""Changes of the sampling rate, as scipy.signal has them. SciPy designs their filters."""

import functools
import math
from typing import Any, Literal

import numpy as np

from ._arguments import integer, one_of, real
from ._convolution import conv1d
from ._elements import part_of
from ._frameworks import framework_of
from ._jit.pending import checked_axis
from ._padding import PADTYPES, extended
from ._recurrences import sosfilt
from ._results import Result, lines_and_dtype, lines_in, working_dtype
from ._signal import promoted, sosfiltfilt
from ._transforms import graph_node
from ._transforms.arrays import (
    along,
    copied,
    cut,
    framework,
    joined,
    moved,
    on_host,
    padded,
    with_length,
)

_HIGHEST_RATE = 2**15
_HIGHEST_ORDER = 2**19
# These are taken from each line, which is then extended by zeros.
_BACKGROUNDS = {
    "mean": lambda module, x, axis: module.mean(x, axis, keepdims=True),
    "median": lambda module, x, axis: module.quantile(x, 0.5, axis, keepdims=True),
    "minimum": lambda module, x, axis: module.amin(x, axis, keepdims=True),
    "maximum": lambda module, x, axis: module.amax(x, axis, keepdims=True),
}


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
    one_of("padtype", padtype, dict.fromkeys([*PADTYPES, *_BACKGROUNDS]))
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
    result = Result(x, usual, out, dtype)
    fill = 0.0 if cval is None else real("cval", cval)
    lead = (len(weights) - 1) // 2
    return _resampled(
        x, x_dtype, axis, _Polyphase(weights * up, up, down, lead), result, padtype, fill
    )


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
    result = Result(x, x_dtype if keeps else "float64", out, dtype)
    result.check_shape(with_length(x.shape, axis, -(-x.shape[axis] // q)))
    if is_fir:
        if q == 1:
            raise ValueError("q is 1, but must be 2 or more for a 'fir' filter")
        phases = _Polyphase(
            _low_pass(order + 1, 1 / q, "hamming"), 1, q, order // 2 * bool(zero_phase)
        )
        return _resampled(x, x_dtype, axis, phases, result, "constant", 0.0)
    if zero_phase and x.shape[axis] <= 3 * (order + 1):
        raise ValueError(
            f"x has {x.shape[axis]} points on the axis, but a filter of order {order} with "
            f"zero_phase needs over {3 * (order + 1)}"
        )
    filtered = (sosfiltfilt if zero_phase else sosfilt)(
        _chebyshev(order, q), x, axis, dtype=working_dtype(x_dtype, result.dtype)
    )
    # A copy lets the longer one go.
    return result.holding(copied(filtered[along(axis, slice(None, None, q))]))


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


class _Polyphase:
    """Result m is the sum of ``x[j] * weights[m * down + lead - j * up]``.

    The results whose m are the same modulo `up` are a phase: a convolution with a stride of `down`.
    Phases that read nearly the same points are the channels of one layer.
    """

    def __init__(self, weights: Any, up: int, down: int, lead: int) -> None:
        self.up, self.down = up, down
        # Each has its first phase, the first point that it reads, and its channels' weights.
        self.layers: list[tuple[int, int, Any]] = []
        together = max(len(weights) // down, 1)
        for phase in range(0, up, together):
            centres = np.arange(phase, min(phase + together, up)) * down + lead
            last = centres[-1] // up
            points = np.arange(min(-((len(weights) - 1 - centres[0]) // up), last), last + 1)
            places = centres[:, None] - points * up
            is_inside = (places >= 0) & (places < len(weights))
            channels = np.where(is_inside, weights[places % len(weights)], 0)
            self.layers.append((phase, int(points[0]), channels[:, None]))

    def reach(self, n: int) -> tuple[int, int]:
        """How far the results read before a line of n points, and after it."""
        last = (-(-n // self.down) - 1) * self.down
        ends = [last + first + channels.shape[-1] for _, first, channels in self.layers]
        return max(-self.layers[0][1], 0), max(max(ends) - n, 0)

    def apply(self, x: Any, axis: int, start: int, n: int, is_writable: bool) -> Any:
        """Each line has its n points from `start` on, and zeros beyond its ends."""
        own, rounds = framework(x), -(-n // self.down)
        x = moved(x, axis, -1)
        others, count = x.shape[:-1], math.prod(x.shape[:-1])
        lines = x.reshape(count, 1, x.shape[-1])
        # A layer needs a point of the line to read.
        lines = padded(lines, -1, 0, max(start + self.layers[-1][1] + 1 - lines.shape[-1], 0))
        whole = None
        if is_writable and axis == -1:
            whole = own.empty(x, (count, rounds, self.up))
        elif is_writable:
            whole = moved(own.empty(x, (rounds, self.up, count)), -1, 0)
        parts = []
        for phase, first, channels in self.layers:
            first += start
            end = first + (rounds - 1) * self.down + channels.shape[-1]
            read = cut(lines, -1, max(first, 0), min(end, lines.shape[-1]))
            padding = max(-first, 0), max(end - lines.shape[-1], 0)
            room = (
                None if whole is None else whole[..., phase : phase + len(channels)].swapaxes(1, 2)
            )
            parts.append(conv1d(read, channels, None, self.down, padding, out=room))
        if whole is None:
            whole = joined(parts, 1).swapaxes(1, 2)
        y = whole.reshape(*others, rounds * self.up)
        return moved(cut(y, -1, 0, -(-n * self.up // self.down)), -1, axis)


def _resampled(
    x: Any, x_dtype: str, axis: int, phases: _Polyphase, result: Result, padtype: str, fill: float
) -> Any:
    own, n = framework(x), x.shape[axis]
    result.check_shape(with_length(x.shape, axis, -(-n * phases.up // phases.down)))
    x = lines_in(x, working_dtype(x_dtype, result.dtype), None)
    if n == 0:
        return result.holding(copied(x))
    before, after = phases.reach(n)

    def of_real_lines(x: Any, fill: float) -> Any:
        if padtype in _BACKGROUNDS:
            level = _BACKGROUNDS[padtype](own.module, x, axis)
            return phases.apply(x - level, axis, 0, n, result.is_writable) + level
        if padtype == "constant" and fill == 0:
            return phases.apply(x, axis, 0, n, result.is_writable)
        longer = extended(x, axis, before, after, padtype, fill)
        return phases.apply(longer, axis, before, n, result.is_writable)

    if "complex" in result.dtype:
        return result.holding(of_real_lines(x.real, fill) + 1j * of_real_lines(x.imag, 0.0))
    return result.holding(of_real_lines(x, fill))
