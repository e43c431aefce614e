"""Gaussian blurs and their derivatives, as scipy.ndimage has them."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermeval

from . import _native
from ._arguments import NdimageMode, integer, real
from ._call import FULL_FLOATS, Call
from ._convolution import correlate1d, filter_terms
from ._jit.pending import checked_axis
from ._jit.running import boundary
from ._plans import keeps_plans
from ._results import Result, is_direct, lines_and_dtype, output_options
from ._transforms import graph_node
from ._transforms.arrays import copied, framework

_LONGEST_RADIUS = 2**19 - 1
_HIGHEST_ORDER = 100


@graph_node
def gaussian_filter1d(
    x: Any,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: NdimageMode = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """Blurs each line by a Gaussian, as scipy.ndimage.gaussian_filter1d does.

    >>> bkma.gaussian_filter1d(np.array([0.0, 0, 9, 0, 0]), 0.5).round(2)
    array([0.  , 0.96, 7.08, 0.96, 0.  ])

    `sigma` is its standard deviation, in points. With an `order` above 0, the result is that
    derivative of the blurred line. The filter reaches `radius` points each way, or else `truncate`
    times `sigma`. The other arguments are as for `correlate1d`.
    """
    out, dtype = output_options(out, dtype, output)
    weights = _weights(sigma, order, truncate, radius)
    return correlate1d(x, weights, axis, mode=mode, cval=cval, dtype=dtype, out=out)


@graph_node
def gaussian_filter(
    x: Any,
    sigma: float | Sequence[float],
    order: int | Sequence[int] = 0,
    output: Any = None,
    mode: NdimageMode | Sequence[NdimageMode] = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | Sequence[int | None] | None = None,
    axes: int | Sequence[int] | None = None,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """Blurs along all `axes` in turn, as scipy.ndimage.gaussian_filter does.

    >>> bkma.gaussian_filter(np.array([[0, 0], [0, 900]], np.uint16), 0.5)
    array([[ 10,  85],
           [ 85, 717]], dtype=uint16)

    `sigma`, `order`, `mode` and `radius` are as for `gaussian_filter1d`, and may each have a value
    for every axis. An axis whose `sigma` is 0 is left as it is. As in SciPy, the values between two
    axes have the result's dtype. `out` may be `x`.
    """
    x, x_dtype = lines_and_dtype(x)
    listed = range(x.ndim) if axes is None else [axes] if np.ndim(axes) == 0 else axes
    chosen = [checked_axis(axis, x.ndim) for axis in listed]  # type: ignore[union-attr]
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"axes is {axes}, but must name each axis once")
    named = {"sigma": sigma, "order": order, "mode": mode, "radius": radius}
    columns = [_for_each_axis(name, value, len(chosen)) for name, value in named.items()]
    passes = []
    for axis, own_sigma, own_order, own_mode, own_radius in zip(chosen, *columns, strict=True):
        boundary(own_mode, real("cval", cval))
        if real("sigma", own_sigma) != 0:
            passes.append((axis, _weights(own_sigma, own_order, truncate, own_radius), own_mode))
    result = Result(x, x_dtype, *output_options(out, dtype, output))
    out = result.array() if result.is_writable else None
    if not passes:
        return result.holding(copied(x))
    # The axes of floats may go in any order, and the two that are nearest in memory make planes.
    # That needs a cval of 0: a filter may scale any other constant, and then the order matters.
    is_plain = x_dtype == result.dtype in FULL_FLOATS and is_direct(x) and is_direct(out)
    if out is not None and is_plain and len(passes) > 1 and cval == 0:
        strides = framework(x).placement(x)[1]
        passes.sort(key=lambda each: abs(strides[each[0]]))
        x, passes = _correlate_two_axes(x, *passes[1], *passes[0], out), passes[2:]
    for axis, weights, own_mode in passes:
        x = correlate1d(x, weights, axis, mode=own_mode, cval=cval, dtype=result.dtype, out=out)
    return result.holding(x)


@keeps_plans("weights", "next_weights")
def _correlate_two_axes(
    x: Any,
    axis: int,
    weights: Any,
    mode: Any,
    next_axis: int,
    next_weights: Any,
    next_mode: Any,
    out: Any,
) -> Any:
    call = Call.on(x, out, FULL_FLOATS)
    first = _native.Correlate1d(*filter_terms(call, weights, mode, cval=0.0, origin=0))
    second = _native.Correlate1d(*filter_terms(call, next_weights, next_mode, cval=0.0, origin=0))
    return call.run(_native.CorrelateTwoAxes(first, next_axis, second), axis)


def _for_each_axis(name: str, value: Any, count: int) -> Sequence[Any]:
    if np.ndim(value) == 0:
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{name} has {len(value)} values, but there are {count} axes to filter")
    return list(value)


def _weights(sigma: Any, order: Any, truncate: Any, radius: Any) -> Any:
    sigma, order = real("sigma", sigma), integer("order", order)
    if not 0 < sigma < math.inf:
        raise ValueError(f"sigma is {sigma}, but must be finite and above 0")
    if not 0 <= order <= _HIGHEST_ORDER:
        raise ValueError(f"order is {order}, but must be from 0 to {_HIGHEST_ORDER}")
    reach = (
        real("truncate", truncate) * sigma + 0.5 if radius is None else integer("radius", radius)
    )
    if not 0 <= reach <= _LONGEST_RADIUS:
        name = "radius" if radius is not None else "truncate times sigma"
        raise ValueError(f"{name} is {reach:g}, but must be 0 or more, and under 2^19")
    return _derivative_of_bell(sigma, order, int(reach))


@functools.lru_cache(maxsize=32)
def _derivative_of_bell(sigma: float, order: int, reach: int) -> Any:
    with np.errstate(over="ignore"):
        distances = np.arange(-reach, reach + 1) / sigma
        bell = np.exp(-0.5 * distances**2)
    # A Gaussian's derivatives are itself times Hermite's polynomials.
    return bell / bell.sum() * hermeval(distances, [0] * order + [1]) / sigma**order
