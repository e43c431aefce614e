"""Lets the built-in operators take the dtypes that they have no kernels for."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ._arguments import check_broadcasts
from ._call import EXPLAINING, Explained, as_array
from ._elements import complex_of, is_inexact
from ._frameworks import framework_of
from ._jit.pending import checked_axis
from ._plans import Dtypes
from ._results import (
    Result,
    apart_from,
    assign,
    is_complex,
    is_direct,
    lines_and_dtype,
    lines_in,
    working_dtype,
)
from ._transforms.arrays import framework, with_rank

# The points in a block of lines: few enough for a CPU's cache, and enough to fill a card.
_HOST_BLOCK_POINTS = 2**19
_CARD_BLOCK_POINTS = 2**23


class Conversion:
    """A call of an operator, with `given` as its arguments but for `dtype`."""

    def __init__(
        self,
        operator: Callable[..., Any],
        dtypes: Dtypes,
        given: dict[str, Any],
        lines: str,
        coefficients: Sequence[str],
        dtype: Any,
    ) -> None:
        self._operator, self._dtypes, self._lines = operator, dtypes, lines
        self.given = given
        self.x, self.x_dtype = lines_and_dtype(given[lines], lines)
        others = [given.get(name) for name in coefficients]
        usual = self.x_dtype if is_inexact(self.x_dtype) else dtypes.for_integers(self.x_dtype)
        if any(map(is_complex, others)):
            usual = complex_of(usual if is_inexact(usual) else "float64")
        arrays = [value for name, value in given.items() if name not in (lines, "out")]
        self.result = Result(
            self.x, usual, given.get("out"), dtype, *arrays, rounding=dtypes.rounding
        )
        self.working = working_dtype(self.x_dtype, self.result.dtype)
        if self.working not in dtypes.native:
            raise TypeError(
                f"{lines} or a coefficient has dtype {usual}, but must hold real numbers; pass "
                "the real and imaginary parts in two calls"
            )

    def run(self) -> Any:
        result, dtypes = self.result, self._dtypes
        if "complex" in self.working and is_complex(cval := self.given.get("cval", 0)):
            return self._run_with_complex_constant(complex(cval))
        if self.x_dtype == result.dtype and not needs_conversion(dtypes, self.x, result.out, ()):
            return self._call(self.x, result.out)
        if dtypes.shortcut and (found := dtypes.shortcut(self)) is not None:
            return found
        has_out = result.out is not None
        room = result.room_for(self.working) if dtypes.keeps_shape else None
        if room is not None:
            if has_out:
                self.check(room)
            return self._call(lines_in(self.x, self.working, room), room)
        writes_early = result.is_writable and not result.shares_memory
        has_blocks = self.x.ndim > 1 + dtypes.mixes_channels and dtypes.may_split(self.given)
        if dtypes.for_each_line is not None and writes_early and has_blocks:
            return self._run_in_blocks(dtypes.for_each_line)
        found = self._call(lines_in(self.x, self.working, None), None)
        if isinstance(found, tuple):
            return result.holding(found[0]), *found[1:]
        return result.holding(found)

    def check(self, lines: Any, **changed: Any) -> None:
        """Raises what the operator would for these lines in place, and writes nothing."""
        outer = EXPLAINING.set(True)
        try:
            with contextlib.suppress(Explained):
                self._call(lines, lines, **changed)
        finally:
            EXPLAINING.reset(outer)

    def _call(self, x: Any, out: Any, **changed: Any) -> Any:
        call = vars(self._operator)["_plan_anew"] if EXPLAINING.get() else self._operator
        return call(**self.given | changed | {self._lines: x, "out": out})

    def _run_with_complex_constant(self, cval: complex) -> Any:
        """A kernel's boundary is real. The result is linear in it, so the rest is added."""
        x = lines_in(self.x, self.working, None)
        of_one = self._call(framework(x).filled(x, x.shape), None, cval=1.0)
        return self.result.holding(self._call(x, None, cval=cval.real) + 1j * cval.imag * of_one)

    def _run_in_blocks(self, for_each_line: Sequence[str]) -> Any:
        own, axis = framework(self.x), checked_axis(self.given.get("axis", -1), self.x.ndim)
        keeps_shape = self._dtypes.keeps_shape
        whole = range(axis - self._dtypes.mixes_channels, axis + 1)
        out = self.result.array() if keeps_shape else self.result.out
        x = self.x if out is None else apart_from(out, self.x, keeps_shape)
        arrays = {}
        for name in for_each_line:
            if framework_of(self.given[name]) or isinstance(self.given[name], list | tuple):
                array = as_array(name, self.given[name])[0]
                check_broadcasts(name, array.shape, x.shape, self._lines)
                arrays[name] = with_rank(array, x.ndim)
        blocks = [
            (block, {name: each[_within(block, each.shape)] for name, each in arrays.items()})
            for block in blocks_of_lines(x.shape, whole, block_points(x))
        ]
        # The first block finds any fault that is not in a later one's own coefficients.
        for block, cut in blocks[1:] if arrays else ():
            self.check(own.empty_like(x[block], self.working), **cut)
        for block, cut in blocks:
            part = own.empty_like(x[block], self.working)
            assign(part, x[block])
            found = self._call(part, part if keeps_shape else None, **cut)
            shape = [(found if k in whole else x).shape[k] for k in range(x.ndim)]
            self.result.check_shape(shape)
            out = own.empty(x, shape, self.result.dtype) if out is None else out
            assign(out[block], self.result.rounded(found))
        return out


def block_points(x: Any) -> int:
    return _HOST_BLOCK_POINTS if framework(x).card(x) is None else _CARD_BLOCK_POINTS


def blocks_of_lines(
    shape: Sequence[int], whole: Sequence[int], most_points: int
) -> Iterator[tuple[slice, ...]]:
    """None of them cuts the axes in `whole`."""
    lines = most_points // max(math.prod(shape[k] for k in whole), 1)
    cuts = []
    for k, extent in reversed(list(enumerate(shape))):
        if k in whole:
            cuts.append([slice(None)])
            continue
        step = max(min(lines, extent), 1)
        lines //= step
        cuts.append([slice(first, first + step) for first in range(0, max(extent, 1), step)])
    return itertools.product(*reversed(cuts))


def _within(block: Sequence[slice], shape: Sequence[int]) -> tuple[slice, ...]:
    """The same block of an array that broadcasts."""
    return tuple(slice(None) if n == 1 else each for each, n in zip(block, shape, strict=True))


def needs_conversion(
    dtypes: Dtypes, x: Any, out: Any, coefficients: Sequence[Any], cval: Any = None
) -> bool:
    own = framework_of(x)
    if own is None or own.dtype(x) not in dtypes.native or not is_direct(x):
        return True
    if is_complex(cval if "complex" in own.dtype(x) else coefficients):
        return True
    of_out = framework_of(out)
    return of_out is not None and (of_out.dtype(out) != own.dtype(x) or not is_direct(out))
