// sweep: a state is carried along each line. See docs/patterns.md.
#pragma once

#include <bkma/pattern/plan.hpp>
#include <bkma/pattern/sweep_step.hpp>

namespace bkma {
inline namespace BKMA_DETAIL_ABI {

/// Carries a state along each line, from point to point, and gives each point a new value. This is
/// the pattern for scans, recurrences and recursive filters.
///
/// `way` is `bkma::forward` or `bkma::backward`. `operands` are further arrays, such as
/// `per_point(a)`. The operator is a struct with these functions, which are `const` and marked
/// `BKMA_FN`:
///
/// - `State start()` returns the state that enters the line.
/// - `T step(State& state, T x, index i, ...)` updates the state with the value `x` at position
///   `i`, and returns the point's new value. Per-point operands follow `i`.
/// - `State combine(State first, State second)`, optional, returns the state after two pieces of a
///   line, from the state that each leaves from `start()`. It must be associative. With it the
///   pieces of one line run in parallel; without it, one thread walks each line.
/// - `void finish(State, ...)`, optional, writes the line's `line_output` operands.
///
/// See docs/patterns.md#sweep for an example, and docs/sweeps.md for the other optional members.
template <class T, class Input, class Output, class Op, direction Way,
          detail::operand_argument... Operands>
void sweep(const queue& on, const line_set<T, Input, Output>& lines, const Op& op,
           direction_tag<Way> way, const Operands&... operands) {
  run(on, lines, sweep_step(op, way, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
