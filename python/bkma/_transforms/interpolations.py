"""The gradients of shifts and of the spline filter."""

import functools
import math
from typing import Any

import numpy as np

from .._chain import chain
from .._elements import part_of
from .._frameworks import framework_of
from .._interpolation import FILTER_MODES, SCIPY_PADDING, shift, spline_filter1d
from .._jit.traced_map import ANY_REACH
from .._native import Mode
from .._patterns import map as map_lines
from .._patterns import reduce
from . import NotDifferentiable, Transformed
from .arrays import along, converted, cut, dtype_of, framework, padded, with_length
from .built_in import BuiltIn
from .operation import Backward, vjp
from .prepared import Prepared, StandIn

# All bounds up to this share their code.
_NEAR_SHIFT = 24


class SplineFilter1d(BuiltIn):
    function = spline_filter1d

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        (g,), axis = given.cotangents, call["axis"]
        n = g.shape[axis]
        if FILTER_MODES[call["mode"]] is Mode.mirror and n > 2:
            # A mirrored line has each point twice but its ends. With those weights it is symmetric.
            inside = framework(g).filled(g, with_length([1] * g.ndim, axis, n - 2), 1)
            weights = padded(inside, axis, 1, 1, cval=0.5)
            return {"x": spline_filter1d(g / weights, call["order"], axis) * weights}
        return {"x": spline_filter1d(g, call["order"], axis, mode=call["mode"])}


class Shift(BuiltIn):
    function = shift
    broadcast = ("by",)

    @classmethod
    def call(cls, found: Transformed, x: Any, given: dict[str, Any]) -> Any:
        if not given.pop("prefilter") and given["method"] == "spline":
            raise NotDifferentiable(f"{found.name} {found.state}, so prefilter must be True")
        return super().call(found, x, given)

    def named_gradients(self, given: Backward, wanted: set[str], /, **call: Any) -> dict[str, Any]:
        (g,), x, by, axis = given.cotangents, call.pop("x"), call.pop("by"), call["axis"]
        is_array = framework_of(by) is not None
        if call["mode"] == "grid-wrap" and not (is_array and by.shape[axis] != 1):
            if "by" in wanted:
                return _both_gradients(g, x, by, **call)
            return {"x": shift(g, -by, **call)}
        # The gradient of x does not depend on x.
        arrays = [g if x is None else x, *[by] * is_array]
        found_at = vjp(lambda x, own=by: _by_patterns(x, own, **call), arrays, given)
        return {("x", "by")[k]: each for k, each in found_at.items()}


def _spline_weights(degree: int, t: Any) -> list[Any]:
    """Of the degree + 1 points around a position that is t past the first of the middle two."""
    weights: list[Any] = [1]
    for d in range(1, degree + 1):
        rising = [(t + (d - 1 - j)) * w / d for j, w in enumerate(weights)]
        falling = [((j + 1) - t) * w / d for j, w in enumerate(weights)]
        weights = [falling[0], *map(np.add, rising, falling[1:]), rising[-1]]
    return weights


def _lagrange_term(degree: int, t: Any, node: int, without: int) -> Any:
    others = [k for k in range(degree + 1) if k != node]
    distances = [t - (k - degree // 2) for k in others if k != without]
    return math.prod(distances) * (1 / math.prod(node - k for k in others))


def _weights(method: str, degree: int, t: Any) -> list[Any]:
    if method == "spline":
        return _spline_weights(degree, t)
    return [_lagrange_term(degree, t, node, node) for node in range(degree + 1)]


def _slopes(method: str, degree: int, t: Any) -> list[Any]:
    """The derivatives of `_weights`."""
    nodes = range(degree + 1)
    if method == "spline":
        lower = [0, *_spline_weights(degree - 1, t), 0]
        return [lower[j] - lower[j + 1] for j in nodes]
    return [sum(_lagrange_term(degree, t, j, k) for k in nodes if k != j) for j in nodes]


def _around(old: Any, offset: Any, degree: int) -> tuple[list[Any], Any]:
    """The values around an offset, and how far that is past the first of the middle two."""
    whole = np.floor(offset)
    first = whole.astype(int)
    return [old[first + (j - degree // 2)] for j in range(degree + 1)], offset - whole


def _interpolated(old: Any, by: Any, method: str, degree: int) -> Any:
    values, t = _around(old, -by, degree)
    return sum(map(np.multiply, _weights(method, degree, t), values))


def _both_gradients(
    g: Any, x: Any, by: Any, method: str, degree: int, axis: int, max_shift: float | None, **_: Any
) -> dict[str, Any]:
    """Of a periodic shift that is the same on all of a line.

    The transpose of such a shift is the shift back, so one spline of g gives both gradients.
    """
    # With a bound, however far, the windows slide along the line. With a near one, it can stream.
    is_near = max_shift is not None and max_shift <= _NEAR_SHIFT
    reach = _NEAR_SHIFT + degree if is_near else ANY_REACH - 1

    def steps(values: Any) -> Any:
        if method == "spline":
            values = spline_filter1d(values, degree, axis, mode="grid-wrap")
        return tuple(_shift_back(method, degree, reach, part_of(dtype_of(g)))(values, [by], axis))

    of_x, slopes = chain(steps, g)
    return {"x": of_x, "by": _DOT(slopes, [x], axis)[0][along(axis, None)]}


@functools.cache
def _shift_back(method: str, degree: int, reach: int, dtype: str) -> Prepared:
    def value_and_slope(old: Any, by: Any) -> Any:
        values, t = _around(old, by, degree)
        both = (each(method, degree, t.astype(dtype)) for each in (_weights, _slopes))
        return tuple(sum(map(np.multiply, weights, values)) for weights in both)

    return Prepared(lambda g: map_lines(value_and_slope, g, StandIn(0), mode="wrap", reach=reach))


_DOT = Prepared(lambda a: reduce(lambda total, a, b: total + a * b, 0.0, a, StandIn(0)))


def _by_patterns(
    x: Any, by: Any, axis: int, method: str, degree: int, mode: Any, cval: float, **_: Any
) -> Any:
    """What `shift` gives, apart from the values that it fills in, by steps that have gradients."""
    n, margin = x.shape[axis], 0
    fills = mode == "constant" or (mode == "grid-constant" and not math.isfinite(cval))
    mode = "mirror" if fills else mode
    offsets = by
    if method == "spline":
        if mode in ("nearest", "grid-constant"):
            margin = SCIPY_PADDING
            x = padded(
                x, axis, margin, margin, Mode.nearest if mode == "nearest" else Mode.constant, cval
            )
            if framework_of(by) and by.shape[axis] != 1:
                offsets = padded(by, axis, margin, margin)
        x = spline_filter1d(x, degree, axis, mode=mode)
    if not framework_of(by):
        offsets = by = converted(framework(x).filled(x, [1] * x.ndim).real, "float64") + by
    shifted = map_lines(
        lambda old, by: _interpolated(old, by, method, degree),
        *(x, offsets),
        axis=axis,
        mode=mode,
        cval=cval,
        reach=ANY_REACH,
    )
    shifted = cut(shifted, axis, margin, margin + n)
    if not fills:
        return shifted
    ones = converted(framework(x).filled(x, with_length([1] * x.ndim, axis, n), 1).real, "int64")
    sources = ones.cumsum(axis) - 1 - converted(by, "float64")
    return framework(x).module.where((sources < 0) | (sources > n - 1), 0, shifted)
