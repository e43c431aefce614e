// Row exchanges couple points at any distance, so a line that is split over ranks cannot have them.
#pragma once

#include <bkma/pattern/recipe.hpp>

namespace bkma::detail {

/// `needed` is on the device. If it is set, the solve's sweeps have left the lines as they were.
template <class Flag>
void refuse_exchanges_on_split_lines(recipe& passes, const Flag* needed) {
  passes.afterwards([on = passes.queue(), needed] {
    Flag found{};
    device_of(on).copy(&found, needed, sizeof found, transfer::to_host);
    device_of(on).synchronize();
    if (found != Flag{})
      refuse("the matrix needs row exchanges or has a wide band, so its lines cannot be split");
  });
}

}  // namespace bkma::detail
