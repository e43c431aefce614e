// sweep: a state is carried along each line. See docs/patterns.md.
#pragma once

#include <bkma/pattern/plan.hpp>
#include <bkma/pattern/sweep_step.hpp>

namespace bkma {
inline namespace BKMA_DETAIL_ABI {

template <class T, class Input, class Output, class Op, direction Way,
          detail::operand_argument... Operands>
void sweep(const queue& on, const line_set<T, Input, Output>& lines, const Op& op,
           direction_tag<Way> way, const Operands&... operands) {
  run(on, lines, sweep_step(op, way, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
