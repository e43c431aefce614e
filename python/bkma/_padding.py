"""What lies beyond both ends of a line, by the rules that scipy.signal.upfirdn names."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._native import Mode
from ._results import lines_in
from ._transforms.arrays import cut, dtype_of, flipped, framework, joined, padded, vector_along

_MODES = {
    "constant": Mode.constant,
    "edge": Mode.nearest,
    "wrap": Mode.periodic,
    "reflect": Mode.mirror,
    "symmetric": Mode.reflect,
}
PADTYPES = (*_MODES, "line", "smooth", "antisymmetric", "antireflect")


def margins(
    x: Any, axis: int, before: int, after: int, padtype: str, cval: float, dtype: str
) -> tuple[Any, Any]:
    """The points before and after each line, which is not empty. `axis` is negative."""
    length, near = x.shape[axis], max(before, after) + 2
    ends = (
        [cut(x, axis, 0, near), cut(x, axis, length - near, length)] if length > 2 * near else [x]
    )
    x = joined([lines_in(each, dtype, None) for each in ends], axis)
    if padtype in _MODES:
        longer, end = padded(x, axis, before, after, _MODES[padtype], cval), before + x.shape[axis]
        return cut(longer, axis, 0, before), cut(longer, axis, end, end + after)
    head = _beyond_end(flipped(x, axis), axis, before, padtype, length)
    return flipped(head, axis), _beyond_end(x, axis, after, padtype, length)


def _beyond_end(x: Any, axis: int, count: int, padtype: str, length: int) -> Any:
    """`x` has both ends of lines of this length."""
    n = x.shape[axis]
    if padtype == "antisymmetric":
        return _by_turning(x, axis, count, lambda back: -back)
    if padtype == "antireflect" and n > 1:
        return _by_turning(
            x, axis, count, lambda back: 2 * cut(back, axis, 0, 1) - cut(back, axis, 1, count + 1)
        )
    # A straight line goes on through the last point and an earlier one.
    place, distance = (0, length - 1) if padtype == "line" else (max(n - 2, 0), 1)
    last, earlier = cut(x, axis, n - 1, n), cut(x, axis, place, place + 1)
    steps = framework(x).beside(x, np.arange(1, count + 1, dtype=dtype_of(x)))
    return last + (last - earlier) / max(distance, 1) * vector_along(axis, steps)


def _by_turning(x: Any, axis: int, count: int, turned: Callable[[Any], Any]) -> Any:
    """`turned` gives the next points from the line's last ones, which it gets in reverse."""
    x = cut(x, axis, max(x.shape[axis] - count - 1, 0), x.shape[axis])
    n = x.shape[axis]
    while x.shape[axis] < n + count:
        x = joined([x, turned(flipped(x, axis))], axis)
    return cut(x, axis, n, n + count)
