// map: each point's new value is a function of the line's old values. See docs/patterns.md.
#pragma once

#include <bkma/pattern/map_step.hpp>
#include <bkma/pattern/plan.hpp>

namespace bkma {
inline namespace BKMA_DETAIL_ABI {

/// Sets each point of each line to `op(old, i)`, where `i` is the point's position and `old` holds
/// the line's values from before the call. This is the pattern for stencils.
///
/// `outside` is the boundary, such as `bkma::periodic`, which gives `old` beyond the line's ends.
/// `operands` are further arrays, such as `per_point(a)`. The operator is a struct with these
/// members, whose functions are `const` and marked `BKMA_FN`:
///
/// - `T operator()(auto old, index i, ...)` returns the new value. Per-point operands follow `i`.
/// - `reach`, optional, promises that it reads only within that many points of `i`. Lines of any
///   length are then fast.
/// - `width` and `offset`, optional, say that it reads a window. `old[k]` is then the point
///   `i + offset + k`, for k below `width`.
/// - `prepare(line_info, ...)`, optional, takes the per-line operands, and returns the operator for
///   that line.
///
/// See docs/patterns.md#map for an example, and docs/maps.md for the other optional members.
template <class T, class Input, class Output, class Op, class Boundary,
          detail::operand_argument... Operands>
void map(const queue& on, const line_set<T, Input, Output>& lines, const Op& op,
         const Boundary& outside, const Operands&... operands) {
  run(on, lines, map_step(op, outside, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
