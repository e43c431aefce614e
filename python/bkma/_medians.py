"""Rolling medians. A window starts `before` points ahead of its own, and has `width` points."""

from typing import Any

import numpy as np

from . import cpp
from ._chain import chain
from ._native import Mode
from ._results import is_transformed
from ._transforms.arrays import converted, cut, framework, padded, stacked

_OPERATORS = """
#include <bkma/ops/window_median.hpp>
struct rolling_median : window_at_run_time {
  struct on_line : window_median<element> { index offset; };
  BKMA_FN on_line prepare(line_info, std::int64_t least) const { return {{least}, offset}; }
};
using sliding = sliding_median<element>;
"""
_SEARCHING = cpp.Operator(_OPERATORS, "rolling_median")
_SLIDING = cpp.Operator(_OPERATORS, "sliding")
# The same as `sliding_median::burst`, which sets how much scratch that operator needs.
_BURST = 16


def medians(x: Any, before: int, width: int, least: int, axis: int, working: str, out: Any) -> Any:
    """A window with fewer than `least` values that are not NaN gives NaN."""
    if is_transformed(x):
        return _by_sorting(converted(x, working), before, width, least, axis - x.ndim)

    def on_host(lines: Any) -> Any:
        sizes = map(cpp.per_line, (before, width, least))
        scratch = cpp.scratch(working, 3 * (width + 2 * _BURST))
        return cpp.for_each(_SLIDING, lines, *sizes, scratch, axis=axis)

    def on_card(lines: Any) -> Any:
        beyond: dict[str, Any] = {"mode": "constant", "cval": np.nan, "window": (-before, width)}
        return cpp.map(_SEARCHING, lines, cpp.per_line(least), axis=axis, **beyond)

    return chain(on_host if framework(x).card(x) is None else on_card, x, working=working, out=out)


def _by_sorting(x: Any, before: int, width: int, least: int, axis: int) -> Any:
    """The framework's own sort lets it follow the gradient, but needs all windows side by side."""
    module, n = framework(x).module, x.shape[axis]
    longer = padded(x, axis, before, width - 1 - before, Mode.constant, np.nan)
    windows = stacked([cut(longer, axis, k, k + n) for k in range(width)], 0)
    counts = (windows == windows).sum(0)
    # NaNs come last.
    ranks = module.argsort(module.argsort(windows, 0), 0)
    lower, higher = (
        module.where(ranks == rank, windows, 0).sum(0) for rank in ((counts - 1) // 2, counts // 2)
    )
    return module.where(counts >= least, lower / 2 + higher / 2, np.nan)
