// The proton's PDFs at one scale, as a table that a kernel can read.
#pragma once

#include "momentum.hpp"

#include <vector>

namespace bkma::mem {

/// x f(x). Quarks are in the order d, u, s, c.
struct parton_densities {
  double gluon;
  double quarks[4];
  double antiquarks[4];
};

/// Its knots are even in log x, up to x = 1.
struct parton_table {
  BKMA_FN parton_densities at(double x) const {
    const double place = std::fmax(0.0, (1 - std::log(x) / least_log_x) * (count - 1));
    const int below = place < count - 2 ? static_cast<int>(place) : count - 2;
    const parton_densities& low = knots[below];
    const parton_densities& high = knots[below + 1];
    const double share = place - below;
    parton_densities found{low.gluon + share * (high.gluon - low.gluon), {}, {}};
    BKMA_UNROLL
    for (int k = 0; k < 4; ++k) {
      found.quarks[k] = low.quarks[k] + share * (high.quarks[k] - low.quarks[k]);
      found.antiquarks[k] = low.antiquarks[k] + share * (high.antiquarks[k] - low.antiquarks[k]);
    }
    return found;
  }

  const parton_densities* knots;
  int count;
  double least_log_x;
};

/// The same in the host's memory.
struct tabulated_pdf {
  parton_table on_host() const { return at(knots.data()); }
  parton_table at(const parton_densities* copy) const {
    return {copy, static_cast<int>(knots.size()), least_log_x};
  }

  std::vector<parton_densities> knots;
  double least_log_x = 0;
};

}  // namespace bkma::mem
