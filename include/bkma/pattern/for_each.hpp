// for_each: a team works on each item, in phases, with scratch. See docs/patterns.md.
#pragma once

#include <bkma/pattern/for_each_step.hpp>
#include <bkma/pattern/plan.hpp>

namespace bkma {
inline namespace BKMA_DETAIL_ABI {

/// Gives each line to a team of threads, for any algorithm that is not a map or a sweep. It calls
/// `op(team, points, operands...)`, where `points` is a `span` to change in place. With
/// `items(count)` for `lines`, `op` gets an item's number instead. `scratch<T>(count)` gives each
/// team temporary memory.
///
/// Take the team as `auto& team`. Every thread of it runs the operator, so write to memory only
/// inside one of these phases. Each sees all that the earlier ones wrote.
///
/// - `team.loop(n, body)` calls `body(i)` for each i below n, in parallel.
/// - `team.loop(rows, columns, body)` calls `body(row, column)` in the same way.
/// - `team.once(body)` calls `body()` on one thread.
/// - `team.sum(n, term)` returns the sum of `term(i)` to every thread.
/// - `team.reduce(n, neutral, term, combine)` does so for any associative and commutative
///   `combine`.
/// - `team.scan(n, neutral, term, combine, store)` calls `store(i, value)` with the terms up to i
///   combined, and returns the total.
/// - `team.copy(rows, n, to, from)` copies n values from the span `from(row)` to `to(row)`, for
///   each row.
/// - `team.strips(rows, n, strip_of<T, Held>{}, body)` calls `body(row, strip)` for parts of rows
///   that fit in registers.
///
/// `team.line()` returns the `line_info`. See docs/patterns.md#for_each for an example, and
/// docs/teams.md for more.
template <class T, class Input, class Output, class Op, detail::operand_argument... Operands>
void for_each(const queue& on, const line_set<T, Input, Output>& lines, const Op& op,
              const Operands&... operands) {
  run(on, lines, for_each_step(op, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
