// A banded matrix in SciPy's storage, and the solvers for it.
#pragma once

#include "../common/pivots.hpp"

namespace bkma::detail {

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

  /// `stored` is the first stored diagonal.
  template <class T>
  BKMA_FN T entry(const span<const T>& stored, index row, int offset) const {
    if (!has(row, offset)) return 0;
    return (&stored[transposed ? row : column_of(row, offset)])[diagonal_at(offset)];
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
                                 span<const double> stored, index length, index& singular_row);

/// For storage on the device, which is factorised in each run.
template <class T>
factorised_band<T> factorise_in_each_run(recipe& passes, const band_layout& layout,
                                         span<const T> stored);

template <class T>
void add_band_solve(recipe& passes, const line_set<T>& lines, const factorised_band<T>& matrix);

/// For lines with their own matrices. `stored` is the first diagonal, of the lines' shape.
/// `singular_rows`, if given, has that shape with 1 on the axis, and gets -1 for a line with none.
template <class T>
void add_band_solve_per_line(recipe& passes, const line_set<T>& lines, const band_layout& layout,
                             const view<const T>& stored,
                             const std::optional<view<index>>& singular_rows);

}  // namespace bkma::detail
