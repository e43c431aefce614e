// The array of each call. A draw depends only on the seed and its number, on every platform.
#pragma once

#include <bkma/core/dims.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <random>

namespace census {

/// The standard fixes this engine's numbers, but not what its distributions make of them.
class random_choices {
 public:
  random_choices(std::uint32_t seed, std::uint32_t number)
      : engine_(std::uint64_t{seed} << 32U | number) {}

  /// Both ends are included.
  bkma::index uniform(bkma::index low, bkma::index high) {
    return low + static_cast<bkma::index>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }

  bool chance(int times, int out_of) { return uniform(1, out_of) <= times; }

  /// Raises high / low to a random binary fraction, one digit at a time. Square roots and products
  /// round alike everywhere, and `std::pow` does not.
  bkma::index log_uniform(double low, double high) {
    double value = low;
    double root = high / low;
    for (int digit = 0; digit < 24; ++digit) {
      root = std::sqrt(root);
      if (chance(1, 2)) value *= root;
    }
    return std::llround(value);
  }

 private:
  std::mt19937_64 engine_;
};

/// One line of an array of shape (slabs, length, columns).
struct line_place {
  bkma::index slab;
  bkma::index column;
};

/// An array whose lines lie along axis 1, inside a dense allocation that may also hold a halo.
struct layout {
  bkma::index slabs;
  bkma::index length;
  bkma::index columns;
  bkma::index halo;

  /// A few columns are the components of a vector, and have no halo beside them.
  bkma::index column_halo() const { return columns > 8 ? halo : 0; }
  bkma::index size() const { return slabs * length * columns; }
  bkma::dims shape() const { return {slabs, length, columns}; }
  bkma::dims allocated_shape() const {
    return {slabs, length + 2 * halo, columns + 2 * column_halo()};
  }
};

/// Nearest by ratio.
inline bkma::index nearest_power_of_two(bkma::index n) {
  const auto below = static_cast<bkma::index>(std::bit_floor(static_cast<std::uint64_t>(n)));
  return n * n > 2 * below * below ? 2 * below : below;
}

/// Of ten arrays, four have contiguous lines, one has a few columns, and five have many.
inline bkma::index draw_columns(random_choices& random) {
  const bkma::index kind = random.uniform(1, 10);
  if (kind <= 4) return 1;
  if (kind == 5) return random.uniform(2, 8);
  const bkma::index many = random.log_uniform(16, 65536);
  return random.chance(3, 10) ? nearest_power_of_two(many) : many;
}

/// An array of at most so many elements, not counting its halo.
inline layout draw_layout(random_choices random, bkma::index elements) {
  const bkma::index length = std::min(random.log_uniform(40, 50'000), elements);
  const bkma::index lines = elements / length;
  const bkma::index columns = std::min(draw_columns(random), lines);
  const bkma::index halo = random.chance(1, 6) ? random.uniform(1, 3) : 0;
  return {lines / columns, length, columns, halo};
}

}  // namespace census
