"""Statistics of moving windows, and the filling of gaps. A NaN is a value that is missing."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from ._arguments import integer, one_of
from ._elements import is_inexact
from ._jit.pending import checked_axis
from ._medians import medians
from ._patterns import sweep
from ._reduce_windows import checked_width, reduce_windows
from ._results import Result, lines_and_dtype, readable, working_dtype
from ._transforms import graph_node
from ._transforms.arrays import copied

Statistic = Literal["sum", "mean", "var", "std", "min", "max", "median"]


@graph_node
def rolling(
    x: Any,
    window: int,
    statistic: Statistic = "mean",
    axis: int = -1,
    *,
    min_count: int | None = None,
    center: bool = False,
    ddof: int = 0,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """A statistic of the `window` points that end at each, as bottleneck's move_mean and its like.

    >>> bkma.rolling(np.array([1.0, 3, np.nan, 8]), 2, min_count=1)
    array([1., 2., 3., 8.])

    `statistic` is "sum", "mean", "var", "std", "min", "max" or "median".

    NaNs are skipped. A window with fewer than `min_count` other values gives NaN; by default it
    must be full. With `center`, the window starts ``window // 2`` points before its own. "var" and
    "std" divide by the number of values less `ddof`.

    The result has the dtype of `x`, or float64 for integers. `out` may be `x`.
    """
    x, x_dtype = lines_and_dtype(x)
    window, ddof = checked_width("window", window), integer("ddof", ddof)
    least = window if min_count is None else integer("min_count", min_count)
    if not 1 <= least <= window:
        raise ValueError(f"min_count is {least}, but must be from 1 to the window, {window}")
    axis = checked_axis(axis, x.ndim)
    result = Result(x, x_dtype if is_inexact(x_dtype) else "float64", out, dtype)
    if not result.dtype.endswith(("float16", "float32", "float64")):
        raise TypeError(f"the result has dtype {result.dtype}, but must hold real numbers and NaN")
    working = working_dtype(x_dtype, result.dtype)
    functions = one_of("statistic", statistic, _STATISTICS)(_Terms(working, least, ddof))
    # All that lies further from a point than the line is long is missing anyway.
    before = window // 2 if center else window - 1
    before, after = (min(side, x.shape[axis]) for side in (before, window - 1 - before))
    room = result.room_for(result.dtype)
    x, width = readable(x, room), before + 1 + after
    if functions is None:
        return result.holding(medians(x, before, width, least, axis, working, room))
    combine, init, summarise, finish = functions
    return result.holding(
        reduce_windows(
            *(combine, init, x, width),
            summarise=summarise,
            finish=finish,
            offset=-before,
            axis=axis,
            mode="constant",
            cval=np.nan,
            working=working,
            out=room,
        )
    )


class _Terms:
    """Each method gives a statistic's combine, init, summarise and finish."""

    def __init__(self, working: str, least: int, ddof: int) -> None:
        self._working, self._least, self._ddof = working, least, ddof

    def _counted(self, value: Any, missing: float) -> tuple[Any, Any]:
        is_there = value == value
        return is_there.astype(self._working), np.where(is_there, value, missing)

    def _if_enough(self, count: Any, value: Any) -> Any:
        return np.where(count >= self._least, value, np.nan)

    def total(self, is_mean: bool) -> tuple[Any, ...]:
        return (
            lambda a, b: (a[0] + b[0], a[1] + b[1]),
            (0, 0),
            lambda value: self._counted(value, 0),
            lambda s: self._if_enough(s[0], s[1] / s[0] if is_mean else s[1]),
        )

    def extreme(self, is_max: bool) -> tuple[Any, ...]:
        ignored = -np.inf if is_max else np.inf
        return (
            lambda a, b: (
                a[0] + b[0],
                np.where(a[1] > b[1] if is_max else a[1] < b[1], a[1], b[1]),
            ),
            (0, ignored),
            lambda value: self._counted(value, ignored),
            lambda s: self._if_enough(*s),
        )

    def spread(self, is_root: bool) -> tuple[Any, ...]:
        """A summary has a count, one of its values, and the sums of the distances from that value
        and of their squares. So a large mean costs no digits, and combining needs no division."""

        def combine(a: Any, b: Any) -> tuple[Any, ...]:
            pivot = np.where(a[0] > 0, a[1], b[1])
            step = b[1] - pivot
            moved = b[2] + b[0] * step
            return a[0] + b[0], pivot, a[2] + moved, a[3] + b[3] + step * (b[2] + moved)

        def summarise(value: Any) -> tuple[Any, ...]:
            count, pivot = self._counted(value, 0)
            # This is NaN for an infinity, whose windows have no variance.
            return count, pivot, pivot - pivot, pivot - pivot

        def finish(summary: Any) -> Any:
            count, _, first, second = summary
            is_enough = count >= max(self._least, self._ddof + 1)
            # Dividing by 0, or taking the root of it, would put NaN in the gradient.
            count = np.where(is_enough, count, abs(self._ddof) + 1)
            # One division serves for both the mean and the variance.
            scale = 1 / (count * (count - self._ddof))
            spread = (second - first * (first * (scale * (count - self._ddof)))) * (scale * count)
            is_flat = spread <= 0
            if is_root:
                spread = np.sqrt(np.where(is_flat, 1, spread))
            return np.where(is_enough, np.where(is_flat, 0, spread), np.nan)

        return combine, (0, 0, 0, 0), summarise, finish


