// reduce: each line is only read, and gives results of its own. See docs/patterns.md.
#pragma once

#include <bkma/pattern/line_sum.hpp>
#include <bkma/pattern/plan.hpp>

namespace bkma {
inline namespace BKMA_DETAIL_ABI {

template <class T, class Input, class Output, class Op, detail::operand_argument... Operands>
void reduce(const queue& on, const line_set<T, Input, Output>& lines, const Op& op,
            const Operands&... operands) {
  run(on, lines, reduce_step(op, operands...));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
