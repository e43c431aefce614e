// Folds any axis of any strided array to (slabs, length, columns). Lines are numbered in the order
// of the output's memory, slab by slab, so that neighbours in number are neighbours in memory.
#pragma once

#include <bkma/core/batch.hpp>
#include <bkma/core/dims.hpp>

#include <cstdlib>

namespace bkma::detail {

/// Which axes may become the columns.
enum class column_rule : std::uint8_t {
  interleaved,  ///< Only those whose lines interleave in memory. GPU tiles span slabs instead.
  nearest,      ///< Those with the least stride, so that a CPU block always has two plain strides.
};

class folding {
 public:
  /// With a `partner` axis, the lines of each plane that the two axes span are numbered together,
  /// and only that axis may become the columns.
  folding(const dims& shape, int axis, const dims& input_strides, const dims& output_strides,
          column_rule rule, int partner = -1)
      : shape_(shape), axis_(axis) {
    for (int other = shape.rank() - 1; other >= 0; --other) {
      if (other == axis || shape[other] == 1) continue;
      std::size_t place = axes_++;
      const auto rank_of = [&](int each) {
        return each == partner ? -1 : std::abs(output_strides[each]);
      };
      for (; place > 0 && rank_of(order_[place - 1]) > rank_of(other); --place)
        order_[place] = order_[place - 1];
      order_[place] = other;
    }
    if (axes_ == 0) return;
    if (rule == column_rule::interleaved && shape[axis] > 1 &&
        std::abs(output_strides[order_[0]]) > std::abs(output_strides[axis])) {
      return;
    }
    column_axes_ = 1;
    while (partner < 0 && column_axes_ < axes_ && continues(input_strides, column_axes_) &&
           continues(output_strides, column_axes_)) {
      ++column_axes_;
    }
  }

  geometry sizes() const {
    geometry folded{1, shape_[axis_], 1};
    for (std::size_t k = 0; k < axes_; ++k) {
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
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      result.extents[axis] = shape_[axis];
      result.divisors[axis] = 1;
    }
    index lines_inside = 1;
    for (std::size_t k = 0; k < axes_; ++k) {
      result.divisors[order_[k]] = lines_inside;
      lines_inside *= shape_[order_[k]];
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
    for (std::size_t k = first; k < axes_; ++k) {
      if (k > first && continues(strides, k)) {
        extent *= shape_[order_[k]];
        continue;
      }
      if (k > first) {
        result.inner_extents[result.inner_rank] = greater<index>(extent, 1);
        result.inner_strides[result.inner_rank++] = result.outer_stride;
      }
      extent = shape_[order_[k]];
      result.outer_stride = strides[order_[k]];
    }
    return result;
  }

  dims shape_;
  int axis_;
  /// The other axes that are longer than 1: a partner, and then the rest by rising stride.
  int order_[max_rank] = {};
  std::size_t axes_ = 0;
  std::size_t column_axes_ = 0;
};

}  // namespace bkma::detail
