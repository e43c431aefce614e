"""The recursive filter of two polynomials."""

import functools
from typing import Any

import numpy as np

from ._arguments import check_broadcasts
from ._call import as_array
from ._cascades import has_many_parts, of_poles
from ._chain import chain
from ._convolution import convolve1d
from ._elements import is_inexact
from ._jit.pending import checked_axis
from ._patterns import sweep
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
from ._transforms import graph_node
from ._transforms.arrays import (
    along,
    brought_to,
    converted,
    cut,
    framework,
    on_host,
    padded,
    stacked,
    with_length,
    with_rank,
)

# One sweep takes all of a filter up to this order. It has an operand or two for each state.
_MOST_FUSED_ORDER = 8
_MOST_FUSED_ORDER_OF_ARRAYS = 4
_MOST_POLES = 64


@functools.cache
def promoted(*dtypes: str) -> str:
    """The dtype of scipy.signal's result for arrays of these."""
    common = np.result_type(*(each.replace("bfloat16", "float16") for each in dtypes)).name
    return {"float16": "float32"}.get(common, common) if is_inexact(common) else "float64"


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
    if (
        zi is None
        and out is not None
        and "complex" not in working
        and np.isfinite(a).all()
        and a[1:].any()
    ):
        fade = of_poles(tuple(a)).fades[working]
        if fade is not None and has_many_parts(x, axis, fade):
            options: dict[str, Any] = {"axis": axis, "combine": False, "fades": fade + order}
            return chain(
                lambda v: sweep(step, init, v, *terms, **options), x, working=working, out=out
            ), None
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
