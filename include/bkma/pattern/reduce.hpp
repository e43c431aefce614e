// reduce: each line is only read, and gives results of its own. See docs/patterns.md.
#pragma once

#include <bkma/pattern/line_sum.hpp>
#include <bkma/pattern/plan.hpp>

namespace bkma {
inline namespace BKMA_DETAIL_ABI {

/// Computes results from each line, such as its norm, and leaves the line unchanged, so the array
/// may be const.
///
/// The results go to `line_output` or `line_sum` operands. The operator is a struct with these
/// functions, which are `const` and marked `BKMA_FN`:
///
/// - `State start()` returns the state before the first point.
/// - `void step(State& state, T x, index i, ...)` adds the value `x` at position `i` to the state.
/// - `State combine(State first, State second)`, optional, is as for `sweep`.
/// - `void finish(State, ...)` gets a reference for each result, and assigns to it.
///
/// See docs/patterns.md#reduce for an example.
template <class T, class Input, class Output, class Op, detail::operand_argument... Operands>
void reduce(const queue& on, const line_set<T, Input, Output>& lines, const Op& op,
            const Operands&... operands) {
  run(on, lines, reduce_step(op, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
