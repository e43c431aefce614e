// A banded matrix in SciPy's storage, and the solvers for it.
#pragma once

#include "../common/pivots.hpp"

namespace bkma::detail {

/// Where the diagonals below the main one are stored, the main one, and those above it. They are
/// one array unless the layout's `diagonal_stride` is 0, as for `solve_tridiagonal`.
template <class Stored>
struct band_sides {
  BKMA_FN Stored of(int offset) const { return offset < 0 ? below : (offset == 0 ? main : above); }

  void for_each_address(auto& visit) const { visit(below, main, above); }

  Stored below;
  Stored main;
  Stored above;
};

/// Where the entries of the matrix that is solved lie in storage. An entry's offset is its column
/// less its row.
struct band_layout {
  BKMA_FN bool has(index row, int offset) const {
    return -lower <= offset && offset <= upper && (periodic || within(row + offset, size));
  }

  BKMA_FN index column_of(index row, int offset) const {
    return within(row + offset, size) ? row + offset : wrap(row + offset, size);
  }

  /// From the start of the first stored diagonal.
  BKMA_FN index diagonal_at(int offset) const {
    return diagonal_stride * (transposed ? lower + offset : upper - offset);
  }

  /// `stored` has the first stored diagonal.
  template <class T>
  BKMA_FN T entry(const band_sides<span<const T>>& stored, index row, int offset) const {
    if (!has(row, offset)) return 0;
    return (&stored.of(offset)[transposed ? row : column_of(row, offset)])[diagonal_at(offset)];
  }

  index size;
  /// The diagonals on each side of the main one.
  int lower;
  int upper;
  bool periodic;
  /// The storage is that of this matrix's transpose.
  bool transposed;
  index diagonal_stride;
};

/// Eliminates a row with no exchange. `above(k, c)` is minus the factor of the c-th later unknown
/// in the row that is k + 1 before, once that is divided by its pivot. This row's own come to
/// follow its middle entry, which becomes the pivot's inverse. Those before are what it took of
/// each row.
///
/// False if the pivot is lost to rounding, or if the row drowns in what is taken from it.
template <int Band, class T, class Above>
BKMA_FN bool eliminate_row(T (&entries)[2 * Band + 1], const Above& above,
                           const pivot_test<real_of<T>>& pivots) {
  real_of<T> largest = 0;
  BKMA_UNROLL
  for (const T& entry : entries) largest = greater(largest, magnitude(entry));
  real_of<T> taken = 0;
  real_of<T> in_pivot = magnitude(entries[Band]);
  BKMA_UNROLL
  for (int k = Band - 1; k >= 0; --k) {
    BKMA_UNROLL
    for (int c = 0; c < Band; ++c) {
      const T part = entries[Band - 1 - k] * above(k, c);
      entries[Band - k + c] += part;
      taken += magnitude(part);
      if (c == k) in_pivot += magnitude(part);
    }
  }
  const bool is_lost = pivots.is_lost(magnitude(entries[Band]), in_pivot);
  entries[Band] = 1 / entries[Band];
  BKMA_UNROLL
  for (int c = 1; c <= Band; ++c) entries[Band + c] = 0 - entries[Band + c] * entries[Band];
  return (int{is_lost} | int{pivots.swamps(largest, taken)} |
          int{!std::isfinite(magnitude(entries[Band]))}) == 0;
}

/// A matrix that all lines share, after `factorise` has asked the plan for its factors. Lines may
/// be longer than it, and their further points stay as they are.
template <class T>
struct factorised_band {
  band_layout layout;
  /// The diagonals on each side that the sweeps have room for.
  int band = 1;
  /// The unknowns that `close_ring` finds.
  int border = 0;
  /// The points that it changes, or 0 if the host does not know.
  index changed_by_border = 0;
  /// Laid out by `sweep_tables`.
  const T* sweeps = nullptr;
  const index* findings = nullptr;
  fading fades = {};
  /// Laid out by `recorded_steps`. These are needed if the matrix may need row exchanges.
  bool may_exchange = false;
  const T* steps = nullptr;
  const index* exchanges = nullptr;
};

/// The places in `factorised_band::findings`.
struct finding {
  enum place : std::uint8_t { head, tail, needs_exchanges, singular_row, fade, count };
};

/// For storage on the host, which is factorised now. `singular_row` gets the first row with a zero
/// pivot, or -1.
template <class T>
factorised_band<T> factorise_now(recipe& passes, const band_layout& layout,
                                 span<const with_parts<T, double>> one_array, index length,
                                 index& singular_row);

/// For storage on the device, which is factorised in each run.
template <class T>
factorised_band<T> factorise_in_each_run(recipe& passes, const band_layout& layout,
                                         const band_sides<span<const T>>& stored);

template <class T>
void add_band_solve(recipe& passes, const line_set<T>& lines, const factorised_band<T>& matrix);

/// For lines with their own matrices. `stored` has the first diagonal, of the lines' shape.
/// `singular_rows`, if given, has that shape with 1 on the axis, and gets -1 for a line with none.
template <class T>
void add_band_solve_per_line(recipe& passes, const line_set<T>& lines, const band_layout& layout,
                             const band_sides<view<const T>>& stored,
                             const std::optional<view<index>>& singular_rows);

/// Either of the two, for storage on the device. Returns the singular rows, which are dense and
/// have a single element if the matrix is shared. Unless they are `wanted`, there may be none.
template <class T>
view<const index> add_band_solve_on_device(recipe& passes, const line_set<T>& lines,
                                           const band_layout& layout,
                                           const band_sides<view<const T>>& stored, bool wanted);

/// Makes each run wait, and throw if there is such a row.
void add_singular_row_report(recipe& passes, const view<const index>& rows, int axis);

}  // namespace bkma::detail
