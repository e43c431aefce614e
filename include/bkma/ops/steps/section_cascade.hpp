// A few second-order sections as an operator for `sweep`. It has no summaries, and so under half
// the arithmetic of section_pairs.hpp. Parts of a line run in parallel because the filter fades.
#pragma once

#include <bkma/ops/steps/section_pairs.hpp>

namespace bkma::detail {

/// Works in T on lines of `Stored`, from rest.
template <class Stored, class T, int Count>
struct filter_cascade {
  struct all_delays {
    T of[2 * Count];
  };

  BKMA_FN all_delays start() const { return {}; }

  BKMA_FN Stored step(all_delays& z, Stored x, index /*i*/) const {
    T y = x;
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k) y = sections[k].filter(z.of[2 * k], z.of[2 * k + 1], y);
    return static_cast<Stored>(y);
  }

  BKMA_FN bool is_finite(const all_delays& z) const {
    bool finite = true;
    BKMA_UNROLL
    for (const T delay : z.of) finite = finite && std::isfinite(delay);
    return finite;
  }

  section<T> sections[Count];
  fading fades;
};

/// The most sections in one trip.
inline constexpr int cascade_sections = 4;

}  // namespace bkma::detail
