// What the two tridiagonal solvers share.
#pragma once

#include "../common/pivots.hpp"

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

/// For lines that all have one matrix. Sets `*failed` to whether it is singular.
template <class T>
void add_shared_solve(recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
                      std::int32_t* failed);

/// For any lines. `failed`, if given, has the array's shape with 1 on the axis.
template <class T>
void add_per_line_solve(recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
                        const std::optional<view<std::int32_t>>& failed);

}  // namespace bkma::detail
