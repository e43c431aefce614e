// Integer helpers for host and device. nvcc refuses <algorithm> in kernels without an extra flag.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma::detail {

inline constexpr index largest_index = INT64_MAX;

template <class I>
BKMA_DETAIL_INLINE constexpr I lesser(I a, I b) {
  return b < a ? b : a;
}

template <class I>
BKMA_DETAIL_INLINE constexpr I greater(I a, I b) {
  return a < b ? b : a;
}

template <class I>
BKMA_DETAIL_INLINE constexpr I clamped(I value, I low, I high) {
  return lesser(greater(value, low), high);
}

BKMA_DETAIL_INLINE constexpr index divide_up(index a, index b) {
  return a / b + (a % b > 0 ? 1 : 0);
}

BKMA_DETAIL_INLINE constexpr index round_up(index a, index multiple) {
  return divide_up(a, multiple) * multiple;
}

/// 0 <= i < size, in one comparison.
BKMA_DETAIL_INLINE constexpr bool within(index i, index size) {
  return static_cast<std::uint64_t>(i) < static_cast<std::uint64_t>(size);
}

/// The product of two sizes, held at a ceiling that no memory reaches and that sums cannot
/// overflow.
constexpr index capped_product(index a, index b) {
  constexpr index ceiling = largest_index / 16;
  return b != 0 && a > ceiling / b ? ceiling : a * b;
}

/// Divides numbers below 2^20 by a divisor up to 2^11 with one multiplication.
class small_divisor {
 public:
  constexpr small_divisor() : small_divisor(1) {}
  constexpr explicit small_divisor(index value)
      : reciprocal_(static_cast<std::uint32_t>((index{1} << 31) / value + 1)) {}

  BKMA_DETAIL_INLINE constexpr int quotient(int n) const {
    return static_cast<int>((std::uint64_t{2 * static_cast<std::uint32_t>(n)} * reciprocal_) >>
                            32U);
  }

 private:
  std::uint32_t reciprocal_;
};

// Out of line: a 64-bit division is a hundred instructions on a GPU, and few sizes need it.
__attribute__((const)) BKMA_DETAIL_COLD index long_quotient(index a, index b) { return a / b; }

/// Divides any index that is not negative; with two multiplications if it is below 2^32.
class divisor {
 public:
  constexpr divisor() = default;
  constexpr divisor(index value)
      : value_(value), reciprocal_(UINT64_MAX / static_cast<std::uint64_t>(value) + 1) {}

  BKMA_DETAIL_INLINE constexpr index value() const { return value_; }

  /// Divides `number`, and returns the remainder.
  BKMA_DETAIL_INLINE index take_digit(index& number) const {
    if (value_ == 1) return 0;
    const index before = number;
    if (((before | value_) >> 32) == 0) {
      const std::uint64_t n = static_cast<std::uint32_t>(before);
      number = static_cast<index>(
          (n * (reciprocal_ >> 32U) + ((n * (reciprocal_ & UINT32_MAX)) >> 32U)) >> 32U);
    } else {
      number = long_quotient(before, value_);
    }
    return before - number * value_;
  }

 private:
  index value_ = 1;
  std::uint64_t reciprocal_ = 0;
};

}  // namespace bkma::detail
