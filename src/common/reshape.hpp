// Other ways to see the same memory.
#pragma once

#include <bkma/core/line_table.hpp>

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

namespace bkma::detail {

inline dims with_extent(dims shape, int axis, index extent) {
  shape[axis] = extent;
  return shape;
}

inline dims without_axis(const dims& values, int axis) {
  dims rest;
  for (int other = 0; other < values.rank(); ++other) {
    if (other != axis) rest.push_back(values[other]);
  }
  return rest;
}

inline dims with_axis(const dims& values, int axis, index value) {
  dims more;
  for (int other = 0; other <= values.rank(); ++other)
    more.push_back(other == axis ? value : values[other - (other > axis ? 1 : 0)]);
  return more;
}

/// With an axis of extent 1 at `axis`.
template <class V>
view<V> expanded(const view<V>& array, int axis) {
  return {array.data(), with_axis(array.shape(), axis, 1), with_axis(array.strides(), axis, 0),
          array.memory()};
}

/// The values of a vector lie along `axis` of `rank` axes.
template <class V>
view<V> along(view<V> vector, int axis, int rank) {
  while (vector.rank() < rank) vector = expanded(vector, vector.rank() > axis ? vector.rank() : 0);
  return vector;
}

/// With an extent of 1 wherever the array only repeats itself.
template <class V>
view<V> unrepeated(const view<V>& array) {
  dims shape = array.shape();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (array.strides()[axis] == 0 && shape[axis] > 1) shape[axis] = 1;
  }
  return {array.data(), shape, array.strides(), array.memory()};
}

/// Whether all lines along `axis` are one and the same memory.
template <class V>
bool is_shared(const view<V>& array, int axis) {
  return checked_size(with_extent(unrepeated(array).shape(), axis, 1), 1) == 1;
}

/// By NumPy's rule.
template <class V>
view<V> broadcast(const std::string& name, const view<V>& array, const dims& shape) {
  const int missing = shape.rank() - array.rank();
  dims strides = shape;
  bool fits = missing >= 0;
  for (int axis = 0; fits && axis < shape.rank(); ++axis) {
    const index extent = axis < missing ? 1 : array.shape()[axis - missing];
    fits = extent == 1 || extent == shape[axis];
    strides[axis] = extent == 1 ? 0 : array.strides()[axis - missing];
  }
  if (!fits) {
    refuse(name, " has shape ", to_string(array.shape()), ", which does not broadcast to ",
           to_string(shape));
  }
  return {array.data(), shape, strides, array.memory()};
}

template <class V>
view<V> permuted(const view<V>& array, std::span<const int> order) {
  dims shape;
  dims strides;
  for (const int axis : order) {
    shape.push_back(array.shape()[axis]);
    strides.push_back(array.strides()[axis]);
  }
  return {array.data(), shape, strides, array.memory()};
}

/// `count` entries of an axis, from `first` on.
template <class V>
view<V> sliced(const view<V>& array, int axis, index first, index count) {
  return {array.data() == nullptr ? nullptr : array.data() + first * array.strides()[axis],
          with_extent(array.shape(), axis, count), array.strides(), array.memory()};
}

/// Numbers the lines of an array in the order of its memory, so that neighbouring numbers are
/// neighbours there.
class lines_in_memory_order {
 public:
  template <class V>
  lines_in_memory_order(const view<V>& array, int axis)
      : order_(static_cast<std::size_t>(array.rank())) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, std::greater{}, [&](int each) {
      return array.shape()[each] > 1 ? std::abs(array.strides()[each]) : largest_index;
    });
    place_ = static_cast<int>(std::ranges::find(order_, axis) - order_.begin());
    for (auto inner = order_.begin() + place_ + 1; inner != order_.end(); ++inner)
      columns_ *= array.shape()[*inner];
  }

  /// How many lines interleave.
  index columns() const { return columns_; }

  /// The lines of any array with the same axes, in that order.
  template <class V>
  line_table<V> table(const view<V>& array) const {
    return {permuted(array, order_), place_};
  }

 private:
  std::vector<int> order_;
  int place_;
  index columns_ = 1;
};

/// Entry `k` of the first axis.
template <class V>
view<V> entry(const view<V>& array, index k) {
  return {array.data() == nullptr ? nullptr : array.data() + k * array.strides()[0],
          without_axis(array.shape(), 0), without_axis(array.strides(), 0), array.memory()};
}

}  // namespace bkma::detail
