// Random data that the host can compute again at any position, to check what a device did with it.
#pragma once

#include <bkma/backend/queue.hpp>
#include <bkma/core/view.hpp>

namespace bkma::bench {

struct random_field {
  /// Uniform between `low` and `high`.
  BKMA_FN double operator()(index position) const {
    auto bits = (static_cast<std::uint64_t>(position) + (seed << 48U)) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 29U)) * 0xd6e8feb86659fd93U;
    return low + (high - low) * 0x1p-31 * static_cast<std::int32_t>(bits >> 33U);
  }

  std::uint64_t seed;
  double low;
  double high;
};

template <class T>
void fill(const queue& on, T* values, index count, const random_field& field);

}  // namespace bkma::bench
