"""Lines with more points at both ends, by the rules that scipy.signal.upfirdn names."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._native import Mode
from ._transforms.arrays import cut, dtype_of, flipped, framework, joined, padded, vector_along

_MODES = {
    "constant": Mode.constant,
    "edge": Mode.nearest,
    "wrap": Mode.periodic,
    "reflect": Mode.mirror,
    "symmetric": Mode.reflect,
}
PADTYPES = (*_MODES, "line", "smooth", "antisymmetric", "antireflect")


def extended(x: Any, axis: int, before: int, after: int, padtype: str, cval: float) -> Any:
    """`axis` is negative, and lines have a point at least."""
    if padtype in _MODES:
        return padded(x, axis, before, after, _MODES[padtype], cval)
    head = _beyond_end(flipped(x, axis), axis, before, padtype)
    return joined([flipped(head, axis), x, _beyond_end(x, axis, after, padtype)], axis)


def _beyond_end(x: Any, axis: int, count: int, padtype: str) -> Any:
    n = x.shape[axis]
    if padtype == "antisymmetric":
        return _by_turning(x, axis, count, lambda back: -back)
    if padtype == "antireflect" and n > 1:
        return _by_turning(
            x, axis, count, lambda back: 2 * cut(back, axis, 0, 1) - cut(back, axis, 1, count + 1)
        )
    # A straight line goes on through the last point and an earlier one.
    distance = n - 1 if padtype == "line" else min(n - 1, 1)
    last, earlier = cut(x, axis, n - 1, n), cut(x, axis, n - 1 - distance, n - distance)
    steps = framework(x).beside(x, np.arange(1, count + 1, dtype=dtype_of(x)))
    return last + (last - earlier) / max(distance, 1) * vector_along(axis, steps)


def _by_turning(x: Any, axis: int, count: int, turned: Callable[[Any], Any]) -> Any:
    """`turned` gives the next points from the line's last ones, which it gets in reverse."""
    x = cut(x, axis, max(x.shape[axis] - count - 1, 0), x.shape[axis])
    n = x.shape[axis]
    while x.shape[axis] < n + count:
        x = joined([x, turned(flipped(x, axis))], axis)
    return cut(x, axis, n, n + count)
