// The algebra of a tridiagonal system's rows, once each is divided by its diagonal.
#pragma once

#include "tridiagonal.hpp"

namespace bkma::detail {

/// x + before x' + after x'' = right, where x' and x'' are the nearest unknowns that are left.
template <class T>
struct unit_row {
  /// An unsafe pivot makes the row NaN, which the elimination carries to the line's last row.
  BKMA_FN unit_row over_pivot(const pivot_test<T>& pivots, T diagonal, T taken) const {
    const T inverse =
        1 / (diagonal - taken) + (pivots.is_unsafe(diagonal, taken) ? not_a_number<T>() : 0);
    return {inverse * before, inverse * after, inverse * right};
  }

  /// Whether the elimination has met an unsafe pivot. This term ignores the right-hand side.
  BKMA_FN bool is_unsafe() const { return std::isnan(after); }

  /// These two eliminate a neighbour, and return what that takes from the diagonal.
  BKMA_FN T eliminate_before(const unit_row& other) {
    const T factor = before;
    right -= factor * other.right;
    before = 0 - factor * other.before;
    return factor * other.after;
  }

  BKMA_FN T eliminate_after(const unit_row& other) {
    const T factor = after;
    right -= factor * other.right;
    after = 0 - factor * other.after;
    return factor * other.before;
  }

  /// Eliminates the unknown after this one by a row that has the same x' as this one has.
  BKMA_FN void reach_past(const unit_row& other) {
    const T taken = eliminate_after(other);
    before -= taken;
  }

  BKMA_FN T solved(T unknown_before, T unknown_after) const {
    return right - before * unknown_before - after * unknown_after;
  }

  T before;
  T after;
  T right;
};

/// All that the rest of a line needs to know of a run of rows. In both rows, x' is the unknown
/// before the run.
template <class T>
struct condensed_run {
  /// Its x'' is the run's last unknown, which is the run's joint.
  unit_row<T> first{0, -1, 0};
  /// Its x'' is the unknown after the run.
  unit_row<T> last{-1, 0, 0};
};

/// What solves a run of rows by substitution alone.
template <class T>
struct run_ends {
  /// The unknown before the run, and the run's last.
  T before;
  T last;
  /// The line needs row exchanges, and the other two mean nothing.
  bool unsafe;
};

/// The planes that hold a system's terms. A row that has been divided needs only the first three.
struct plane_of {
  enum term : std::uint8_t { right, lower, upper, diag };
  static constexpr int row_terms = 3;
  static constexpr int all_terms = 4;
};

/// Rows whose terms lie in planes. `I` counts the elements of all the planes.
template <class T, class I>
struct row_planes {
  BKMA_FN T& at(int term, I place) const { return values[term * plane + place]; }

  BKMA_FN unit_row<T> get(I place) const {
    return {at(plane_of::lower, place), at(plane_of::upper, place), at(plane_of::right, place)};
  }

  BKMA_FN void set(I place, const unit_row<T>& own) const {
    at(plane_of::lower, place) = own.before;
    at(plane_of::upper, place) = own.after;
    at(plane_of::right, place) = own.right;
  }

  T* values;
  I plane;
};

/// The first and last rows of each run of each line k.
template <class T, class I>
struct run_planes : row_planes<T, I> {
  BKMA_FN I start(index run, index k) const {
    return static_cast<I>(run) * run_pitch + static_cast<I>(k) * line_pitch;
  }

  BKMA_FN unit_row<T> first(index run, index k) const { return this->get(start(run, k)); }
  BKMA_FN unit_row<T> last(index run, index k) const { return this->get(start(run, k) + to_last); }

  BKMA_FN void set_last(index run, index k, const unit_row<T>& own) const {
    this->set(start(run, k) + to_last, own);
  }

  BKMA_FN void keep(index run, index k, const condensed_run<T>& own) const {
    this->set(start(run, k), own.first);
    set_last(run, k, own.last);
  }

  I run_pitch;
  I line_pitch;
  /// From a run's first row.
  I to_last;
};

}  // namespace bkma::detail
