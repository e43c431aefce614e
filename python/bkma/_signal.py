"""Recursive filters of scipy.signal, beside `sosfilt`."""

from typing import Any, Literal

import numpy as np

from ._arguments import check_broadcasts, integer, one_of
from ._call import as_array
from ._convolution import convolve1d
from ._elements import is_inexact
from ._jit.pending import checked_axis
from ._patterns import sweep
from ._recurrences import sosfilt, sosfilt_backward
from ._results import (
    Result,
    element_of,
    is_complex,
    is_transformed,
    lines_and_dtype,
    lines_in,
    readable,
    working_dtype,
)
from ._transforms import graph_node, outside_graph
from ._transforms.arrays import (
    along,
    brought_to,
    converted,
    copied,
    cut,
    flipped,
    framework,
    on_host,
    padded,
    stacked,
    stretched,
    with_length,
    with_rank,
)

# One sweep takes all of a filter up to this order. It has an operand or two for each state.
_MOST_FUSED_ORDER = 8
_MOST_FUSED_ORDER_OF_ARRAYS = 4
_MOST_POLES = 64

# What lies beyond a line's end, from its end value and the mirror image of those beside it.
_PADDINGS: dict[str | None, Any] = {
    "odd": lambda end, mirrored: 2 * end - mirrored,
    "even": lambda end, mirrored: mirrored,
    "constant": lambda end, mirrored: end,
    None: None,
}


def promoted(*dtypes: str) -> str:
    """The dtype of scipy.signal's result for arrays of these."""
    common = np.result_type(*(each.replace("bfloat16", "float16") for each in dtypes)).name
    return {"float16": "float32"}.get(common, common) if is_inexact(common) else "float64"


