#pragma once

#include <bkma/core/config.hpp>

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

namespace vlasov {

/// Logarithms to base 2, with no branch and no table. std::log would take longer than the rest of a
/// step, on a GPU as on a CPU.
class quick_logarithm {
 public:
  /// From 1 to 2, ln m = ln(r / 4) - sum of 2 T_k(2 m - 3) / (k (-r)^k), where r is 3 + sqrt(8) and
  /// T_k is a Chebyshev polynomial. This gathers the first terms by powers of m - 1.5.
  quick_logarithm() {
    const double r = 3 + std::sqrt(8.0);
    series_[0] = std::log2(r / 4);
    double before[degree + 2] = {1};
    double chebyshev[degree + 2] = {0, 2};
    for (int k = 1; k <= degree; ++k) {
      const double weight = -2 * std::numbers::log2e / (k * std::pow(-r, k));
      for (int power = 0; power <= k; ++power) series_[power] += weight * chebyshev[power];
      for (int power = k + 1; power >= 0; --power) {
        const double next = (power > 0 ? 4 * chebyshev[power - 1] : 0) - before[power];
        before[power] = std::exchange(chebyshev[power], next);
      }
    }
  }

  /// To within 1e-11 for a positive, normal number, and finite for any other.
  BKMA_FN double operator()(double value) const {
    constexpr std::uint64_t fraction_bits = (std::uint64_t{1} << 52U) - 1;
    const auto bits = __builtin_bit_cast(std::uint64_t, value);
    // These set the exponent's bits to those of 1, and to those of 2^52 with the old ones below.
    const double rest =
        __builtin_bit_cast(double, (bits & fraction_bits) | 0x3ff0000000000000U) - 1.5;
    const double exponent =
        __builtin_bit_cast(double, bits >> 52U | 0x4330000000000000U) - (0x1p52 + 1023);
    // Two short chains of multiplications keep a CPU busier than one long one.
    const double square = rest * rest;
    double odd = series_[degree];
    double even = series_[degree - 1];
    BKMA_UNROLL
    for (int power = degree - 2; power > 0; power -= 2) {
      odd = odd * square + series_[power];
      even = even * square + series_[power - 1];
    }
    return exponent + (even + rest * odd);
  }

 private:
  static constexpr int degree = 13;
  double series_[degree + 1] = {};
};

}  // namespace vlasov
