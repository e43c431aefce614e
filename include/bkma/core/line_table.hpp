#pragma once

#include <bkma/core/line.hpp>

// Only a host makes a table.
#ifndef __CUDACC_RTC__
#include <bkma/core/fold.hpp>
#include <bkma/core/view.hpp>
#endif

namespace bkma {

/// All the lines of an array, for an operator to hold as a member and to pick from by number. Use
/// it when an item of a `for_each` touches many lines. Unlike an operand, it is not checked for
/// overlap with the call's other arguments.
template <class T>
class line_table {
 public:
  /// Has no lines.
  line_table() = default;

#ifndef __CUDACC_RTC__
  /// The lines of `array` along `axis`, which must not be negative. Make it on the host.
  line_table(const view<T>& array, int axis)
      : data_(array.data()), length_(array.shape()[axis]), stride_(array.strides()[axis]) {
    const dims order = detail::row_major_strides(array.shape(), 1);
    lines_ = detail::folding(array.shape(), axis, order, order, detail::column_rule::nearest)
                 .locate_lines(array.strides());
  }
#endif

  /// Whether the table refers to no array.
  BKMA_DETAIL_INLINE bool empty() const { return data_ == nullptr; }
  /// The distance between neighbouring points of any line, counted in elements.
  BKMA_DETAIL_INLINE index stride() const { return stride_; }

  /// The line with this number. Lines are numbered in row-major order, as by `line_info::number`.
  BKMA_DETAIL_INLINE span<T> operator[](index number) const {
    return {data_ + lines_(number), length_, stride_};
  }

 private:
  T* data_ = nullptr;
  index length_ = 0;
  index stride_ = 0;
  detail::locator lines_;
};

}  // namespace bkma
