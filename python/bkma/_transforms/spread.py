"""The adjoint of reading a line at computed offsets."""

from collections.abc import Sequence
from typing import Any

from .. import cpp
from .._arguments import NDIMAGE_MODES
from .._jit.traced_map import ANY_REACH
from .._patterns import map as map_lines
from .operation import Backward, Operation

# Any number of points may send to one, so a line's sums are made in order, by one thread.
_SPREAD = cpp.Operator(
    """
    struct spread {
      BKMA_FN void operator()(auto& team, bkma::span<element> totals, auto parts, auto offsets,
                              bkma::index further, bkma::index mode) const {
        const auto outside = static_cast<bkma::boundary_mode>(mode);
        const bkma::index n = totals.size();
        team.once([&] {
          for (bkma::index i = 0; i < n; ++i) {
            bkma::index j = i + as_offset(offsets[i]) + further;
            if (j < 0 || j >= n) {
              if (outside == bkma::boundary_mode::constant) continue;
              j = point_inside(j, n, outside);
            }
            totals[j] = totals[j] + parts[i];
          }
        });
      }
    };
    """,
    "spread",
)


class Spread(Operation):
    """Adds ``parts[i]`` to ``totals[i + offsets[i] + offset]``, where `mode` says that this is."""

    def run(self, arrays: Sequence[Any], out: Any) -> Sequence[Any]:
        totals, parts, offsets = arrays
        numbers = self.options["offset"], NDIMAGE_MODES[self.options["mode"]].value
        operands = cpp.per_point(parts), cpp.per_point(offsets), *map(cpp.per_line, numbers)
        return [cpp.for_each(_SPREAD, totals, *operands, axis=self.options["axis"], out=out)]

    def kept(self, wanted: Sequence[bool]) -> tuple[bool, bool]:
        return False, False

    def gradients(self, given: Backward) -> dict[int, Any]:
        (g,), further = given.cotangents, self.options["offset"]
        of_parts = map_lines(
            lambda old, offset: old[offset + further],
            g,
            given.arrays[2],
            axis=self.options["axis"],
            mode=self.options["mode"],
            reach=ANY_REACH,
        )
        return {0: g, 1: of_parts}
