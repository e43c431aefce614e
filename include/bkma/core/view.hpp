#pragma once

#include <bkma/core/dims.hpp>

#include <iterator>
#include <type_traits>

namespace bkma {

/// Where a view's elements live, if its maker knows. It lets a CPU queue refuse GPU memory.
enum class memory_kind : std::uint8_t { unknown, gpu };

/// A strided N-D array in memory that someone else owns.
template <class T>
class view {
  static_assert(std::is_trivially_copyable_v<T>, "bkma's elements must be trivially copyable");

 public:
  using element_type = T;

  /// A dense array whose last axis is contiguous.
  view(T* data, const dims& shape)
      : view(data, shape, detail::row_major_strides(shape, sizeof(T))) {}

  view(T* data, const dims& shape, const dims& strides, memory_kind memory = memory_kind::unknown)
      : data_(data),
        shape_(shape),
        strides_(strides),
        size_(detail::checked_size(shape, sizeof(T))),
        memory_(memory) {
    detail::check_strides(shape, strides, sizeof(T));
  }

  template <class Mutable>
    requires(std::is_same_v<const Mutable, T> && !std::is_const_v<Mutable>)
  view(const view<Mutable>& other)
      : view(other.data(), other.shape(), other.strides(), other.memory()) {}

  T* data() const { return data_; }
  const dims& shape() const { return shape_; }
  const dims& strides() const { return strides_; }
  int rank() const { return shape_.rank(); }
  index size() const { return size_; }
  memory_kind memory() const { return memory_; }

 private:
  T* data_;
  dims shape_;
  dims strides_;
  index size_;
  memory_kind memory_;
};

namespace detail {

template <class Array>
concept has_extents_and_strides = requires(Array& array) {
  array.rank();
  array.extent(0);
  array.stride(0);
};

template <class T, class Array>
view<T> view_with_strides_of(T* data, const Array& array) {
  dims shape;
  dims strides;
  for (std::size_t axis = 0; axis < static_cast<std::size_t>(array.rank()); ++axis) {
    shape.push_back(static_cast<index>(array.extent(axis)));
    strides.push_back(static_cast<index>(array.stride(axis)));
  }
  return {data, shape, strides};
}

}  // namespace detail

/// Views a bkma::array, an mdspan, a Kokkos::View, or a contiguous range such as std::vector.
template <class Array>
auto view_of(Array&& array) {
  static_assert(
      std::is_lvalue_reference_v<Array> ||
          std::is_trivially_destructible_v<std::remove_cvref_t<Array>> ||
          detail::has_extents_and_strides<Array>,
      "this array is a temporary, and its memory would be gone before the work runs; name it");
  if constexpr (requires { array.memory(), array.strides(); }) {
    return view(array.data(), array.shape(), array.strides(), array.memory());
  } else if constexpr (!detail::has_extents_and_strides<Array>) {
    return view(std::data(array), {static_cast<index>(std::size(array))});
  } else if constexpr (requires { array.data_handle(); }) {
    return detail::view_with_strides_of(array.data_handle(), array);
  } else {
    return detail::view_with_strides_of(array.data(), array);
  }
}

}  // namespace bkma
