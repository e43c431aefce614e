// Checks the sizes that an operator declares, and works out what follows from them.
#pragma once

#include <bkma/core/error.hpp>
#include <bkma/kernel/step_needs.hpp>
#include <bkma/kernel/tuning.hpp>

namespace bkma::detail {

inline constexpr index longest_reach = index{1} << 40;

/// Returns the boundary values that the map needs on each side of a whole line.
BKMA_DETAIL_RARE index checked_margin(const step_needs& map, index element_bytes) {
  const index reach = map.reach;
  if (reach < (map.has_reach && !map.has_width ? 0 : unbounded) || reach > longest_reach)
    refuse("the operator's reach is ", reach, ", which is not between 0 and 2^40");
  const index widest = 2 * (reach == unbounded ? longest_reach : reach) + 1;
  const index width = map.has_width ? map.width : widest;
  if (width < 1 || width > widest)
    refuse("the operator's window has width ", width, ", which is empty or exceeds its reach");
  const bool windowed = map.has_width || map.has_reach;
  if (map.folds_windows || (windowed && turns_round(map.outside))) {
    if (reach == unbounded) {
      refuse(
          "an operator with a `width` needs a bounded reach if it has a `weight` or a "
          "`combine`, or if its boundary is reflect or mirror");
    }
    return reach;
  }
  // The windows of a few neighbouring points may be read as one. If periodic, that can be moved by
  // whole periods until it hangs out by half its width at most.
  const index block = windowed ? width + tuning::gpu::map_block_points(element_bytes) - 1 : 0;
  if (map.outside == periodic) return block / 2;
  return reach == unbounded ? block : lesser(block, reach);
}

/// For a step on lines whose working type has this many bytes.
BKMA_DETAIL_RARE void check_and_complete(step_needs& needs, index element_bytes) {
  if (needs.kind == pattern::map) needs.margin = checked_margin(needs, element_bytes);
  if (needs.fades.points < unbounded)
    refuse("the sweep fades after ", needs.fades.points, " points, which is less than 0");
  // No line is long enough to gain from more.
  if (needs.fades.points > longest_reach) needs.fades = {};
}

}  // namespace bkma::detail
