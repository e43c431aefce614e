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

  bool hands_over() const { return padded.data() != nullptr; }

  /// The block's place in `padded`, or else in the array.
  view<T> between_steps() const {
    if (!hands_over()) return values;
    return points_of(padded, (padded.shape()[axis] - own_count()) / 2, own_count());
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
  /// Null unless a sweep hands its results to a map in this buffer, which has room for the halos.
  view<T> padded;
};

/// Whether a map gathers all of a block between its halos, and not just the block's two edges.
inline bool is_copied_whole(index points, index reach) {
  return reach > 0 && points <= tuning::split::reaches_in_copied_block * reach;
}

}  // namespace bkma::detail
