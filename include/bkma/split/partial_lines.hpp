// `run` and its like, for lines that are split over ranks or have ghost cells.
#pragma once

#include <bkma/pattern/line_sum.hpp>
#include <bkma/split/split_call.hpp>

namespace bkma {
namespace detail {

/// Such lines make their plans themselves, with `plan_steps`.
template <class Lines>
concept partial_lines = requires { typename Lines::are_partial; };

}  // namespace detail

inline namespace BKMA_DETAIL_ABI {

/// `make_plan` for the lines of a split array, or those from `with_ghost_cells`. On a split array,
/// making the plan and running it are both collective. It cannot run on other arrays.
template <detail::partial_lines Lines, any_step... Steps>
plan make_plan(const queue& on, const Lines& lines, const Steps&... steps) {
  detail::refuse_temporaries<(detail::holds_temporary<Steps> || ...), Steps...>();
  return lines.template plan_steps<detail::toolchain>(on, steps...);
}

/// `run` for the lines of a split array, where it is collective, or those from `with_ghost_cells`.
template <detail::partial_lines Lines, any_step... Steps>
void run(const queue& on, const Lines& lines, const Steps&... steps) {
  lines.template plan_steps<detail::toolchain>(on, steps...).run();
}

/// `map` for the lines of a split array, where it is collective, or those from `with_ghost_cells`.
/// Along a split axis, the operator needs a bounded `reach`.
template <detail::partial_lines Lines, class Op, class Boundary,
          detail::operand_argument... Operands>
void map(const queue& on, const Lines& lines, const Op& op, const Boundary& outside,
         const Operands&... operands) {
  run(on, lines, map_step(op, outside, operands...));
}

/// `sweep` for the lines of a split array. Collective.
template <detail::partial_lines Lines, class Op, direction Way,
          detail::operand_argument... Operands>
void sweep(const queue& on, const Lines& lines, const Op& op, direction_tag<Way> way,
           const Operands&... operands) {
  run(on, lines, sweep_step(op, way, operands...));
}

/// `reduce` for the lines of a split array. Collective. All the ranks that share a line get its
/// results.
template <detail::partial_lines Lines, class Op, detail::operand_argument... Operands>
void reduce(const queue& on, const Lines& lines, const Op& op, const Operands&... operands) {
  run(on, lines, reduce_step(op, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