@outside_graph
def sosfiltfilt(
    sos: Any,
    x: Any,
    axis: int = -1,
    padtype: Literal["odd", "even", "constant"] | None = "odd",
    padlen: int | None = None,
    *,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """Filters forward and then backward, for no delay, as scipy.signal.sosfiltfilt does.

    >>> bkma.sosfiltfilt([[0.5, 0.5, 0, 1, 0, 0]], np.array([0, 0, 4, 0, 0]), padlen=1)
    array([0., 1., 2., 1., 0.])

    `sos` is as for `sosfilt`, and must be stable. Each line is first extended by `padlen` points at
    both ends, by default about three times the filter's order. `padtype` says how: by turning it
    half a turn about its end ("odd"), by mirroring it ("even"), or by its end value ("constant").

    As in SciPy, the result has the dtype of ``sos * x``. So for float32, give `sos` that dtype too,
    or pass `dtype`. `out` may be `x`.
    """
    x, x_dtype = lines_and_dtype(x)
    axis = checked_axis(axis, x.ndim) - x.ndim
    sos, sos_dtype = lines_and_dtype(sos, "sos")
    sos = with_rank(sos, 2)
    if sos.ndim != 2 or sos.shape[0] == 0 or sos.shape[1] != 6:
        raise ValueError(f"sos has shape {tuple(sos.shape)}, but must have shape (sections, 6)")
    extend = one_of("padtype", padtype, _PADDINGS)
    edge = _checked_padlen(on_host(sos), 0 if padtype is None else padlen, x.shape[axis])
    result = Result(x, promoted(sos_dtype, x_dtype), out, dtype, sos)
    if x.ndim > (most := 6 if "complex" in result.dtype else 7):
        raise ValueError(f"x has {x.ndim} axes, but at most {most} are allowed; merge some")
    if not is_transformed(sos):
        sos = on_host(sos).astype(promoted(sos_dtype, "float64"))
    working = working_dtype(x_dtype, result.dtype)
    room = result.room_for(working)
    x = lines_in(x, working, room)

    steady = brought_to(x, "sos", _steady_states(sos))
    steady = steady.reshape(len(sos), *with_length([1] * x.ndim, axis, 2))
    n = x.shape[axis]

    def backward(lines: Any, zi: Any, out: Any = None) -> Any:
        if result.is_writable:
            return sosfilt_backward(sos, lines, axis, zi, out=out)
        y, zf = sosfilt(sos, flipped(lines, axis), axis, zi)
        return flipped(y, axis), zf

    def beyond(end: int, first: int) -> Any:
        mirrored = flipped(cut(x, axis, first, first + edge), axis)
        return copied(stretched(extend(cut(x, axis, end, end + 1), mirrored), axis, edge))

    if edge == 0:
        y, _ = sosfilt(sos, x, axis, steady * cut(x, axis, 0, 1), out=room)
        return result.holding(backward(y, steady * cut(y, axis, n - 1, n), y)[0])
    head, tail = beyond(0, 1), beyond(n - 1, n - 1 - edge)
    _, states = sosfilt(sos, head, axis, steady * cut(head, axis, 0, 1))
    y, states = sosfilt(sos, x, axis, states, out=room)
    tail, _ = sosfilt(sos, tail, axis, states)
    _, states = backward(tail, steady * cut(tail, axis, edge - 1, edge))
    return result.holding(backward(y, states, y)[0])


def _checked_padlen(sos: Any, padlen: Any, length: int) -> int:
    """`sos` is None if a framework is tracing it, and its values cannot be seen."""
    if sos is not None:
        if (sos[:, 3] != 1).any():
            raise ValueError("sos[:, 3] must be all ones; divide each row by that entry")
        if not np.isfinite(sos).all():
            raise ValueError("sos has a NaN or an infinity")
        for k, row in enumerate(sos):
            if (size := abs(np.roots(row[3:] * np.float64(1))).max(initial=0)) >= 1:
                raise ValueError(f"sos is not stable: section {k} has a pole of size {size:.6g}")
    if padlen is None:
        if sos is None:
            raise TypeError("sos is being traced, so its order cannot be seen; give padlen")
        padlen = 3 * (2 * len(sos) + 1 - min((sos[:, 2] == 0).sum(), (sos[:, 5] == 0).sum()))
    padlen = integer("padlen", padlen)
    if not 0 <= padlen < length:
        raise ValueError(
            f"padlen is {padlen}, but must be 0 or more, and less than the {length} points that x "
            "has on the axis"
        )
    return int(padlen)


def _steady_states(sos: Any) -> Any:
    """Those that a line of ones leaves in each section."""
    level, states = 1, []
    for b0, b1, b2, _, a1, a2 in sos:
        gain = (b0 + b1 + b2) / (1 + a1 + a2)
        states += [(gain - b0) * level, (b2 - a2 * gain) * level]
        level = level * gain
    return framework(sos).module.stack(states)


@graph_node
def lfilter(
    b: Any, a: Any, x: Any, axis: int = -1, zi: Any = None, *, dtype: Any = None, out: Any = None
) -> Any:
    """Solves ``sum(a[k] y[i-k]) = sum(b[k] x[i-k])`` for y, as scipy.signal.lfilter does.

    >>> bkma.lfilter([1], [1, -0.5], np.array([4, 0, 0]))
    array([4., 2., 1.])

    `a` has up to 65 values, and `b` any number. Past an order of about 8, `sosfilt` is far more
    exact. `zi` has the states that enter: the shape of `x`, with ``max(len(a), len(b)) - 1`` on the
    axis. Given `zi`, the result is ``(y, zf)``.

    As in SciPy, the result has the dtype of ``b * a * x * zi``, unless `dtype` is given. `out` may
    be `x`.
    """
    x, x_dtype = lines_and_dtype(x)
    axis = checked_axis(axis, x.ndim) - x.ndim
    b, a = _polynomial("b", b), _polynomial("a", a)
    if len(a) - 1 > _MOST_POLES:
        raise ValueError(f"a has {len(a)} values, but at most {_MOST_POLES + 1} are allowed")
    order = max(len(a), len(b)) - 1
    arrays = {"b": b, "a": a}
    if zi is not None:
        zi = arrays["zi"] = as_array("zi", zi)[0]
        shape = with_length(x.shape, axis, order)
        if zi.ndim != x.ndim or zi.shape[axis] != order:
            raise ValueError(f"zi has shape {tuple(zi.shape)}, but must have shape {shape}")
        check_broadcasts("zi", zi.shape, shape, "the states")
    usual = promoted(x_dtype, *(element_of(*each) for each in arrays.items()))
    result = Result(x, usual, out, dtype, *arrays.values())
    # Rounding the coefficients to a narrower result's dtype could move the poles far.
    working = promoted(usual, working_dtype(x_dtype, result.dtype))
    if is_transformed(b, a):
        b, a = (converted(brought_to(x, *each), working) for each in (("b", b), ("a", a)))
    else:
        wide = complex if is_complex([b, a]) else float
        b, a = (on_host(each).astype(wide) for each in (b, a))
        if a[0] == 0:
            raise ValueError("a[0] is 0, but each result is divided by it")
    b, a = b / a[0], a / a[0]
    if zi is not None:
        zi = brought_to(x, "zi", lines_in(zi, working, None))
        zi = framework(x).module.broadcast_to(zi, shape)
    most = _MOST_FUSED_ORDER if isinstance(a, np.ndarray) else _MOST_FUSED_ORDER_OF_ARRAYS
    if len(a) > 1 and order <= most:
        room = result.room_for(result.dtype if is_inexact(result.dtype) else working)
        x = converted(x, working) if room is None and is_inexact(x_dtype) else x
        y, zf = _in_one_sweep(b, a, readable(x, room), axis, zi, working, room)
    else:
        y, zf = _zeros_then_poles(b, a, x, axis, zi, working, result.room_for(working))
    return result.holding(y) if zi is None else (result.holding(y), zf)


def _polynomial(name: str, given: Any) -> Any:
    array = with_rank(lines_and_dtype(given, name)[0], 1)
    if array.ndim != 1 or len(array) == 0:
        raise ValueError(f"{name} has shape {tuple(array.shape)}, but must be a vector of numbers")
    return array


def _terms(polynomial: Any) -> list[Any]:
    """Numbers are arguments of the compiled code, and cost no loads."""
    return polynomial.tolist() if isinstance(polynomial, np.ndarray) else list(polynomial)


def _in_one_sweep(b: Any, a: Any, x: Any, axis: int, zi: Any, working: str, out: Any) -> Any:
    """The transposed direct form II, whose states are SciPy's."""
    order = max(len(a), len(b)) - 1

    def step(states: Any, value: Any, *terms: Any) -> tuple[Any, Any]:
        value = value.astype(working)
        forward, back = terms[: len(b)], terms[len(b) :]
        y = forward[0] * value + states[0]
        later = [
            [*states[k + 1 : k + 2], *(w * value for w in forward[k + 1 : k + 2])]
            + [-w * y for w in back[k : k + 1]]
            for k in range(order)
        ]
        return tuple(sum(parts[1:], parts[0]) for parts in later), y

    init = (0.0,) * order if zi is None else tuple(zi[along(axis, k)] for k in range(order))
    terms = *_terms(b), *_terms(a)[1:]
    found = sweep(step, init, x, *terms, axis=axis, return_final=zi is not None, out=out)
    return (found, None) if zi is None else (found[0], stacked(found[1], axis))


def _zeros_then_poles(b: Any, a: Any, x: Any, axis: int, zi: Any, working: str, out: Any) -> Any:
    """A state is what is yet to be added to one of the next results."""
    n, order = x.shape[axis], max(len(a), len(b)) - 1
    recent = min(n, order)

    def causal(lines: Any, weights: Any, out: Any = None) -> Any:
        origin = -(len(weights) // 2)
        return convolve1d(
            lines, weights, axis, mode="constant", origin=origin, dtype=working, out=out
        )

    def owed(lines: Any, weights: Any) -> Any:
        last = lines_in(cut(lines, axis, n - recent, n), working, None)
        return cut(causal(padded(last, axis, 0, order), weights), axis, recent, recent + order)

    zf = None if zi is None else owed(x, b) + padded(cut(zi, axis, recent, order), axis, 0, recent)
    y = causal(x, b, out)
    if zi is not None and out is not None:
        y[along(axis, slice(recent))] += cut(zi, axis, 0, recent)
    elif zi is not None:
        y = y + padded(cut(zi, axis, 0, recent), axis, 0, n - recent)
    if len(a) == 1:
        return y, zf

    def step(earlier: Any, value: Any, *terms: Any) -> tuple[Any, Any]:
        # The latest result comes last, so that the rest need not wait for it.
        for weight, each in reversed(list(zip(terms, earlier, strict=True))):
            value = value - weight * each
        return (value, *earlier[:-1]), value

    y = sweep(step, (0.0,) * (len(a) - 1), y, *_terms(a)[1:], axis=axis, out=out)
    return y, None if zf is None else zf - owed(y, a)
