// The B-splines of a grid, and the linear system for a line's coefficients. All is on the host.
//
// A spline has more coefficients than its line has points if it is periodic, or if derivatives are
// given at its ends. A line stores the middle ones. The others follow from those and from the
// derivatives, so that the solve and the evaluation can both work in place.
#pragma once

#include <bkma/ops/interpolate.hpp>

#include <map>

namespace bkma::detail {

inline constexpr int highest_degree = 5;

/// The weights of the `degree + 1` coefficients of a cell, by de Boor's algorithm run backwards.
/// `share(level, j)` is as `spline_tables::share`, for the cell's coefficient j.
BKMA_DETAIL_ANY_CALLER
template <class T, class Share>
BKMA_DETAIL_INLINE void find_weights(T* weights, int degree, int derivative, const Share& share) {
  for (int j = 0; j <= degree; ++j) weights[j] = j == degree ? 1 : 0;
  for (int level = degree; level >= 1; --level) {
    for (int j = level; j <= degree; ++j) {
      const T own = share(level, j);
      weights[j - 1] += weights[j] * ((level <= derivative ? 0 : 1) - own);
      weights[j] *= own;
    }
  }
}

class spline_basis {
 public:
  /// A sum of terms, as weights by their `coefficient_term::source`.
  using combination = std::map<int, double>;

  /// Refuses a spline that makes no sense, or that does not suit lines of this length.
  spline_basis(const spline& asked, index length);

  int cells() const { return static_cast<int>(knots.size()) - 2 * degree - 1; }
  /// The knot at the start of a cell. Cells before the first and after the last have knots too.
  double knot(int cell) const { return knots[static_cast<std::size_t>(cell + degree)]; }

  int degree;
  bool periodic;
  std::vector<double> knots;
  /// The derivatives that are given: those at the first point, and then those at the last.
  std::vector<end_derivative> derivatives;
  /// The coefficients on a line, and those that come before them.
  int stored;
  int before;
  /// Each coefficient that is not stored, in order.
  std::vector<combination> unstored;

  /// The system for the stored coefficients, in SciPy's storage.
  int lower = 0;
  int upper = 0;
  std::vector<double> ab;
  /// For some rows near the ends, what the derivatives contribute to their values, by
  /// increasing row. A map of maps would crash the clang 15 under hipcc.
  std::vector<std::pair<int, combination>> from_derivatives;

 private:
  void choose_knots(const spline& asked);
  void solve_end_conditions(const spline& asked);
  void assemble(const std::vector<double>& grid);
  /// Calls use(place on the line, weight) for the coefficients of a derivative at x.
  template <class Use>
  void for_each_weight(double x, int order, const Use& use) const;
};

}  // namespace bkma::detail
