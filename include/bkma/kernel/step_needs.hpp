// What the planner must know of a step, as plain numbers.
#pragma once

#include <bkma/kernel/program.hpp>
#include <bkma/kernel/tuning.hpp>

namespace bkma::detail {

/// A per-point operand of a sweep. It has no bytes if it cannot be staged.
struct operand_needs {
  constexpr void lies_at(index bytes, const locator& its_lines, index its_stride) {
    element_bytes = bytes;
    lines = its_lines;
    stride = its_stride;
  }

  index element_bytes = 0;
  locator lines;
  index stride = 0;
  /// False if the steps run on a part of the lines that `lines` numbers.
  bool has_all_lines = true;
  staging_margin margin = {};
};

struct step_needs {
  pattern kind = pattern::map;
  /// The operator, once prepared for a line, with its operands' addresses.
  index line_bytes = 0;
  bool point_operands = false;

  index reach = unbounded;
  /// A map reads a window at the same offset from each point of a line.
  bool fixed_window = false;
  /// The schedule sums or combines a map's windows itself, for a block of points at a time.
  bool folds_windows = false;
  /// Of the summaries with which a map combines its windows, or 0.
  index window_summary_bytes = 0;
  /// All the map's windows are known to start `offset` points from their own.
  bool has_known_offset = false;
  index offset = 0;
  boundary_mode outside = nearest;
  /// Boundary values that a map needs in memory on each side of a whole line.
  index margin = 0;

  index state_bytes = 0;
  /// Zero for a sweep that cannot combine pieces.
  index summary_bytes = 0;
  /// The sweep needs its line's summary before it can start.
  bool closed = false;
  /// The sweep is a reduce, and leaves its lines as they are.
  bool reduces = false;
  /// Of tables that every line reads.
  index table_bytes = 0;
  /// For each point, of a `point_table`.
  index table_point_bytes = 0;
  /// Of a map's `lookup_table`.
  index lookup_bytes = 0;

  index scratch_bytes = 0;
  index longest_scratch = 0;
  /// A for_each's `team_size`.
  index team_threads = 0;
  /// Its `point_count`, or 0.
  index touched_points = 0;
  bool backward = false;
  fading fades = {};
  operand_needs operands[most_staged_operands] = {};

  /// What a map's operator declares. Its margin follows from these.
  bool has_reach = false;
  bool has_width = false;
  index width = 0;
  /// On a CPU, a map can keep strided lines side by side, although it gives no weights.
  bool crosses_lines = false;
  /// For each point, of the operands that a map on a CPU transposes as it does strided lines.
  index transposed_operand_bytes = 0;
  /// Of a sweep's prepared operator, if a CPU puts those of neighbouring lines side by side.
  index staged_operator_bytes = 0;
};

template <class Work>
constexpr index staged_operator_bytes() {
  using line_op = std::remove_cvref_t<typename Work::op_type>;
  constexpr bool stages = decltype(Work::program)::has_prepare &&
                          __is_trivially_copyable(line_op) &&
                          sizeof(line_op) <= tuning::cpu::largest_staged_operator;
  return stages ? sizeof(line_op) : 0;
}

template <class Operand>
constexpr index transposed_bytes() {
  if constexpr (can_be_staged<Operand>) {
    return std::is_same_v<Operand, array_operand<std::remove_pointer_t<decltype(Operand::data)>,
                                                 role::point_value>>
               ? sizeof(*Operand::data)
               : 0;
  } else {
    return 0;
  }
}

template <class Indices, class... Operands>
constexpr index transposed_bytes_of(const indexed_tuple<Indices, Operands...>* /*type*/) {
  return (transposed_bytes<Operands>() + ... + 0);
}

template <std::size_t... K, class... Operands>
constexpr void note_margins(step_needs& needs,
                            const indexed_tuple<std::index_sequence<K...>, Operands...>* /*type*/) {
  const staging_margin margins[sizeof...(K) + most_staged_operands] = {margin_of<Operands>...};
  for (int k = 0; k < most_staged_operands; ++k) needs.operands[k].margin = margins[k];
}

/// All that follows from a work's type and its operator. The run time adds what follows from the
/// boundary and the operands.
template <class Work, class Op>
constexpr step_needs needs_of([[maybe_unused]] const Op& op) {
  step_needs needs;
  needs.kind = Work::kind;
  if constexpr (Work::kind == pattern::map) {
    needs.line_bytes = sizeof(typename Work::line_type);
    needs.point_operands = !decltype(Work::line_type::point_operands)::empty();
    needs.fixed_window = Work::windowed && Work::fixed_offset;
    needs.folds_windows = Work::weighted || Work::combined;
    if constexpr (Work::combined) {
      needs.window_summary_bytes = sizeof(std::declval<typename Work::line_type>().op.start());
      if constexpr (Work::has_width && !decltype(Work::program)::has_prepare) {
        needs.has_known_offset = true;
        needs.offset = op.offset;
      }
    }
    needs.crosses_lines = Work::crosses_lines;
    needs.transposed_operand_bytes = transposed_bytes_of(
        static_cast<decltype(decltype(Work::program)::point_operands)*>(nullptr));
    needs.has_reach = Work::has_reach;
    needs.has_width = Work::has_width;
    if constexpr (Work::has_reach) needs.reach = op.reach;
    if constexpr (Work::has_width) needs.width = op.width;
    if constexpr (Work::has_lookups)
      needs.lookup_bytes = op.table.size * index{sizeof(*op.table.data)};
  } else if constexpr (Work::kind == pattern::sweep) {
    needs.line_bytes = sizeof(typename Work::line_type);
    needs.point_operands = !Work::operands_type::empty();
    note_margins(needs, static_cast<decltype(decltype(Work::program)::point_operands)*>(nullptr));
    needs.state_bytes = sizeof(typename Work::state);
    needs.summary_bytes = Work::combines ? index{sizeof(typename Work::summary)} : 0;
    needs.staged_operator_bytes = staged_operator_bytes<Work>();
    needs.closed = Work::closed;
    needs.reduces = Work::reduces;
    needs.backward = Work::is_backward;
    if constexpr (names_table_bytes<Op>) needs.table_bytes = op.table_bytes;
    if constexpr (Work::has_table) needs.table_point_bytes = sizeof(*op.table.data);
    if constexpr (Work::fades) needs.fades = op.fades;
  } else {
    if constexpr (sizes_team<Op>) needs.team_threads = op.members.threads;
    if constexpr (counts_touched_points<Op>) needs.touched_points = op.touches.points;
  }
  return needs;
}

}  // namespace bkma::detail
