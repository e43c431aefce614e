// The steps that turn a line of B-spline coefficients into the spline's values, on any knots.
#pragma once

#include <bkma/core/line.hpp>
#include <bkma/core/lookup_table.hpp>
#include <bkma/core/team_size.hpp>
#include <bkma/kernel/tuple.hpp>

namespace bkma::detail {

/// Finds the cell, the interval between two knots, that holds a position. Positions have type P.
template <class P>
struct cell_finder {
  /// Buckets are equally wide, so that most hold one knot or none.
  BKMA_DETAIL_INLINE int bucket_of(P x) const { return static_cast<int>((x - low) * per_width); }

  /// For a position from `low` to `high`.
  BKMA_FN int cell_of(P x) const {
    const int bucket = bucket_of(x);
    const int first = first_cells[bucket];
    if (first >= 0) return first + (x >= knots[first + 1] ? 1 : 0);
    int cell = ~first;
    const int next = first_cells[bucket + 1];
    for (int last = next < 0 ? ~next : next; cell < last;) {
      const int middle = last - (last - cell) / 2;
      if (x >= knots[middle]) {
        cell = middle;
      } else {
        last = middle - 1;
      }
    }
    return cell;
  }

  /// The knot at the start of each cell, and before them those that the first cells need. The knot
  /// after the last cell is infinite.
  const P* knots;
  /// The cell in which each bucket starts, or its complement if the bucket has several knots.
  const int* first_cells;
  P low;
  P high;
  P per_width;
};

/// A coefficient that a line has no room for is a sum of such terms.
template <class T>
struct coefficient_term {
  /// A place on the line, or the complement of the number of a derivative that is given at an end.
  int source;
  T weight;
};

/// The tables that each point looks up lie in one array of these, which a GPU copies at once.
struct alignas(16) spline_word {
  unsigned char bytes[16];
};

/// What all the lines' splines share.
template <class T, class P>
struct spline_tables {
  /// The same, with its pointers into `lookups`, or into a copy of that.
  BKMA_FN spline_tables reading(const lookup_table<spline_word>& copy) const {
    spline_tables own = *this;
    own.cells.knots = reinterpret_cast<const P*>(copy.data) + knots_at;
    own.cells.first_cells = reinterpret_cast<const int*>(copy.data) + first_cells_at;
    own.scales = reinterpret_cast<const T*>(copy.data) + scales_at;
    return own;
  }

  /// Moves a position outside the grid to where it is evaluated, and gives its cell. Gives -1, and
  /// sets `value`, if there is no polynomial to evaluate.
  BKMA_FN int locate(P& x, T& value) const {
    P held = x;
    if (!(x >= cells.low && x <= cells.high)) {
      if (period > 0) x -= period * std::floor((x - cells.low) / period);
      if (std::isnan(x)) {
        value = static_cast<T>(x);
        return -1;
      }
      if (fills) {
        value = fill;
        return -1;
      }
      held = clamped(x, cells.low, cells.high);
      if (!extrapolates) x = held;
    }
    return cells.cell_of(held);
  }

  /// Calls use(source, weight) for the terms of the coefficient whose place on the line would be k.
  template <class Use>
  BKMA_FN void for_each_term(int k, const Use& use) const {
    if (within(k, stored)) return use(k, T{1});
    const int row = before + (k < 0 ? k : k - stored);
    BKMA_DETAIL_NO_UNROLL
    for (int m = first_terms[row]; m < first_terms[row + 1]; ++m)
      use(terms[m].source, terms[m].weight);
  }

  /// Level `level` of de Boor's algorithm blends neighbouring coefficients, of which the second
  /// starts at knot `knot`, by this share. The first levels take differences, for a derivative.
  BKMA_FN T share(int level, index knot, P x, bool differences) const {
    const T scale = (scales + index{level - 1} * pitch)[knot];
    return differences ? scale : static_cast<T>(x - cells.knots[knot]) * scale;
  }

