// What the two tridiagonal solvers share.
#pragma once

#include "../common/coefficients.hpp"

#include <cmath>
#include <limits>

namespace bkma::detail {

/// Each view has the array's shape.
template <class T>
struct tridiagonal_terms {
  view<const T> lower;
  view<const T> diag;
  view<const T> upper;
  /// A periodic line of one point is its own neighbour. Otherwise the last unknown is a border:
  /// the others are solved for the right-hand side and for its column, and then it is.
  bool periodic;
  /// The host has seen that the diagonal dominates, so that no rows will need exchanging.
  bool dominant;
};

template <class T>
BKMA_FN T not_a_number() {
  return static_cast<T>(same_bits<float>(0x7fc00000U));
}

/// Tells the pivots that an elimination cannot use.
template <class T>
class pivot_test {
 public:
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
  /// The inverse of a smaller pivot may overflow.
  static constexpr T least_normal = std::numeric_limits<T>::min();

  T rounding_;
};

/// For lines that all have one matrix. Sets `*failed` to whether it is singular.
template <class T>
void add_shared_solve(recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
                      std::int32_t* failed);

/// For any lines. `failed`, if given, has the array's shape with 1 on the axis.
template <class T>
void add_per_line_solve(recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
                        const std::optional<view<std::int32_t>>& failed);

}  // namespace bkma::detail
