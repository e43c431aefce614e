"""Operators that convert each tile as they load and store it, for the built-in ones that gain most.

They are compiled for a call's own dtypes, which costs less than having every pair in the library.
"""

import functools
import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from . import cpp
from ._arguments import integer
from ._call import as_array
from ._chain import chain
from ._elements import ELEMENTS, is_inexact
from ._jit import host_compiler, nvrtc
from ._jit.pending import checked_axis
from ._patterns import sweep
from ._results import LARGEST_GUARDED, TRUNCATION_GUARD, is_direct, readable
from ._transforms.arrays import flipped, framework, vector_along, with_rank

if TYPE_CHECKING:
    from ._conversion import Conversion

# Fewer points take less time by the library's own kernels than loading a compiled operator does.
_FEWEST_POINTS = 2**19
# The rounding errors of more terms would show in float32.
_MOST_SINGLE_TAPS = 256

_FILTER = """
#include <bkma/ops/steps/fir.hpp>
struct converting_filter : window_at_run_time {
  struct on_line : line_filter<element> { FINISH };
  BKMA_FN on_line prepare(line_info, span<const element> weights) const {
    return {{offset, &weights[0], 0}};
  }
};
"""


def is_worth_compiling(x: Any) -> bool:
    """For a call that the library's own kernels can also run, only more slowly."""
    if math.prod(x.shape) <= _FEWEST_POINTS:
        return False
    on_card = framework(x).card(x) is not None
    return _has_compiler(on_card, os.environ.get("CXX"), os.environ.get("PATH"))


@functools.lru_cache(maxsize=8)
def _has_compiler(on_card: bool, *_variables: str | None) -> bool:
    try:
        return bool(nvrtc.library_path() if on_card else host_compiler.command())
    except RuntimeError:
        return False


def _finish_for(dtype: str) -> str:
    """Storing rounds to the nearest integer, so one that SciPy truncates is made whole first."""
    if is_inexact(dtype):
        return ""
    guarded = f"std::fabs(sum) < {LARGEST_GUARDED!r} ? sum * {TRUNCATION_GUARD!r} : sum"
    whole = f"std::trunc({guarded})"
    if ELEMENTS[dtype].bytes < 8:
        whole = f"{ELEMENTS[dtype].cpp}(std::int64_t({guarded}))"
    return f"BKMA_FN element finish(element sum) const {{ return {whole}; }}"


def filter_lines(call: "Conversion", reverses: bool) -> Any:
    """What correlate1d gives, or convolve1d if it `reverses` its weights."""
    x, result, given = call.x, call.result, call.given
    if (
        not is_worth_compiling(x)
        or "complex" in call.working
        # No floating-point number holds what a negative sum wraps round to in this dtype.
        or result.dtype == "uint64"
        or not (result.is_writable and is_direct(result.out))
    ):
        return None
    axis = checked_axis(given.get("axis", -1), x.ndim)
    call.check(framework(x).empty(x, [1] * x.ndim, call.working))
    weights = as_array("weights", given["weights"])[0]
    taps, origin = len(weights), integer("origin", given.get("origin", 0))
    working = "float64" if taps > _MOST_SINGLE_TAPS else call.working
    adjacent = framework(weights).empty(weights, [taps], working)
    framework(weights).assign(adjacent, flipped(weights, 0) if reverses else weights)
    op = cpp.Operator(_FILTER.replace("FINISH", _finish_for(result.dtype)), "converting_filter")
    operand = cpp.whole_line(with_rank(vector_along(axis - x.ndim, adjacent), x.ndim))
    options: dict[str, Any] = {
        "mode": given.get("mode", "reflect"),
        "cval": given.get("cval", 0.0),
        "window": (1 - taps + taps // 2 + origin if reverses else -(taps // 2) - origin, taps),
    }
    out = result.array()
    return chain(
        lambda lines: cpp.map(op, lines, operand, axis=axis, **options),
        readable(x, out),
        working=working,
        out=out,
    )


def sum_integers(call: "Conversion") -> Any:
    """What cumsum gives for a result of integers, which wrap round as NumPy's do."""
    result, dtype = call.result, call.result.dtype
    if is_inexact(dtype):
        return None
    axis = checked_axis(call.given.get("axis", -1), call.x.ndim)
    room = result.room_for(dtype)
    sums = sweep(
        lambda total, value: (total + value.astype(dtype),) * 2,
        np.dtype(dtype).type(0),
        readable(call.x, room),
        axis=axis,
        reverse=bool(call.given.get("reverse")),
        combine=np.add,
        out=room,
    )
    return result.holding(sums)
