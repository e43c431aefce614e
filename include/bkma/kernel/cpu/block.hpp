#pragma once

#include <bkma/core/config.hpp>

namespace bkma::detail::cpu {

/// Equally spaced lines, in the array or in a buffer.
template <class T>
struct block {
  T& at(index line, index point) const { return data[line * line_stride + point * point_stride]; }
  /// Lines with no points may have a null address, to which no reference may be bound.
  block from(index line, index point) const {
    return {data + (line * line_stride + point * point_stride), line_stride, point_stride};
  }
  block transposed() const { return {data, point_stride, line_stride}; }
  block<const T> readable() const { return {data, line_stride, point_stride}; }

  T* data;
  index line_stride;
  index point_stride;
};

/// A block as the run time holds it, which knows no element types.
struct untyped_block {
  template <class T>
  block<T> as() const {
    return {static_cast<T*>(data), line_stride, point_stride};
  }

  void* data;
  index line_stride;
  index point_stride;
};

}  // namespace bkma::detail::cpu
