// Stand-ins for std::mdspan and for Kokkos's View over it, with the members that bkma looks at.
#pragma once

#include <cstddef>
#include <memory>

namespace mock {

template <class T>
struct default_accessor {
  T& access(T* data, std::size_t k) const { return data[k]; }
};

struct extents {
  static constexpr std::size_t rank() { return 2; }
};

/// Two rows and three columns, column by column.
struct layout {
  bool is_strided() const { return strided; }
  std::size_t operator()(std::size_t row, std::size_t column) const {
    return origin + row + 2 * column;
  }

  std::size_t origin = 0;
  bool strided = true;
};

struct column_major {
  static constexpr std::size_t rank() { return 2; }
  static std::size_t size() { return 6; }
  static std::size_t extent(std::size_t axis) { return axis == 0 ? 2 : 3; }
  static std::size_t stride(std::size_t axis) { return axis == 0 ? 1 : 2; }
};

template <class T, class Extents, class Layout = layout, class Accessor = default_accessor<T>>
struct mdspan : column_major {
  using extents_type = Extents;
  using accessor_type = Accessor;

  T* const& data_handle() const { return values; }
  Accessor accessor() const { return {}; }
  Layout mapping() const { return places; }

  T* values = nullptr;
  Layout places = {};
};

struct kokkos_view : column_major {
  const std::shared_ptr<double[]>& data_handle() const { return values; }
  double* data() const { return values.get(); }

  std::shared_ptr<double[]> values;
};

}  // namespace mock
