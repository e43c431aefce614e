// for_each: a team works on each item, in phases, with scratch. See docs/patterns.md.
#pragma once

#include <bkma/pattern/for_each_step.hpp>
#include <bkma/pattern/plan.hpp>

namespace bkma {
inline namespace BKMA_DETAIL_ABI {

template <class T, class Input, class Output, class Op, detail::operand_argument... Operands>
void for_each(const queue& on, const line_set<T, Input, Output>& lines, const Op& op,
              const Operands&... operands) {
  run(on, lines, for_each_step(op, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
