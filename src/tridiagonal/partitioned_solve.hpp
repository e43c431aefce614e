// A tridiagonal solve for teams with many more members than an item has lines, as an operator for
// `for_each`:
//   1. each member condenses one piece of a line;
//   2. cyclic reduction solves for the pieces' joints;
//   3. each piece's unknowns follow from its own joint and the one before.
#pragma once

#include "line_systems.hpp"

namespace bkma::detail {

/// The rows whose terms a member loads together, at least.
inline constexpr int rows_in_flight = 4;

/// Where an item's rows lie in each plane of its scratch. Neighbouring members take neighbouring
/// lines and then pieces, and find them in different banks.
struct piece_layout {
  /// For contiguous lines, which a copy brings into scratch.
  static piece_layout line_by_line(const line_cut& cut, index element_bytes) {
    const index banks = tuning::gpu::row_bytes / element_bytes;
    const index pieces_at_once = banks / gpu::power_of_two_below(2 * cut.width - 1);
    const index rows = rows_of(cut) | (pieces_at_once > 1 ? 1 : 0);
    index pitch = round_up(cut.chunk, rows);
    if (cut.width > 1)
      pitch += pieces_at_once > 1 ? (rows * pieces_at_once - pitch) & (banks - 1) : 1 - pitch % 2;
    return {rows, rows, round_up(cut.width * pitch, banks), 1, rows, pitch};
  }

  /// For interleaved lines, whose members read and write the arrays in the order of memory by
  /// themselves. A pass that only condenses keeps two rows of each piece.
  static piece_layout side_by_side(const line_cut& cut, bool only_condenses) {
    const index rows = cut.lanes > 1 ? round_up(rows_of(cut), rows_in_flight) : rows_of(cut);
    const index kept = only_condenses ? 2 : rows;
    const index row_pitch = divide_up(cut.chunk, rows) * cut.width;
    return {rows, kept, kept * row_pitch, row_pitch, cut.width, 1};
  }

  static index rows_of(const line_cut& cut) {
    return greater<index>(divide_up(cut.chunk, cut.lanes), 2);
  }

  index piece_rows;
  index kept_rows;
  index plane;
  index row_pitch;
  index piece_pitch;
  index line_pitch;
};

/// An eliminated row takes the place of its own terms. A piece's condensed rows then take those of
/// its first row, and of what would be its last if it were a full piece.
template <class T>
struct partitioned_solve {
  using row = unit_row<T>;
  static constexpr team_kind suits = team_kind::wide;
  static constexpr int registers = 128;

  struct piece {
    /// In the segment.
    int first_row;
    int rows;
    /// In the planes.
    int start;
    int pitch;
  };

  BKMA_FN void operator()(auto& team, index item, span<T> values) const {
    item_segment mine = systems.segment_of(item);
    const auto rows = static_cast<int>(layout.piece_rows);
    const auto pitch = static_cast<int>(layout.row_pitch);
    run_planes<T, int> held{{&values[0], static_cast<int>(layout.plane)},
                            static_cast<int>(layout.piece_pitch),
                            static_cast<int>(layout.line_pitch),
                            static_cast<int>(layout.kept_rows - 1) * pitch};
    const auto piece_at = [&](index number, index k) {
      const int first = static_cast<int>(number) * rows;
      return piece{first, lesser(rows, mine.rows - first), held.start(number, k), pitch};
    };
    joint_tree<T, int> tree{held, (mine.rows - 1) / rows + 1, mine.lines, systems.pivots};

    if (staged) load(team, mine, held);
    team.loop(tree.count, mine.lines, [&](index number, index k) {
      held.keep(number, k, condense(mine, k, held, piece_at(number, k)));
    });
    tree.reduce(team);
    team.loop(mine.lines, [&](index k) {
      tree.set_ends(k, systems.settle(mine, k, [&] { return tree.whole(k); }));
    });
    if (systems.task == solve_task::condense_segments) return;
    tree.substitute(team);
    team.loop(tree.count, mine.lines, [&](index number, index k) {
      run_ends<T> ends = tree.ends_of(number, k);
      if (!ends.unsafe) finish(mine, k, held, piece_at(number, k), ends);
    });
    if (staged) store(team, mine, tree);
    if (systems.task != solve_task::whole_lines) return;
    team.loop(mine.lines, [&](index k) {
      if (!tree.is_unsafe(k)) return systems.report(mine.first_line + k, false);
      systems.solve_with_exchanges(mine.first_line + k, &held.at(0, held.start(0, k)),
                                   staged ? 1 : systems.width, layout.plane);
    });
  }

