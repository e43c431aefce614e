"""Applies the filter of a resampling to lines of any dtype, with any padding."""

import math
from typing import Any, NamedTuple

from . import _native
from ._call import FULL_FLOATS, MOST_HOST_COEFFICIENTS, Call
from ._conversion import block_points, blocks_of_lines
from ._padding import margins
from ._plans import keeps_plans
from ._results import Result, assign, is_direct, lines_in, working_dtype
from ._transforms.arrays import along, copied, cut, framework, joined, with_length

# These are taken from each line, which is then extended by zeros.
BACKGROUNDS = {
    "mean": lambda module, x, axis: module.mean(x, axis, keepdims=True),
    "median": lambda module, x, axis: module.quantile(x, 0.5, axis, keepdims=True),
    "minimum": lambda module, x, axis: module.amin(x, axis, keepdims=True),
    "maximum": lambda module, x, axis: module.amax(x, axis, keepdims=True),
}


@keeps_plans(examined=["weights"])
def resample_lines(
    x: Any, weights: Any, up: int, down: int, lead: int, length: int, axis: int, out: Any = None
) -> Any:
    """Of `length` results, the m-th sums ``x[j] * weights[m * down + lead - j * up]``."""
    call = Call.on(x, out, FULL_FLOATS)
    weights = weights if len(weights) <= MOST_HOST_COEFFICIENTS else list(weights)
    terms = call.coefficients("weights", weights, for_planning=True)
    shape = list(with_length(call.input.shape, axis, length))
    return call.run(_native.Resample(terms, up, down, lead), axis, shape)


class Polyphase(NamedTuple):
    """The first members are as for `resample_lines`, and the others as for `resample_poly`."""

    weights: Any
    up: int
    down: int
    lead: int
    padtype: str = "constant"
    cval: float = 0.0

    def apply(self, x: Any, x_dtype: str, axis: int, result: Result) -> Any:
        """`axis` is negative."""
        length = -(-x.shape[axis] * self.up // self.down)
        shape = with_length(x.shape, axis, length)
        result.check_shape(shape)
        working = working_dtype(x_dtype, result.dtype)
        if 0 in shape:
            return result.holding(copied(x).reshape(shape))
        writes_early = result.is_writable and not result.shares_memory
        if x_dtype == result.dtype in FULL_FLOATS and self._has_zeros_beyond() and is_direct(x):
            room = result.out if writes_early and is_direct(result.out) else None
            return result.holding(resample_lines(x, *self[:4], length, axis, room))
        most = block_points(x)
        if not writes_early or max(math.prod(x.shape), math.prod(shape)) <= most:
            return result.holding(_Lines(self, x, axis, working).results(0, length))
        out = framework(x).empty(x, shape, result.dtype) if result.out is None else result.out
        # Whole periods give each part the same plan.
        step = max(most // max(self.up, self.down), 1) * self.up
        for block in blocks_of_lines(max(tuple(x.shape), shape), [axis % x.ndim], most):
            lines = _Lines(self, x[block], axis, working)
            for first in range(0, length, step):
                found = lines.results(first, min(first + step, length))
                assign(out[block][along(axis, slice(first, first + step))], result.rounded(found))
        return out

    def points_read(self, first: int, end: int) -> tuple[int, int]:
        """The range of those that the results from `first` to `end` read."""
        lowest = first * self.down + self.lead - (len(self.weights) - 1)
        return lowest // self.up, ((end - 1) * self.down + self.lead) // self.up + 1

    def _has_zeros_beyond(self) -> bool:
        return self.padtype == "constant" and self.cval == 0


class _Lines:
    """Some lines with their padding, converted to the working dtype one part at a time.

    A padtype that needs a statistic of each whole line, such as its mean, converts them at once.
    """

    def __init__(self, phases: Polyphase, x: Any, axis: int, working: str) -> None:
        self._phases, self._axis, self._working = phases, axis, working
        n, padtype = x.shape[axis], phases.padtype
        self._level = None
        if padtype in BACKGROUNDS:
            whole = lines_in(x, working, None)
            self._level = BACKGROUNDS[padtype](framework(x).module, whole, axis)
            padtype = "constant"
        first, end = phases.points_read(0, -(-n * phases.up // phases.down))
        before, after = max(-first, 0), max(end - n, 0)
        head, tail = margins(x, axis, before, after, padtype, phases.cval, working)
        if self._level is not None:
            head, tail = head + self._level, tail + self._level
        self._parts = (-before, head), (0, x), (n, tail)

    def results(self, first: int, end: int) -> Any:
        phases, axis = self._phases, self._axis
        low, high = phases.points_read(first, end)
        parts = [
            cut(part, axis, max(low - start, 0), max(high - start, 0))
            for start, part in self._parts
        ]
        read = joined([lines_in(each, self._working, None) for each in parts], axis)
        read = read if self._level is None else read - self._level
        lead = phases.lead + first * phases.down - low * phases.up

        def of_real(lines: Any) -> Any:
            return resample_lines(lines, *phases[:3], lead, end - first, axis)

        is_complex = "complex" in self._working
        found = of_real(read.real) + 1j * of_real(read.imag) if is_complex else of_real(read)
        return found if self._level is None else found + self._level