  cell_finder<P> cells;
  const T* scales;
  int pitch;
  int derivative;
  /// A line holds this many coefficients, and `before` more come before them.
  int stored;
  int before;
  const int* first_terms;
  const coefficient_term<T>* terms;
  /// Outside the grid the value is `fill`, or that of the end cell's polynomial. With neither, a
  /// position wraps by the period if that is not 0, and else moves to the nearer end.
  bool fills;
  bool extrapolates;
  T fill;
  P period;
  lookup_table<spline_word> lookups;
  /// Where those pointers lie in it, counted in their own elements.
  int knots_at;
  int first_cells_at;
  int scales_at;
};

/// De Boor's algorithm on the coefficients of a cell.
template <int Degree, class T, class P>
BKMA_FN T blended(const spline_tables<T, P>& tables, T (&blend)[Degree + 1], index cell, P x,
                  int derivative) {
  BKMA_UNROLL
  for (int level = 1; level <= Degree; ++level) {
    const bool differences = level <= derivative;
    BKMA_UNROLL
    for (int j = Degree; j >= level; --j) {
      const T share = tables.share(level, cell - Degree + j, x, differences);
      blend[j] = share * (blend[j] - blend[j - 1]) + (differences ? T{0} : blend[j - 1]);
    }
  }
  return blend[Degree];
}

/// The value at x of one line's spline, whose ends have the derivatives that are `given`.
template <int Degree, class T, class P>
BKMA_FN T spline_value(const spline_tables<T, P>& tables, const span<const T>& line,
                       const span<const T>& given, P x) {
  T outside = 0;
  const int cell = tables.locate(x, outside);
  if (cell < 0) return outside;
  T blend[Degree + 1];
  const int first = cell - tables.before;
  if (first >= 0 && first + Degree < tables.stored) {
    BKMA_UNROLL
    for (int j = 0; j <= Degree; ++j) blend[j] = line[first + j];
  } else {
    BKMA_UNROLL
    for (int j = 0; j <= Degree; ++j) {
      T sum = 0;
      tables.for_each_term(first + j, [&](int source, T weight) {
        sum += weight * (source < 0 ? given[~source] : line[source]);
      });
      blend[j] = sum;
    }
  }
  // With no choices between its levels, the usual case has all its loads in flight together.
  if (tables.derivative == 0) return blended<Degree>(tables, blend, cell, x, 0);
  return blended<Degree>(tables, blend, cell, x, tables.derivative);
}

/// A map whose operands are the derivatives at each line's ends, and a position for each point.
template <class T, class P, int Degree>
struct spline_at_array {
  struct on_line {
    BKMA_FN T operator()(const line<T>& old, index /*i*/, P x) const {
      return spline_value<Degree>(tables, old.values(), given, x);
    }

    spline_tables<T, P> tables;
    span<const T> given;
  };

  BKMA_FN on_line prepare(line_info /*line*/, span<const T> given) const {
    return {tables.reading(table), given};
  }

  spline_tables<T, P> tables;
  lookup_table<spline_word> table = tables.lookups;
};

/// The same for positions that a function finds from each grid point and from per-line operands.
template <class T, int Degree, class Feet>
struct spline_at_function {
  template <class... Values>
  struct on_line {
    BKMA_FN T operator()(const line<T>& old, index i) const {
      const auto x = values.unpack([&](const auto&... each) { return feet(grid[i], i, each...); });
      return spline_value<Degree>(tables, old.values(), given, static_cast<T>(x));
    }

    spline_tables<T, T> tables;
    const T* grid;
    Feet feet;
    span<const T> given;
    tuple<Values...> values;
  };

  template <class... Values>
  BKMA_FN on_line<Values...> prepare(line_info /*line*/, span<const T> given,
                                     Values... values) const {
    return {tables.reading(table), grid, feet, given, tuple_of(values...)};
  }

  spline_tables<T, T> tables;
  const T* grid;
  Feet feet;
  lookup_table<spline_word> table = tables.lookups;
};

/// Takes from the values near the ends what the derivatives that are given there contribute.
template <class T>
struct subtract_end_derivatives {
  BKMA_FN void operator()(auto& team, span<T> values, span<const T> given) const {
    team.loop(touches.points, [&](index k) {
      for (index q = 0; q < given.size(); ++q)
        values[places[k]] -= weights[k * given.size() + q] * given[q];
    });
  }

  const int* places;
  const T* weights;
  point_count touches;
};

}  // namespace bkma::detail
