// A batch of split lines, as each step sees it when it adds its work to the program.
#pragma once

#include <bkma/split/batch_program.hpp>
#include <bkma/split/line_blocks.hpp>
#include <bkma/split/placed_work.hpp>

namespace bkma::detail {

/// What each step's part of a program is made from.
template <class T>
struct batch_setting {
  index own_count() const { return blocks.own().count; }
  index line_count() const { return checked_size(shape_with(1), 1); }

  dims shape_with(index points) const {
    dims shape = values.shape();
    shape[axis] = points;
    return shape;
  }

  /// `count` points of lines that lie as the batch's do, from `first` on and `step` apart.
  view<T> points_of(const view<T>& lines, index first, index count, index step = 1) const {
    dims strides = lines.strides();
    strides[axis] *= step;
    return {lines.data() + first * lines.strides()[axis], shape_with(count), strides};
  }

  template <class Work>
  placed_work<Work> place(const Work& work) const {
    return {work, whole_lines, first_line.data()};
  }

  batch_program& program;
  const line_blocks& blocks;
  /// The rank's block of the batch's lines, with the axes in the order of memory.
  view<T> values;
  int axis;
  view<const index> first_line;
  /// As the step was bound to them.
  const batch& whole_lines;
  /// The longest that any of the line's ranks has for this step.
  index reach;
  /// There are batches enough for the ranks to sweep in turn, each on another batch.
  bool relays;
};

}  // namespace bkma::detail
