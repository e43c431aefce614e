// What the two tridiagonal solvers share.
#pragma once

#include "recipe.hpp"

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
};

template <class T>
BKMA_FN T not_a_number() {
  return static_cast<T>(same_bits<float>(0x7fc00000U));
}

/// Tells a pivot that is zero, or nothing but rounding. That gathers along a line, and the last
/// pivot of a singular matrix has all of it.
template <class T>
class pivot_test {
 public:
  explicit pivot_test(index rows) {
    const T each = 2 * std::numeric_limits<T>::epsilon();
    rounding_ = lesser(each * static_cast<T>(rows), std::sqrt(each));
  }

  /// One comparison, which vectorises, and which an infinite diagonal fails.
  BKMA_FN bool is_lost(T diagonal, T taken) const {
    return std::fabs(diagonal - taken) - rounding_ * std::fabs(diagonal) <= 0;
  }

 private:
  T rounding_;
};

/// For lines that all have one matrix. Sets `*failed` to whether it has a zero pivot.
template <class T>
void add_shared_solve(recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
                      std::int32_t* failed);

/// For any lines. `failed`, if given, has the array's shape with 1 on the axis.
template <class T>
void add_per_line_solve(recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
                        const std::optional<view<std::int32_t>>& failed);

}  // namespace bkma::detail
