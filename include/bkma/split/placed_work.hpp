// A step that was bound to whole lines, for the operators that run it on a block of some of them.
#pragma once

#include <bkma/kernel/program.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail {

template <class Work>
struct placed_work {
  /// A `position` is a line's place in the batch.
  BKMA_DETAIL_INLINE index number_of(index position) const { return *first_line + position; }

  BKMA_DETAIL_INLINE typename Work::line_type prepare(index position) const {
    return work.program.prepare(lines, number_of(position), line_memory{});
  }

  void for_each_address(auto& visit) const { visit(first_line); }

  Work work;
  /// All of the rank's lines, with their whole length.
  batch lines;
  const index* first_line;
};

}  // namespace bkma::detail
BKMA_DETAIL_END_OPERATOR_CALLS
