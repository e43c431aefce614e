#pragma once

#include <bkma/core/config.hpp>

namespace bkma::detail::cpu {

/// A few columns are too few for the SIMD lanes, so a block may have those of several slabs, or of
/// several segments. Each such set of lines is a bundle.
struct bundling {
  /// In each bundle; 0 if all the block's lines are equally spaced.
  index lines = 0;
  index stride = 0;

  index offset_of(index line, index line_stride) const {
    return lines == 0 ? line * line_stride : line / lines * stride + line % lines * line_stride;
  }
};

/// Lines in the array or in a buffer.
template <class T>
struct block {
  /// These two count lines within the first bundle.
  T& at(index line, index point) const { return data[line * line_stride + point * point_stride]; }
  /// Lines with no points may have a null address, to which no reference may be bound.
  block from(index line, index point) const {
    return {data + (line * line_stride + point * point_stride), line_stride, point_stride, bundles};
  }

  /// Any line, and those after it in its bundle.
  block bundle_from(index line) const {
    return {data + bundles.offset_of(line, line_stride), line_stride, point_stride};
  }

  block transposed() const { return {data, point_stride, line_stride}; }
  block<const T> readable() const { return {data, line_stride, point_stride, bundles}; }

  T* data;
  index line_stride;
  index point_stride;
  bundling bundles = {};
};

/// A block as the run time holds it, which knows no element types.
struct untyped_block {
  template <class T>
  block<T> as() const {
    return {static_cast<T*>(data), line_stride, point_stride, bundles};
  }

  /// The same lines from another point on, if their elements have this many bytes.
  untyped_block from(index point, index bytes) const {
    return {static_cast<std::byte*>(data) + point * point_stride * bytes, line_stride, point_stride,
            bundles};
  }

  untyped_block bundle_from(index line, index bytes) const {
    return {static_cast<std::byte*>(data) + bundles.offset_of(line, line_stride) * bytes,
            line_stride, point_stride};
  }

  void* data;
  index line_stride;
  index point_stride;
  bundling bundles = {};
};

}  // namespace bkma::detail::cpu