_STATISTICS: dict[str, Callable[[_Terms], tuple[Any, ...] | None]] = {
    "sum": lambda terms: terms.total(False),
    "mean": lambda terms: terms.total(True),
    "var": lambda terms: terms.spread(False),
    "std": lambda terms: terms.spread(True),
    "min": lambda terms: terms.extreme(False),
    "max": lambda terms: terms.extreme(True),
    "median": lambda _: None,
}


@graph_node
def ffill(
    x: Any, axis: int = -1, *, limit: int | None = None, dtype: Any = None, out: Any = None
) -> Any:
    """Replaces each NaN by the last value before it that is not one, as bottleneck.push does.

    >>> bkma.ffill(np.array([np.nan, 1, np.nan, np.nan, 4]), limit=1)
    array([nan,  1.,  1., nan,  4.])

    A value fills at most `limit` NaNs in a row. `out` may be `x`.
    """
    x, x_dtype = lines_and_dtype(x)
    if limit is not None and (limit := integer("limit", limit)) < 0:
        raise ValueError(f"limit is {limit}, but must be 0 or more")
    axis = checked_axis(axis, x.ndim)
    result = Result(x, x_dtype, out, dtype)
    if not is_inexact(x_dtype):
        return result.holding(copied(x))
    room = result.room_for(result.dtype) if is_inexact(result.dtype) else None
    options: dict[str, Any] = {"axis": axis, "out": room}
    x = readable(x, room)
    if limit is None:
        return result.holding(
            sweep(lambda last, v: (_later(last, v),) * 2, np.nan, x, combine=_later, **options)
        )

    def combine(first: Any, second: Any) -> tuple[Any, Any]:
        """A state has the last value, and the NaNs since then, counted up to one too many."""
        gap = np.where(second[0] == second[0], 0, first[1])
        return _later(first[0], second[0]), second[1] + np.minimum(gap, limit + 1 - second[1])

    def step(state: Any, value: Any) -> tuple[Any, Any]:
        last, age = combine(state, (value, np.where(value == value, 0, 1)))
        return (last, age), np.where(age <= limit, last, np.nan)

    return result.holding(sweep(step, (np.nan, 0), x, combine=combine, **options))


def _later(first: Any, second: Any) -> Any:
    return np.where(second == second, second, first)
