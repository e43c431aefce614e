// The lines that operators are handed.
#pragma once

#include <bkma/core/batch.hpp>
#include <bkma/core/boundary.hpp>

namespace bkma {

/// Equally spaced elements in the device's memory. An operator is given one for the line in
/// `for_each`, for a `whole_line` operand, and for `scratch`.
template <class T>
class span {
 public:
  /// Refers to `size` elements from `data` on, which are `stride` elements apart.
  BKMA_DETAIL_INLINE span(T* data, index size, index stride)
      : data_(data), size_(size), stride_(stride) {}

  /// Element `i`, from 0 to `size() - 1`. The index is not checked.
  BKMA_DETAIL_INLINE T& operator[](index i) const { return data_[i * stride_]; }
  /// The number of elements.
  BKMA_DETAIL_INLINE index size() const { return size_; }
  /// The distance between neighbours, counted in elements.
  BKMA_DETAIL_INLINE index stride() const { return stride_; }

 private:
  T* data_;
  index size_;
  index stride_;
};

namespace detail {

/// Points that lie inside a line. If they are those around the point being computed, a read at a
/// constant offset from it is known to be among them, and needs no check.
struct known_inside {
  BKMA_DETAIL_INLINE bool holds([[maybe_unused]] index i) const {
#if defined(BKMA_DETAIL_DEVICE_PASS)
    return false;
#elif defined(__clang__)
    // From a test that may remain at run time, clang makes a stencil's loop many times slower.
    const bool inside = within(i - first, count);
    return __builtin_constant_p(inside) && inside;
#else
    return within(i - first, count);
#endif
  }

  index first = 0;
  index count = 0;
};

}  // namespace detail

/// A line that can be read at any position: beyond its ends, the boundary gives the values. A map's
/// operator that declares no `reach` or `width` gets its old values as one, and a `neighbours`
/// operand is one.
template <class T>
class line {
 public:
  /// The line of these values, with the boundary `outside`.
  BKMA_DETAIL_INLINE line(span<const T> values, const boundary<T>& outside)
      : values_(values), period_(outside.mode == periodic ? values.size() : 0), outside_(outside) {}

  BKMA_DETAIL_INLINE line(const line& whole, detail::known_inside inside) : line(whole) {
    inside_ = inside;
  }

  /// The value at position `i`, which may be negative or past the end.
  BKMA_DETAIL_INLINE T operator[](index i) const {
    // The second test adds nothing to the first, but a compiler may know its answer.
    if (!detail::within(i, size()) && !inside_.holds(i)) {
      // One turn settles most reads, and on a short line some thread of each sub-group is here.
      i += i < 0 ? period_ : -period_;
      if (!detail::within(i, size())) {
        if (outside_.mode == boundary_mode::constant) return outside_.value;
        i = detail::point_inside(i, size(), outside_.mode);
      }
    }
    return values_[i];
  }

  /// The number of points.
  BKMA_DETAIL_INLINE index size() const { return values_.size(); }

  /// The points of the line itself, without the boundary.
  BKMA_DETAIL_INLINE const span<const T>& values() const { return values_; }

 private:
  span<const T> values_;
  index period_;
  boundary<T> outside_;
  detail::known_inside inside_;
};

/// Tells an operator which line it is working on. `prepare` is given one, a sweep's `start` and
/// `finish` may take one, and `team.line()` returns one. If the array is split over MPI ranks, all
/// its numbers count in the whole array.
class line_info {
 public:
  BKMA_DETAIL_INLINE line_info(const detail::line_numbering& numbering, index length,
                               index position)
      : numbering_(&numbering), length_(length), position_(position) {}

  /// The number of points on the line.
  BKMA_DETAIL_INLINE index size() const { return length_; }

  /// The line's coordinate on an axis of the array, or 0 on the axis that it runs along. A negative
  /// axis counts from the end.
  BKMA_DETAIL_INLINE index coordinate(int axis) const {
    if (axis < 0) axis += numbering_->rank;
    if (axis == numbering_->axis) return 0;
    return position_ / numbering_->divisors[axis] % numbering_->extents[axis] +
           (numbering_->block == nullptr ? 0 : numbering_->block[axis]);
  }

  /// The line's place among all lines in row-major order, whatever the strides.
  BKMA_DETAIL_INLINE index number() const {
    index result = 0;
    BKMA_DETAIL_NO_UNROLL
    for (int axis = 0; axis < numbering_->rank; ++axis) {
      if (axis != numbering_->axis) result = result * extent(axis) + coordinate(axis);
    }
    return result;
  }

  /// The line's place among those of this call, in the order of their memory.
  BKMA_DETAIL_INLINE index detail_position() const { return position_; }

 private:
  BKMA_DETAIL_INLINE index extent(int axis) const {
    return numbering_->block == nullptr ? numbering_->extents[axis]
                                        : numbering_->block[numbering_->rank + axis];
  }

  const detail::line_numbering* numbering_;
  index length_;
  index position_;
};

namespace detail {

/// What an operator with a reach or a window sees in place of a `line`. The boundary is already in
/// memory, so a read is one load. The check folds away when the operator's offsets are constants.
template <class T, class Stride>
struct window {
  BKMA_DETAIL_INLINE T operator[](index i) const {
    const index k = i - first;
    const bool inside = within(k, width);
    *strayed |= inside ? 0U : 1U;
    return values[static_cast<Stride>(inside ? k : 0) * stride];
  }

  BKMA_DETAIL_INLINE index size() const { return length; }

  const T* values;
  Stride stride;
  index first;
  index width;
  index length;
  unsigned* strayed;
};

template <class T>
struct window_on_line {
  BKMA_DETAIL_INLINE T operator[](index k) const { return old[first + k]; }
  BKMA_DETAIL_INLINE index size() const { return width; }

  const line<T>& old;
  index first;
  index width;
};

}  // namespace detail
}  // namespace bkma
