// The lines of one call as plain numbers, which is how every kernel sees them. The array is folded
// to (slabs, length, columns): there are slabs x columns lines, and the columns of a slab
// interleave in memory.
#pragma once

#include <bkma/core/arithmetic.hpp>

namespace bkma::detail {

struct geometry {
  index slabs = 0;
  index length = 0;
  index columns = 0;

  BKMA_DETAIL_INLINE index lines() const { return slabs * columns; }
};

/// Turns the number of a line or slab into an element offset. Dense axes cost one multiplication.
struct locator {
  BKMA_DETAIL_INLINE index operator()(index number) const {
    index offset = 0;
    BKMA_DETAIL_NO_UNROLL
    for (int k = 0; k < inner_rank; ++k)
      offset += inner_extents[k].take_digit(number) * inner_strides[k];
    return offset + number * outer_stride;
  }

  index outer_stride = 0;
  int inner_rank = 0;
  divisor inner_extents[max_rank - 2] = {};
  index inner_strides[max_rank - 2] = {};
};

struct folded_strides {
  locator slab;
  index point = 0;
  index column = 0;
};

struct folded_array {
  template <class T>
  BKMA_DETAIL_INLINE T* line(index slab, index column) const {
    return static_cast<T*>(data) + strides.slab(slab) + column * strides.column;
  }

  void* data = nullptr;
  folded_strides strides;
};

/// What it takes to recover a line's coordinates from its number.
struct line_numbering {
  int rank = 0;
  int axis = 0;
  index extents[max_rank] = {};
  index divisors[max_rank] = {};
  /// Null unless the lines are one rank's block of a larger array. It then points to device memory
  /// that has the block's first coordinate on each axis, and after those the whole array's extents.
  const index* block = nullptr;
};

struct batch {
  geometry sizes;
  folded_array input;
  folded_array output;
  line_numbering numbering;
  bool in_place = true;
  /// False if no step's results are to be written to the output.
  bool stores = true;
  /// Points in each line of the output: `sizes.length`, or fewer for a map.
  index output_length = 0;
  /// If the batch is a part of the call's lines, the number of its first line among them.
  index first_line = 0;
  /// The planes of `point_scratch` operands if they are in device memory, and else null.
  std::byte* point_scratch = nullptr;
};

}  // namespace bkma::detail
