// What the solvers share about their pivots.
#pragma once

#include "coefficients.hpp"

#include <cmath>
#include <limits>

namespace bkma::detail {

template <class T>
BKMA_FN T not_a_number() {
  return static_cast<T>(same_bits<float>(0x7fc00000U));
}

/// Tells the pivots that an elimination cannot use.
template <class T>
class pivot_test {
 public:
  /// The inverse of a smaller pivot may overflow.
  static constexpr T least_normal = std::numeric_limits<T>::min();

  /// Rounding gathers along a line, and the last pivot of a singular matrix has all of it.
  explicit pivot_test(index rows) {
    const T each = 2 * std::numeric_limits<T>::epsilon();
    rounding_ = lesser(each * static_cast<T>(rows), std::sqrt(each));
  }

  /// Whether a value is zero, or nothing but the rounding of terms of that size.
  BKMA_FN bool is_lost(T value, T size) const { return std::fabs(value) <= rounding_ * size; }

  /// Whether a row would drown in what the elimination takes from its diagonal, as it does after a
  /// tiny pivot. True for a NaN, which an overflow leaves.
  BKMA_FN static bool swamps(T diagonal, T taken) {
    return !(std::fabs(taken) * (1 / most_growth) <= std::fabs(diagonal));
  }

  /// Whether the line must go to the solver that exchanges rows. An infinite diagonal, which pins
  /// its unknown to zero, passes. There is no branch, so that this vectorises.
  BKMA_FN bool is_unsafe(T diagonal, T taken) const {
    const T pivot = diagonal - taken;
    const bool too_small = std::fabs(pivot) - rounding_ * std::fabs(diagonal) <= least_normal;
    return (int{too_small} | int{swamps(diagonal, pivot)}) != 0;
  }

 private:
  /// Matrices that are diagonally dominant or positive definite stay under 2.
  static constexpr T most_growth = 32;

  T rounding_;
};

/// `line` counts in row-major order through `lines`, the array's shape with 1 on the axis.
[[noreturn]] inline void fail_for_zero_pivot(const std::string& row, index line, const dims& lines,
                                             int axis) {
  std::string place;
  for (int other = lines.rank() - 1; other >= 0; line /= lines[other--])
    place = concat(other > 0 ? ", " : "", other == axis ? ":" : concat(line % lines[other]), place);
  fail(error_kind::zero_pivot, "zero pivot in ", row, "line [", place,
       "], which is now NaN, as is any other that has one; ",
       "its matrix is singular, or too near to it for this element type");
}

}  // namespace bkma::detail
