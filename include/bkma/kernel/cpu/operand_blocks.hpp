// Finds a task's lines in a per-point operand, as blocks that can be copied together.
#pragma once

#include <bkma/kernel/cpu/task.hpp>

namespace bkma::detail::cpu {

template <class Operand>
struct operand_blocks {
  using stored = std::remove_pointer_t<decltype(Operand::data)>;

  /// Calls use(some lines, the first one's number, how many, what to add to a point of the task).
  template <class Use>
  void for_each_block(index lines, const Use& use) const {
    if (is_block()) return use(block_of<stored>(own), 0, lines, 0);
    for (index l = 0; l < lines; ++l)
      use({start_of(own.line_of(l)), 0, operand.stride}, l, 1, own.offset_of(l));
  }

  stored* start_of(index line) const {
    return operand.data + operand.lines(me.lines.first_line + line);
  }

  /// The operand's axes need not merge where the array's do, so its lines may lie in any way.
  bool is_block() const {
    const locator& lines = operand.lines;
    // Of stacked segments, only some have points on both sides.
    if (margin_of<Operand>.before + margin_of<Operand>.after > 0 && own.stacked_lines > 0)
      return false;
    if (lines.inner_rank == 0) return true;
    const index extent = lines.inner_extents[0].value();
    const index first = (me.lines.first_line + own.first_line) % extent;
    return first + (own.stacked_lines > 0 ? own.stacked_lines : own.lines) <= extent ||
           (own.stacked_lines == 0 && lines.inner_rank == 1 && first == 0 &&
            own.lines % extent == 0);
  }

  template <class Element>
  block<Element> block_of(const task& given) const {
    const locator& lines = operand.lines;
    block<Element> values{start_of(given.first_line),
                          lines.inner_rank == 0 ? lines.outer_stride : lines.inner_strides[0],
                          operand.stride};
    if (given.stacked_lines > 0) return stacked(values, given.stacked_lines, given.stacked_points);
    if (lines.inner_rank > 0 && given.lines > lines.inner_extents[0].value())
      values.bundles = {lines.inner_extents[0].value(), lines.outer_stride};
    return values;
  }

  const Operand& operand;
  const task& own;
  const worker& me;
};

}  // namespace bkma::detail::cpu
