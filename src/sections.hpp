// The second-order sections of an IIR filter, as every pass of `sosfilt` reads them.
#pragma once

#include <bkma/core/line_table.hpp>

#include <cmath>

namespace bkma::detail {

enum class cascade_method : std::uint8_t {
  /// Two sections in each trip through memory, in FP32.
  float_pairs,
  /// The same in FP64, though the lines between the trips keep their own type.
  double_pairs,
  /// All sections in one trip, in FP64, with one thread for each line.
  serial
};

/// In transposed direct form II, as in SciPy, with a0 = 1.
template <class Real>
struct section {
  BKMA_FN Real filter(Real& first, Real& second, Real x) const {
    const Real y = b0 * x + first;
    first = b1 * x + second - a1 * y;
    second = b2 * x - a2 * y;
    return y;
  }

  /// How far its poles are from the unit circle: positive inside it, and negative outside.
  BKMA_FN Real stability() const { return lesser<Real>(1 - a2, 1 + a2 - std::fabs(a1)); }

  Real b0 = 1;
  Real b1 = 0;
  Real b2 = 0;
  Real a1 = 0;
  Real a2 = 0;
  /// Its output and its delays are this many times those of the caller's section.
  Real scale = 1;
};

/// Divides the caller's rows by a0. An unstable filter is run serially, because the effect of a
/// long piece on its delays would overflow even where the delays are zero.
template <class Real>
struct normalise_sections {
  BKMA_FN void operator()(auto& team, index /*item*/) const {
    team.loop(count, [&](index k) {
      span<const Real> row = sos[k];
      sections[k] = {row[0] / row[3], row[1] / row[3], row[2] / row[3], row[4] / row[3],
                     row[5] / row[3]};
    });
    const index unstable =
        team.sum(count, [&](index k) { return index{sections[k].stability() < 0}; });
    team.once(
        [&] { *method = unstable > 0 ? cascade_method::serial : cascade_method::double_pairs; });
  }

  line_table<const Real> sos;
  index count;
  section<Real>* sections;
  cascade_method* method;
};

}  // namespace bkma::detail
