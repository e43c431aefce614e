// Where the values of a distributed array lie, in each of its two layouts. Nothing here calls MPI.
//
// Call the two axes that can be split a and b, with a < b. Both are padded to a multiple of the
// ranks, and a lies just before b in memory. A rank's memory is then (outer, rows, width), where
// `width` is a block of b with the axes after it. Split along a, the rows are (block of a, rank);
// split along b, they are (rank, block of a). A value therefore keeps its outer index and its place
// in the width when it moves, so any range of those two can be exchanged by itself, in place.
#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/core/view.hpp>

namespace bkma::mpi {

/// The part of an axis that a rank holds.
struct block {
  /// The position of its first point in the whole axis.
  index first = 0;
  /// The number of its points.
  index count = 0;
};

/// The block of an axis that `rank` holds in a `distributed_array`. Each block has `extent / ranks`
/// points, rounded up, so the last ones may be short or empty.
constexpr block block_of(index extent, int rank, int ranks) {
  const index full = detail::divide_up(extent, ranks);
  const index first = detail::lesser(rank * full, extent);
  return {first, detail::lesser(full, extent - first)};
}

/// The block of an axis that `rank` holds in a `split_array`. The sizes of the blocks differ by 1
/// at most, and the larger ones come first.
constexpr block even_block(index extent, int rank, int ranks) {
  const index rest = extent % ranks;
  return {extent / ranks * rank + detail::lesser<index>(rank, rest),
          extent / ranks + (rank < rest ? 1 : 0)};
}

}  // namespace bkma::mpi

namespace bkma::detail {

class block_layout {
 public:
  /// A range of the outer index, and one of the width.
  struct portion {
    mpi::block outer;
    mpi::block width;
  };

  block_layout(const dims& shape, int one_axis, int other_axis, int ranks, index element_bytes)
      : shape_(shape),
        a_(lesser(one_axis, other_axis)),
        b_(greater(one_axis, other_axis)),
        ranks_(ranks) {
    if (a_ < 0 || a_ == b_ || b_ >= shape.rank()) {
      refuse("axes ", one_axis, " and ", other_axis, " are not two axes of an array of shape ",
             to_string(shape), "; number them from 0");
    }
    checked_size(shape, element_bytes);
    block_rows_ = divide_up(shape[a_], ranks);
    width_ = divide_up(shape[b_], ranks);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (axis != a_ && axis != b_) (axis < b_ ? outer_ : width_) *= shape[axis];
    }
  }

  const dims& shape() const { return shape_; }
  int ranks() const { return ranks_; }
  bool can_split(int axis) const { return axis == a_ || axis == b_; }
  int other_than(int split) const { return split == a_ ? b_ : a_; }
  dims memory_shape() const { return {outer_, rows(), width_}; }

  template <class T>
  view<T> local(const view<T>& memory, int split, int rank) const {
    dims extents = shape_;
    extents[split] = mpi::block_of(shape_[split], rank, ranks_).count;
    dims strides = shape_;
    index stride = 1;
    for (int axis = shape_.rank() - 1; axis >= 0; --axis) {
      if (axis == a_) continue;
      strides[axis] = stride;
      stride = axis == b_ ? rows() * width_ : stride * shape_[axis];
    }
    strides[a_] = row_stride(split);
    return {memory.data(), extents, strides, memory.memory()};
  }

  /// The first of the largest portions that have at most `elements`, or else one column of the
  /// rows.
  portion first_portion(index elements) const {
    const auto columns = greater<index>(1, elements / greater<index>(1, rows()));
    if (columns >= width_)
      return {{0, lesser(outer_, columns / greater<index>(1, width_))}, {0, width_}};
    // Whole cache lines, if there is room for them.
    return {{0, lesser<index>(outer_, 1)}, {0, columns < 64 ? columns : columns / 32 * 32}};
  }

  template <class Visit>
  void for_each_portion(const portion& first, const Visit& visit) const {
    if (rows() == 0) return;
    for (index outer = 0; outer < outer_ && width_ > 0; outer += first.outer.count) {
      for (index column = 0; column < width_; column += first.width.count) {
        visit(portion{{outer, lesser(first.outer.count, outer_ - outer)},
                      {column, lesser(first.width.count, width_ - column)}});
      }
    }
  }

  /// The first axis is the rank that the values go to, or come from.
  dims shape_of(const portion& part) const {
    return {ranks_, part.outer.count, block_rows_, part.width.count};
  }

  template <class T>
  view<T> in_memory(const view<T>& memory, int split, const portion& part) const {
    const index slab = rows() * width_;
    return {memory.data() + part.outer.first * slab + part.width.first,
            shape_of(part),
            {split == a_ ? width_ : block_rows_ * width_, slab, row_stride(split), 1},
            memory.memory()};
  }

 private:
  index rows() const { return ranks_ * block_rows_; }
  index row_stride(int split) const { return split == a_ ? ranks_ * width_ : width_; }

  dims shape_;
  int a_;
  int b_;
  int ranks_;
  index outer_ = 1;
  index block_rows_ = 0;
  index width_ = 0;
};

}  // namespace bkma::detail
