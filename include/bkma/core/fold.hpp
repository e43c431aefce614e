// Folds any axis of any strided array to (slabs, length, columns). Lines are numbered in the order
// of the output's memory, slab by slab, so that neighbours in number are neighbours in memory.
#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/core/dims.hpp>

#include <algorithm>
#include <cstdlib>
#include <vector>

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

template <class T>
struct folded_array {
  BKMA_DETAIL_INLINE T* line(index slab, index column) const {
    return data + strides.slab(slab) + column * strides.column;
  }

  T* data;
  folded_strides strides;
};

/// What it takes to recover a line's coordinates from its number.
struct line_numbering {
  int rank = 0;
  int axis = 0;
  index extents[max_rank] = {};
  index divisors[max_rank] = {};
};

/// Which axes may become the columns.
enum class column_rule : std::uint8_t {
  interleaved,  ///< Only those whose lines interleave in memory. GPU tiles span slabs instead.
  nearest,      ///< Those with the least stride, so that a CPU block always has two plain strides.
};

class folding {
 public:
  folding(const dims& shape, int axis, const dims& input_strides, const dims& output_strides,
          column_rule rule)
      : shape_(shape), axis_(axis) {
    for (int other = shape.rank() - 1; other >= 0; --other) {
      if (other == axis || shape[other] == 1) continue;
      const auto distance = [&](int a) { return std::abs(output_strides[a]); };
      order_.insert(std::ranges::upper_bound(order_, distance(other), {}, distance), other);
    }
    if (order_.empty()) return;
    if (rule == column_rule::interleaved && shape[axis] > 1 &&
        std::abs(output_strides[order_[0]]) > std::abs(output_strides[axis])) {
      return;
    }
    column_axes_ = 1;
    while (column_axes_ < order_.size() && continues(input_strides, column_axes_) &&
           continues(output_strides, column_axes_)) {
      ++column_axes_;
    }
  }

  geometry sizes() const {
    geometry folded{1, shape_[axis_], 1};
    for (std::size_t k = 0; k < order_.size(); ++k) {
      (k < column_axes_ ? folded.columns : folded.slabs) *= shape_[order_[k]];
    }
    return folded;
  }

  /// For the input or the output.
  folded_strides fold(const dims& strides) const {
    return {locate_from(column_axes_, strides),
            shape_[axis_] > 1 ? strides[axis_] : sizes().columns,
            column_axes_ > 0 ? strides[order_[0]] : 1};
  }

  /// For an operand, whose strides need not merge where the array's do.
  locator locate_lines(const dims& strides) const { return locate_from(0, strides); }

  line_numbering numbering() const {
    line_numbering result{.rank = shape_.rank(), .axis = axis_};
    std::ranges::copy(shape_, result.extents);
    std::ranges::fill(result.divisors, 1);
    index lines_inside = 1;
    for (const int axis : order_) {
      result.divisors[axis] = lines_inside;
      lines_inside *= shape_[axis];
    }
    return result;
  }

 private:
  bool continues(const dims& strides, std::size_t k) const {
    return strides[order_[k]] == strides[order_[k - 1]] * shape_[order_[k - 1]];
  }

  locator locate_from(std::size_t first, const dims& strides) const {
    locator result;
    index extent = 1;
    for (std::size_t k = first; k < order_.size(); ++k) {
      if (k > first && continues(strides, k)) {
        extent *= shape_[order_[k]];
        continue;
      }
      if (k > first) {
        result.inner_extents[result.inner_rank] = std::max<index>(extent, 1);
        result.inner_strides[result.inner_rank++] = result.outer_stride;
      }
      extent = shape_[order_[k]];
      result.outer_stride = strides[order_[k]];
    }
    return result;
  }

  dims shape_;
  int axis_;
  std::vector<int> order_;  // the other axes longer than 1, by rising stride
  std::size_t column_axes_ = 0;
};

/// The lines of one call, as every schedule sees them.
template <class T>
struct batch {
  geometry sizes;
  folded_array<const T> input;
  folded_array<T> output;
  line_numbering numbering;
  bool in_place;
  /// Points in each line of the output: `sizes.length`, or fewer for a map.
  index output_length;
};

}  // namespace bkma::detail
