// Lines that each have their own tridiagonal matrix. A solver's item is one segment of a few
// neighbouring lines. It condenses the segment to its first and last rows, learns the unknowns at
// its ends, and substitutes. A whole line gives its own ends, and every array then crosses memory
// once. Longer lines are read twice: see join_segments.hpp.
#pragma once

#include "joint_tree.hpp"
#include "pivoted_elimination.hpp"

namespace bkma::detail {

enum class solve_task : std::uint8_t { whole_lines, condense_segments, finish_segments };

struct item_segment {
  index first_line;
  index segment;
  /// The segment's first point.
  index begin;
  int lines;
  int rows;
};

template <class T>
struct line_systems {
  using row = unit_row<T>;

  BKMA_FN item_segment segment_of(index item) const {
    const index first_line = groups.take_digit(item) * width;
    const index begin = item * chunk;
    return {first_line, item, begin, static_cast<int>(lesser(width, lines - first_line)),
            static_cast<int>(lesser(chunk, length - begin))};
  }

  /// The segment's rows of its line k, from row `first` on.
  template <class V>
  BKMA_FN static span<V> rows_in(const line_table<V>& array, const item_segment& mine, index k,
                                 index first = 0) {
    span<V> line = array[mine.first_line + k];
    return {&line[mine.begin + first], mine.rows - first, line.stride()};
  }

  /// Whether the term that reaches before the segment, or after it, is outside the matrix.
  BKMA_FN bool starts_matrix(const item_segment& mine) const {
    return !periodic && mine.segment == 0;
  }
  BKMA_FN bool ends_matrix(const item_segment& mine) const {
    return !periodic && mine.segment + 1 == segments;
  }

  /// The segments of some lines, from `first_line` on.
  BKMA_FN joint_tree<T, index> joints(index first_line, int count = 1) const {
    return {{{table + first_line, 2 * segments * lines}, lines, 1, segments * lines},
            static_cast<int>(segments),
            count,
            pivots};
  }

  /// Solves a whole line for its last unknown. That is also the one before the line's first, and
  /// the first is the one after it. Unless the line is periodic, both have a factor of zero.
  BKMA_FN run_ends<T> close(index line, const condensed_run<T>& whole) const {
    row last = whole.last;
    if (!periodic) return {0, last.right, last.is_unsafe()};
    // The row has been divided by pivots since it was given, and so has its rounding.
    const T corner = terms[plane_of::upper][line][length - 1];
    const T diagonal =
        corner == 0 ? 1 : terms[plane_of::diag][line][length - 1] * (last.after / corner);
    const T wrapped = last.eliminate_after(whole.first);
    const T taken = wrapped - last.before - last.after;
    // Two large terms may cancel.
    const bool unsafe = pivots.is_unsafe(1, taken) ||
                        pivots.is_lost(1 - taken, std::fabs(diagonal)) ||
                        pivots.swamps(1, last.before) || pivots.swamps(1, wrapped);
    const T value = last.right / (1 - taken);
    return {value, value, unsafe};
  }

  /// For line k of an item. `condense()` gives its segment's first and last rows.
  template <class Condense>
  BKMA_FN run_ends<T> settle(const item_segment& mine, index k, const Condense& condense) const {
    const index line = mine.first_line + k;
    if (task == solve_task::finish_segments) return joints(line).ends_of(mine.segment, 0);
    condensed_run<T> own = condense();
    if (task == solve_task::whole_lines) return close(line, own);
    joints(line).runs.keep(mine.segment, 0, own);
    return {};
  }

  BKMA_FN void report(index line, bool singular) const {
    if (!failed.empty()) failed[line][0] = singular ? 1 : 0;
  }

  /// The values of scratch that `solve_with_exchanges` takes for each row.
  BKMA_FN int spare_terms() const { return periodic ? 4 : 2; }

  /// Solves a line whose right-hand side is intact. Term m of row j has its scratch at
  /// `spare[j * row_pitch + m * term_pitch]`.
  BKMA_FN void solve_with_exchanges(index line, T* spare, index row_pitch, index term_pitch) const {
    const auto at = [=](index j, int m) -> T& { return spare[j * row_pitch + m * term_pitch]; };
    report(line, periodic ? is_singular_in_solve<2>(line, at) : is_singular_in_solve<1>(line, at));
  }

  template <int Band, class Spare>
  BKMA_FN bool is_singular_in_solve(index line, const Spare& spare) const {
    pivoted_elimination<T, Band> matrix(terms[plane_of::lower][line], terms[plane_of::diag][line],
                                        terms[plane_of::upper][line], Band == 2, pivots);
    const auto step_at = [&](index j) {
      elimination_step<T, Band> step = matrix.next(j);
      BKMA_UNROLL
      for (int m = 0; m < 2 * Band; ++m) {
        if (within(j - Band, length)) spare(j - Band, m) = step.after[m];
      }
      return step;
    };
    solve_by_steps<Band>(terms[plane_of::right][line], solution[line], step_at, spare);
    return matrix.singular();
  }

  void for_each_address(auto& visit) const {
    visit(terms[plane_of::right], terms[plane_of::lower], terms[plane_of::diag],
          terms[plane_of::upper], solution);
  }

  line_table<const T> terms[plane_of::all_terms];
  line_table<T> solution;
  line_table<std::int32_t> failed;
  index lines;
  index length;
  bool periodic;
  pivot_test<T> pivots;
  /// The lines and rows of a full item, and how many items there are across and along the lines.
  index width;
  index chunk;
  divisor groups;
  index segments;
  /// A `condensed_run` for each segment of each line, if there are several.
  T* table = nullptr;
  solve_task task = solve_task::whole_lines;
};

}  // namespace bkma::detail
