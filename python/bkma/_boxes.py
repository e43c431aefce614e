"""The filters of scipy.ndimage whose windows weigh all their points alike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._arguments import NdimageMode, integer, number
from ._elements import computed_as, is_inexact
from ._jit.pending import checked_axis
from ._jit.running import boundary
from ._reduce_windows import checked_width, reduce_windows
from ._results import (
    LARGEST_GUARDED,
    TRUNCATION_GUARD,
    Result,
    lines_and_dtype,
    lines_in,
    output_options,
    readable,
    working_dtype,
)
from ._transforms import graph_node


@graph_node
def uniform_filter1d(
    x: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: NdimageMode = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
    *,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """The mean of `size` points around each, as scipy.ndimage.uniform_filter1d gives it.

    >>> bkma.uniform_filter1d(np.array([0.0, 3, 6, 0]), 3)
    array([1., 3., 3., 2.])

    The arguments are as for `correlate1d`. Unlike SciPy's, a result depends only on its own window,
    so a huge value or a NaN spoils no other.
    """
    box = _Box(x, size, axis, mode, cval, origin, *output_options(out, dtype, output))
    working = working_dtype(box.x_dtype, box.result.dtype)
    count, share = float(box.size), 1 / box.size

    def mean(total: Any) -> Any:
        """``total / size``, as a product that is then corrected. That is far quicker."""
        first = total * share
        mended = first + (total - first * count) * share
        return np.where(np.isfinite(mended), mended, first)

    return box.reduced(np.add, 0, working, mean)


@graph_node
def minimum_filter1d(
    x: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: NdimageMode = "reflect",
    cval: float = 0.0,
    origin: int = 0,
    *,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """The least of `size` points around each, as scipy.ndimage.minimum_filter1d gives it.

    >>> bkma.minimum_filter1d(np.array([2, 8, 5, 7, 1]), 3)
    array([2, 2, 5, 1, 1])

    The arguments are as for `correlate1d`. A window that holds a NaN gives NaN.
    """
    box = _Box(x, size, axis, mode, cval, origin, *output_options(out, dtype, output))
    return box.extreme(np.minimum, 1)


@graph_node
def maximum_filter1d(
    x: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: NdimageMode = "reflect",
    cval: float = 0.0,
    origin: int = 0,
    *,
    dtype: Any = None,
    out: Any = None,
) -> Any:
    """The greatest of `size` points around each, as scipy.ndimage.maximum_filter1d gives it.

    >>> bkma.maximum_filter1d(np.array([2, 8, 5, 7, 1]), 3)
    array([8, 8, 8, 7, 7])

    The arguments are as for `correlate1d`. A window that holds a NaN gives NaN.
    """
    box = _Box(x, size, axis, mode, cval, origin, *output_options(out, dtype, output))
    return box.extreme(np.maximum, 0)


class _Box:
    def __init__(
        self, x: Any, size: int, axis: int, mode: Any, cval: Any, origin: int, out: Any, dtype: Any
    ) -> None:
        self.x, self.x_dtype = lines_and_dtype(x)
        self.size, origin = checked_width("size", size), integer("origin", origin)
        lowest, highest = -(self.size // 2), (self.size - 1) // 2
        if not lowest <= origin <= highest:
            raise ValueError(
                f"origin is {origin}, but for a size of {self.size} it must be from {lowest} to "
                f"{highest}"
            )
        self._cval = boundary(mode, number("cval", cval))[1]
        if self._cval.imag != 0 and "complex" not in self.x_dtype:
            raise TypeError(f"cval is {cval}, but must be real unless x is complex")
        self._window = {"offset": lowest - origin, "axis": checked_axis(axis, self.x.ndim)}
        self._mode = mode
        self.result = Result(self.x, self.x_dtype, out, dtype)

    def extreme(self, choose: Callable[[Any, Any], Any], neutral_end: int) -> Any:
        """`neutral_end` is 0 if `choose` ignores the lowest number, and 1 if the highest."""
        if "complex" in self.result.dtype:
            raise TypeError("x or the result is complex, and such numbers have no order")
        working = working_dtype(self.x_dtype, self.result.dtype)
        ends: tuple[Any, Any] = -np.inf, np.inf
        if self.x_dtype == self.result.dtype and not is_inexact(self.x_dtype):
            is_bool = self.x_dtype == "bool"
            own = (0, 1) if is_bool else (np.iinfo(self.x_dtype).min, np.iinfo(self.x_dtype).max)
            if own[0] <= self._cval.real <= own[1] and self._cval.real % 1 == 0:
                working, ends = self.x_dtype, own
        return self.reduced(choose, ends[neutral_end], working, lambda best: best)

    def reduced(
        self, combine: Callable[[Any, Any], Any], init: Any, working: str, of: Callable[[Any], Any]
    ) -> Any:
        stored = self.result.dtype
        is_truncated = is_inexact(working) and not is_inexact(stored)
        # No floating-point number holds what a negative result wraps round to in uint64.
        room = None if is_truncated and stored == "uint64" else self.result.room_for(stored)

        def finish(summary: Any) -> Any:
            value = of(summary)
            if room is None or not is_truncated:
                return value
            value = np.where(abs(value) < LARGEST_GUARDED, value * TRUNCATION_GUARD, value)
            return value.astype("int64").astype(stored)

        if "complex" in working:
            room = room if computed_as(stored) == working else None
            x = lines_in(self.x, working, room)
        else:
            x = readable(self.x, room)
        options: dict[str, Any] = {"mode": self._mode, "cval": self._cval, **self._window}
        return self.result.holding(
            reduce_windows(
                combine, init, x, self.size, finish=finish, working=working, out=room, **options
            )
        )
