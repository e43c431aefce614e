#pragma once

#include <bkma/core/config.hpp>
#include <bkma/core/error.hpp>

#include <initializer_list>
#include <span>
#include <string>

namespace bkma {

/// One number for each axis, up to `max_rank` of them: a shape, or strides counted in elements.
/// Write it as a list, such as `{4, 2}`.
class dims {
 public:
  dims() = default;
  /// Holds these numbers. Throws if there are more than `max_rank`.
  dims(std::initializer_list<index> values) : dims(std::span(values.begin(), values.size())) {}
  explicit dims(std::span<const index> values) {
    for (const index value : values) push_back(value);
  }

  /// Adds an axis at the end. Throws if there are `max_rank` already.
  void push_back(index value) {
    if (rank_ == max_rank) detail::refuse("an array has at most ", max_rank, " axes; merge some");
    values_[rank_++] = value;
  }

  /// The number of axes.
  int rank() const { return rank_; }
  /// The number for an axis, from 0 to `rank() - 1`. The axis is not checked.
  index operator[](int axis) const { return values_[axis]; }
  index& operator[](int axis) { return values_[axis]; }
  /// Points to the first number, for range-based loops.
  const index* begin() const { return values_; }
  /// Points past the last number.
  const index* end() const { return values_ + rank_; }
  bool operator==(const dims&) const = default;

 private:
  index values_[max_rank] = {};
  int rank_ = 0;
};

/// The numbers as text, such as "(4, 2)".
BKMA_DETAIL_RARE std::string to_string(const dims& values) {
  std::string text;
  for (const index value : values) text = detail::concat(text, text.empty() ? "" : ", ", value);
  return detail::concat("(", text, ")");
}

namespace detail {

/// Leaves room to add and subtract a few byte offsets without overflow.
inline constexpr index max_array_bytes = index{1} << 58;

/// The number of elements. Refuses a negative extent, and a size whose bytes would overflow.
BKMA_DETAIL_RARE index checked_size(const dims& shape, index element_bytes) {
  index size = 1;
  bool empty = false;
  for (const index extent : shape) {
    if (extent < 0) refuse("shape ", to_string(shape), " has a negative extent");
    if (extent > max_array_bytes / element_bytes / size) {
      refuse("the size of shape ", to_string(shape), " overflows: an array has at most 2^58 bytes");
    }
    empty = empty || extent == 0;
    size *= extent == 0 ? 1 : extent;
  }
  return empty ? 0 : size;
}

BKMA_DETAIL_RARE void check_strides(const dims& shape, const dims& strides, index element_bytes) {
  if (strides.rank() != shape.rank()) {
    refuse("shape ", to_string(shape), " and strides ", to_string(strides), " differ in rank");
  }
  index room = max_array_bytes / element_bytes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const index steps = shape[axis] - 1;
    if (steps <= 0) continue;
    if (strides[axis] > room / steps || strides[axis] < -room / steps) {
      refuse("strides ", to_string(strides), " overflow the address range for shape ",
             to_string(shape), "; strides count elements, not bytes");
    }
    room -= steps * (strides[axis] < 0 ? -strides[axis] : strides[axis]);
  }
}

inline dims row_major_strides(const dims& shape, index element_bytes) {
  checked_size(shape, element_bytes);
  dims strides = shape;
  index stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

}  // namespace detail
}  // namespace bkma