  /// One copy takes all the terms, so that their loads are in flight together.
  BKMA_FN void load(auto& team, const item_segment& mine, const run_planes<T, int>& held) const {
    constexpr int terms = plane_of::all_terms;
    const auto term_of = [](index r) { return static_cast<int>(r) & (terms - 1); };
    team.copy(
        terms * mine.lines, mine.rows,
        [&](index r) {
          return span<T>(&held.at(term_of(r), held.start(0, r / terms)), mine.rows, 1);
        },
        [&](index r) { return systems.rows_in(systems.terms[term_of(r)], mine, r / terms); });
  }

  /// An unsafe line keeps its right-hand side, which may lie where its solution goes.
  BKMA_FN void store(auto& team, const item_segment& mine, const joint_tree<T, int>& tree) const {
    team.copy(
        mine.lines, mine.rows, [&](index k) { return systems.rows_in(systems.solution, mine, k); },
        [&](index k) {
          if (tree.is_unsafe(k)) return systems.rows_in(systems.terms[plane_of::right], mine, k);
          return span<const T>(&tree.runs.at(plane_of::right, tree.runs.start(0, k)), mine.rows, 1);
        });
  }

  BKMA_FN condensed_run<T> condense(const item_segment& mine, index k,
                                    const row_planes<T, int>& held, const piece& own) const {
    if (staged) {
      return eliminate<rows_in_flight>(
          mine, held, {own.first_row, own.rows, own.start, 1},
          [&](int term) { return span<T>(&held.at(term, own.start), own.rows, 1); });
    }
    return eliminate<(sizeof(T) < 8 ? 2 : 1) * rows_in_flight>(mine, held, own, [&](int term) {
      return systems.rows_in(systems.terms[term], mine, k, own.first_row);
    });
  }

  /// `given(term)` is the span of one of the piece's terms. Up to `Batch` rows are loaded together.
  template <int Batch, class Given>
  BKMA_FN condensed_run<T> eliminate(const item_segment& mine, const row_planes<T, int>& held,
                                     const piece& own, const Given& given) const {
    const auto lower = given(plane_of::lower);
    const auto diag = given(plane_of::diag);
    const auto upper = given(plane_of::upper);
    const auto right = given(plane_of::right);
    const bool keeps_rows = systems.task != solve_task::condense_segments;
    const int end_of_matrix = systems.ends_matrix(mine) ? mine.rows - own.first_row : -1;
    condensed_run<T> run;
    int i = 0;
    const auto take = [&]<int... J>(std::integer_sequence<int, J...>) {
      constexpr int count = sizeof...(J);
      BKMA_DETAIL_NO_UNROLL
      for (; i + count <= own.rows; i += count) {
        const index at = i;
        row rows[] = {{lower[at + J], upper[at + J], right[at + J]}...};
        const T diagonals[] = {diag[at + J]...};
        if (own.first_row + i == 0 && systems.starts_matrix(mine)) rows[0].before = 0;
        if (i + count == end_of_matrix) rows[count - 1].after = 0;
        BKMA_UNROLL
        for (int j = 0; j < count; ++j) {
          if (j > 0 || i > 0) run.first.reach_past(run.last);
          const T taken = rows[j].eliminate_before(run.last);
          run.last = rows[j].over_pivot(systems.pivots, diagonals[j], taken);
          if (keeps_rows) held.set(own.start + (i + j) * own.pitch, run.last);
        }
      }
    };
    if constexpr (Batch > rows_in_flight) take(std::make_integer_sequence<int, Batch>{});
    take(std::make_integer_sequence<int, rows_in_flight>{});
    take(std::make_integer_sequence<int, 1>{});
    return run;
  }

  BKMA_FN void finish(const item_segment& mine, index k, const row_planes<T, int>& held,
                      const piece& own, const run_ends<T>& ends) const {
    if (!staged)
      return substitute(held, own, ends, systems.rows_in(systems.solution, mine, k, own.first_row),
                        true);
    // A full piece's joint is already in its place, where the next piece is reading it.
    substitute(held, {own.first_row, own.rows, own.start, 1}, ends,
               {&held.at(plane_of::right, own.start), own.rows, 1}, own.rows < layout.piece_rows);
  }

  BKMA_FN static void substitute(const row_planes<T, int>& held, const piece& own,
                                 const run_ends<T>& ends, const span<T>& solution,
                                 bool writes_joint) {
    const T first = held.get(own.start).solved(ends.before, ends.last);
    T x = ends.last;
    if (writes_joint) solution[own.rows - 1] = x;
    for (int i = own.rows - 2; i > 0; --i)
      solution[i] = x = held.get(own.start + i * own.pitch).solved(ends.before, x);
    if (own.rows > 1) solution[0] = first;
  }

  void for_each_address(auto& visit) const { visit(systems); }

  line_systems<T> systems;
  piece_layout layout;
  /// The layout is `line_by_line`.
  bool staged;
  team_size members;
};

}  // namespace bkma::detail
