// How other libraries' arrays say where their elements are. None of their headers is included:
// each is known by its members.
#pragma once

#include <bkma/core/dims.hpp>

#include <iterator>
#include <type_traits>
#include <utility>

namespace bkma::detail {

template <class Array>
concept has_bkma_layout = requires(Array& array) { array.memory(), array.strides(); };

/// Before Kokkos 4, a View's rank was an enumerator.
template <class Array>
concept has_constant_rank = std::is_enum_v<decltype(std::remove_cvref_t<Array>::rank)>;

template <class Array>
std::size_t rank_of(const Array& array) {
  if constexpr (has_constant_rank<Array>) {
    return Array::rank;
  } else {
    return static_cast<std::size_t>(array.rank());
  }
}

/// An mdspan, or a Kokkos::View.
template <class Array>
concept has_extents_and_strides = requires(Array& array) {
  requires has_constant_rank<Array> || requires { array.rank(); };
  array.extent(0);
  array.stride(0);
};

template <class Array>
concept eigen_matrix = requires { std::remove_cvref_t<Array>::IsVectorAtCompileTime; };

template <class Array>
concept eigen_tensor = requires(Array& array) {
  std::remove_cvref_t<Array>::Layout;
  array.dimension(0);
};

/// An array whose shape and strides bkma can read.
template <class Array>
concept strided_array = has_bkma_layout<Array> || has_extents_and_strides<Array> ||
                        eigen_matrix<Array> || eigen_tensor<Array>;

template <class Array>
concept has_data = std::is_pointer_v<decltype(std::data(std::declval<Array&>()))>;

template <class Array>
concept has_data_handle = requires(Array& array) { array.data_handle(); };

template <class Array>
concept has_shape_list = requires(Array& array) { std::size(array.shape()); };

template <class Array>
concept contiguous = std::contiguous_iterator<decltype(std::begin(std::declval<Array&>()))>;

/// Its members show that it may be more than one dense run of elements.
template <class Array>
concept hints_at_layout =
    requires(Array& array) { array.shape(); } || requires(Array& array) { array.shape(0); } ||
    requires(Array& array) { array.strides(); } || requires(Array& array) { array.stride(); } ||
    requires(Array& array) { array.stride(0); } || requires(Array& array) { array.extents(); } ||
    requires(Array& array) { array.extent(0); } || requires(Array& array) { array.rows(); } ||
    requires(Array& array) { array.dimensions(); } || requires(Array& array) { array.shape; } ||
    requires(Array& array) { array.strides; } || requires(Array& array) { array.stride; } ||
    requires(Array& array) { array.rows; };

template <class Accessor, class Plain>
inline constexpr bool wraps_accessor = false;

template <template <class> class Wrapper, class Plain>
inline constexpr bool wraps_accessor<Wrapper<Plain>, Plain> = true;

/// Whether an mdspan's accessor is its library's default, or stands for it as aligned_accessor
/// does. One that derives from the default converts to it too, whatever it overrides.
template <template <class...> class Mdspan, class T, class Extents, class Layout, class Accessor,
          class Plain = typename Mdspan<T, Extents>::accessor_type>
auto plain_accessor(const Mdspan<T, Extents, Layout, Accessor>*)
    -> std::bool_constant<std::is_same_v<Accessor, Plain> || wraps_accessor<Accessor, Plain> ||
                          (std::is_constructible_v<Plain, Accessor> &&
                           !std::is_base_of_v<Plain, Accessor>)>;

/// The array is no template with a default to compare with, so its accessor is tried at run time.
struct undecided : std::true_type {};
undecided plain_accessor(const void*);

template <class Array>
concept has_accessor = requires(Array& array) { array.accessor().access(array.data_handle(), 0); };

template <class Array>
concept accesses_by_address = requires(Array& array) {
  requires std::is_same_v<decltype(array.accessor().access(array.data_handle(), 0)),
                          decltype(*array.data_handle())>;
  requires decltype(plain_accessor(&array))::value;
};

enum class array_fault : std::uint8_t { none, no_memory, accessor, unknown_layout };

template <class Array>
constexpr array_fault fault_of_array() {
  using enum array_fault;
  if constexpr (eigen_matrix<Array>) {
    constexpr unsigned direct_access_bit = 0x40;
    return (Array::Flags & direct_access_bit) != 0 ? none : no_memory;
  } else if constexpr (!has_data<Array> && has_extents_and_strides<Array> &&
                       has_data_handle<Array>) {
    using handle = std::remove_cvref_t<decltype(std::declval<Array&>().data_handle())>;
    return std::is_pointer_v<handle> && (!has_accessor<Array> || accesses_by_address<Array>)
               ? none
               : accessor;
  } else if constexpr (!has_data<Array>) {
    return no_memory;
  } else if constexpr (strided_array<Array> || (contiguous<Array> && has_shape_list<Array>)) {
    return none;
  } else {
    return hints_at_layout<Array> ? unknown_layout : none;
  }
}

/// Its deduced type has it compiled at once, so that the message leads back to the caller.
template <class Array, array_fault Fault>
auto report_array_fault() {
  static_assert(Fault != array_fault::no_memory,
                "this is not an array in memory; evaluate an expression into an array first, or "
                "give bkma::view(pointer, shape, strides)");
  static_assert(Fault != array_fault::accessor,
                "this mdspan has an accessor of its own, which bkma would bypass; use the default "
                "accessor, or give bkma::view(pointer, shape, strides)");
  static_assert(Fault != array_fault::unknown_layout,
                "this array has a shape or strides that bkma cannot read; give "
                "bkma::view(pointer, shape, strides)");
}

template <class T>
struct placed_elements {
  T* data;
  dims shape;
  dims strides;
};

template <class T>
placed_elements<T> placed(T* data, const dims& shape = {}, const dims& strides = {}) {
  return {data, shape, strides};
}

template <class Array>
auto first_element(Array& array) {
  // The handle of a Kokkos::View also counts references, and data() is the pointer in it.
  if constexpr (has_data<Array>) {
    return array.data();
  } else {
    if constexpr (has_accessor<Array> &&
                  std::is_same_v<decltype(plain_accessor(&array)), undecided>) {
      if (array.size() > 1 &&
          &array.accessor().access(array.data_handle(), 1) != array.data_handle() + 1) {
        refuse(
            "this mdspan's accessor moves its elements; give bkma::view(pointer, shape, strides)");
      }
    }
    return array.data_handle();
  }
}

/// A layout may put the first element past the start of the memory.
template <class Array, std::size_t... Axis>
index origin_of(const Array& array, std::index_sequence<Axis...> /*axes*/) {
  return array.size() == 0 ? 0 : static_cast<index>(array.mapping()((0 * Axis)...));
}

template <class Array>
auto place_by_extents(Array& array) {
  auto found = placed(first_element(array));
  if constexpr (requires { array.mapping().is_strided(), Array::extents_type::rank(); }) {
    if (!array.mapping().is_strided()) refuse("this mdspan's layout has no strides; copy it first");
    found.data += origin_of(array, std::make_index_sequence<Array::extents_type::rank()>{});
  }
  for (std::size_t axis = 0; axis != rank_of(array); ++axis) {
    found.shape.push_back(static_cast<index>(array.extent(axis)));
    found.strides.push_back(static_cast<index>(array.stride(axis)));
  }
  return found;
}

template <class Tensor>
auto place_tensor(Tensor& tensor) {
  constexpr bool column_major = static_cast<int>(Tensor::Layout) == 0;
  auto found = placed(tensor.data());
  const auto rank = static_cast<int>(tensor.rank());
  for (int axis = 0; axis < rank; ++axis) found.shape.push_back(tensor.dimension(axis));
  found.strides = found.shape;
  index stride = 1;
  for (int k = 0; k < rank; ++k) {
    const int axis = column_major ? k : rank - 1 - k;
    found.strides[axis] = stride;
    stride *= found.shape[axis];
  }
  return found;
}

template <class Range>
auto place_range(Range& range) {
  auto* data = std::data(range);
  const auto size = static_cast<index>(std::size(range));
  bool dense = true;
  if constexpr (has_shape_list<Range>) {
    dense = std::size(range.shape()) == 1;
  } else if constexpr (!contiguous<Range> && requires { &range[0] == data; }) {
    dense = size == 0 || (&range[0] == data && &range[size - 1] == data + (size - 1));
  }
  if (!dense) {
    refuse("this array is not one dense run of elements; give bkma::view(pointer, shape, strides)");
  }
  return placed(data, {size}, {1});
}

template <class Array>
auto place_elements(Array& array) {
  if constexpr (eigen_tensor<Array>) {
    return place_tensor(array);
  } else if constexpr (has_extents_and_strides<Array>) {
    return place_by_extents(array);
  } else if constexpr (!eigen_matrix<Array>) {
    return place_range(array);
  } else if constexpr (Array::IsVectorAtCompileTime != 0) {
    return placed(array.data(), {array.size()}, {array.innerStride()});
  } else {
    return placed(array.data(), {array.rows(), array.cols()},
                  {array.rowStride(), array.colStride()});
  }
}

/// Whether the elements end with the array. A container's elements are const when it is, and
/// unlike a span that does the same, it cannot be made from a pointer and a size.
template <class Array>
constexpr bool owns_elements() {
  if constexpr (eigen_matrix<Array>) {
    return std::is_base_of_v<typename Array::PlainObject, Array>;
  } else if constexpr (has_data<Array> && has_data<const Array>) {
    using pointer = decltype(std::data(std::declval<Array&>()));
    using const_pointer = decltype(std::data(std::declval<const Array&>()));
    constexpr bool is_span = requires(pointer data, std::size_t size) { Array{data, size}; };
    // NOLINTNEXTLINE(modernize-type-traits): for other types, tuple_size_v is a hard error.
    constexpr bool is_std_array = requires { std::tuple_size<Array>::value; };
    return is_std_array || (!std::is_same_v<pointer, const_pointer> && !is_span) ||
           std::is_same_v<Array, std::initializer_list<std::remove_cvref_t<decltype(*pointer{})>>>;
  } else {
    return false;
  }
}

/// `Array` is as a forwarding reference deduces it.
template <class Array>
concept temporary_array =
    !std::is_lvalue_reference_v<Array> && owns_elements<std::remove_cvref_t<Array>>();

/// Any other temporary frees memory when it ends. A Kokkos::View shares its memory with its copies.
template <class Array>
concept may_be_temporary =
    std::is_trivially_destructible_v<Array> || has_extents_and_strides<Array>;

template <class Array>
auto report_temporary() {
  static_assert(sizeof(Array) == 0,
                "this array is a temporary, and its memory would be gone before the work runs; "
                "name it");
}

}  // namespace bkma::detail
