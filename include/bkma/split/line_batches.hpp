// Cuts a rank's lines into batches, so that some are computed while the messages of others travel.
// All ranks that share the lines cut them alike.
#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/core/view.hpp>
#include <bkma/kernel/tuning.hpp>

#include <algorithm>
#include <vector>

namespace bkma::detail {

/// An array's axes by falling stride, without those of extent 1 but for the lines' own.
struct memory_order {
  memory_order(const dims& shape, const dims& strides, int line_axis) {
    const auto add = [&](int axis) {
      const auto inner = std::ranges::find_if(
          axes, [&](int other) { return std::abs(strides[other]) < std::abs(strides[axis]); });
      place = static_cast<int>(inner - axes.begin());
      axes.insert(inner, axis);
    };
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (axis != line_axis && shape[axis] != 1) add(axis);
    }
    // Last, as a block of one point has the same stride as the axis outside it.
    add(line_axis);
  }

  dims of(const dims& values) const {
    dims ordered;
    for (const int axis : axes) ordered.push_back(values[axis]);
    return ordered;
  }

  std::vector<int> axes;
  /// Of the lines' axis among them.
  int place = 0;
};

/// A batch takes a range of one axis, all of the axes inside that, and one index of those outside.
/// Its lines therefore have consecutive numbers.
class line_batches {
 public:
  struct batch {
    index first_line;
    /// Elements from the start of the array.
    index offset;
    /// It ends its axis, and has the `short_shape`.
    bool is_short;
  };

  /// The shape and strides are in memory order.
  line_batches(const dims& shape, const dims& strides, int axis, index wanted_lines)
      : shape_(shape), strides_(strides), axis_(axis) {
    const bool interleave = axis + 1 < shape.rank();
    const index most =
        greater(wanted_lines, interleave ? tuning::split::least_interleaved_batch_lines
                                         : tuning::split::least_batch_lines);
    for (int other = shape.rank() - 1; other >= 0; --other) {
      if (other == axis) continue;
      if (cut_ >= 0) {
        count_ *= shape[other];
      } else if (inside_ * shape[other] > most) {
        cut_ = other;
        taken_ = divide_up(shape[other], divide_up(shape[other], most / inside_));
        count_ = parts_ = divide_up(shape[other], taken_);
      } else {
        inside_ *= shape[other];
      }
    }
  }

  index count() const { return count_; }
  dims full_shape() const { return shape_with(taken_); }
  dims short_shape() const { return shape_with(cut_ < 0 ? 0 : shape_[cut_] % taken_); }

  batch operator[](index number) const {
    if (cut_ < 0) return {0, 0, false};
    const index first = number % parts_ * taken_;
    index outer = number / parts_;
    batch found{(outer * shape_[cut_] + first) * inside_, first * strides_[cut_],
                first + taken_ > shape_[cut_]};
    for (int other = cut_ - 1; other >= 0; --other) {
      if (other == axis_) continue;
      found.offset += outer % shape_[other] * strides_[other];
      outer /= shape_[other];
    }
    return found;
  }

  bool has_short_batches() const { return cut_ >= 0 && shape_[cut_] % taken_ != 0; }

 private:
  dims shape_with(index taken) const {
    dims shape = shape_;
    for (int other = 0; other <= cut_; ++other) {
      if (other != axis_) shape[other] = other == cut_ ? taken : 1;
    }
    return shape;
  }

  dims shape_;
  dims strides_;
  int axis_;
  /// The axis of which a batch takes a range, or -1 if one batch has all the lines.
  int cut_ = -1;
  index taken_ = 1;
  index parts_ = 1;
  /// Lines for each index of that axis.
  index inside_ = 1;
  index count_ = 1;
};

}  // namespace bkma::detail
