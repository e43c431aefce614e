#pragma once

#include <bkma/core/foreign_arrays.hpp>

#include <memory>
#include <type_traits>

namespace bkma {

/// Where a view's elements live, if its maker knows. It lets a CPU queue refuse GPU memory.
enum class memory_kind : std::uint8_t {
  /// Anywhere. Nothing is checked.
  unknown,
  /// In a GPU's memory.
  gpu
};

/// An N-D array with any strides, in memory that someone else owns. `bkma::view(pointer, {4, 2})`
/// lets bkma work on memory of your own. Keep that memory for as long as any plan that uses the
/// view.
template <class T>
class view {
  static_assert(std::is_trivially_copyable_v<T>, "bkma's elements must be trivially copyable");

 public:
  /// The type of the elements. It is const if the array is only read.
  using element_type = T;

  /// Views a dense row-major array, whose last axis is contiguous.
  view(T* data, const dims& shape)
      : view(data, shape, detail::row_major_strides(shape, sizeof(T))) {}

  /// Views an array with these strides. They count elements, not bytes, and may be negative.
  view(T* data, const dims& shape, const dims& strides, memory_kind memory = memory_kind::unknown)
      : data_(data),
        shape_(shape),
        strides_(strides),
        size_(detail::checked_size(shape, sizeof(T))),
        memory_(memory) {
    detail::check_strides(shape, strides, sizeof(T));
  }

  /// Makes a read-only view from one that can be written.
  template <class Mutable>
    requires(std::is_same_v<const Mutable, T> && !std::is_const_v<Mutable>)
  view(const view<Mutable>& other)
      : view(other.data(), other.shape(), other.strides(), other.memory()) {}

  /// The address of the element whose coordinates are all 0.
  T* data() const { return data_; }
  /// The extent of each axis.
  const dims& shape() const { return shape_; }
  /// The distance between neighbours along each axis, counted in elements.
  const dims& strides() const { return strides_; }
  /// The number of axes.
  int rank() const { return shape_.rank(); }
  /// The number of elements.
  index size() const { return size_; }
  /// Where the elements live, if that is known.
  memory_kind memory() const { return memory_; }

 private:
  T* data_;
  dims shape_;
  dims strides_;
  index size_;
  memory_kind memory_;
};

/// A `view` of a `bkma::array`, a `std::mdspan`, a `Kokkos::View`, an Eigen matrix, block, map or
/// tensor, or a contiguous range such as `std::vector`. Nothing is copied. Functions that take an
/// array call this themselves.
template <class Array>
auto view_of(Array&& array) {
  using plain = std::remove_cvref_t<Array>;
  constexpr detail::array_fault fault = detail::fault_of_array<plain>();
  if constexpr (fault != detail::array_fault::none) {
    detail::report_array_fault<plain, fault>();
    return view<double>(nullptr, {});
  } else if constexpr (!std::is_lvalue_reference_v<Array> && !detail::may_be_temporary<plain>) {
    detail::report_temporary<plain>();
    return view_of(array);
  } else if constexpr (detail::has_bkma_layout<Array>) {
    return view(array.data(), array.shape(), array.strides(), array.memory());
  } else {
    const auto found = detail::place_elements(array);
    return view(found.data, found.shape, found.strides);
  }
}

namespace detail {

/// A view, and the temporary that it looks at if there is one.
template <class T>
struct held_view {
  view<T> array;
  std::shared_ptr<const void> owner;
};

/// Moves a temporary that owns its elements to where lines and steps can keep it.
template <class Array>
auto hold(Array&& array) {
  using element = typename decltype(view_of(array))::element_type;
  using owner_type = std::remove_reference_t<Array>;
  if constexpr (temporary_array<Array> && may_be_temporary<owner_type> &&
                std::is_move_constructible_v<owner_type>) {
    const auto owner = std::make_shared<owner_type>(std::forward<Array>(array));
    return held_view<element>{view_of(*owner), owner};
  } else {
    return held_view<element>{view_of(std::forward<Array>(array)), nullptr};
  }
}

/// An operand or a step that keeps a temporary array.
template <class Argument>
concept holds_temporary = Argument::holds_temporary;

}  // namespace detail
}  // namespace bkma
