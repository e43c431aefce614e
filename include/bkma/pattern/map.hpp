// map: each point's new value is a function of the line's old values. See docs/patterns.md.
#pragma once

#include <bkma/pattern/map_step.hpp>
#include <bkma/pattern/plan.hpp>

namespace bkma {
inline namespace BKMA_DETAIL_ABI {

template <class T, class Input, class Output, class Op, class Boundary,
          detail::operand_argument... Operands>
void map(const queue& on, const line_set<T, Input, Output>& lines, const Op& op,
         const Boundary& outside, const Operands&... operands) {
  run(on, lines, map_step(op, outside, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
