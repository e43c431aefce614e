#pragma once

#include <bkma/core/complex.hpp>
#include <bkma/core/view.hpp>
#include <bkma/float16.hpp>

#include <cstring>
#include <memory>
#include <variant>
#include <vector>

namespace bkma {
namespace detail {

/// The same memory, with the element type that the library's kernels have.
template <class T>
auto for_kernels(const view<T>& array) {
  if constexpr (complex_number<std::remove_const_t<T>>) {
    using number = kernel_complex<std::remove_const_t<T>>;
    using element = std::conditional_t<std::is_const_v<T>, const number, number>;
    return view(reinterpret_cast<element*>(array.data()), array.shape(), array.strides(),
                array.memory());
  } else {
    return array;
  }
}

struct complex_coefficients {
  /// Empty for an array on the device.
  std::vector<complex<double>> on_host;
  std::variant<view<const complex<double>>, view<const complex<float>>> values;
};

}  // namespace detail

/// Numbers that a built-in operator reads, such as its weights. You rarely name this type: give a
/// number, a list such as `{1, -2, 1}`, a `std::vector`, or an array on the queue's device.
///
/// A plan keeps its own copy of the first three, and reads an array again in each run. The numbers
/// need not have the type of the lines, but only complex lines take complex ones.
class coefficients {
 public:
  /// A view of real numbers of any of the four types.
  using any_view = std::variant<view<const double>, view<const float>, view<const float16>,
                                view<const bfloat16>>;

  /// Values on the host, in row-major order, with this shape.
  coefficients(std::vector<double> values, const dims& shape)
      : host_(new std::vector<double>(std::move(values))),
        values_(view(host_->data(), shape)),
        shape_(shape) {
    check_count(host_->size());
  }

  template <complex_number Z>
  coefficients(const std::vector<Z>& values, const dims& shape) : shape_(shape) {
    check_count(values.size());
    std::vector<detail::complex<double>> wide;
    for (const Z& value : values) {
      detail::kernel_complex<Z> parts;
      std::memcpy(&parts, static_cast<const void*>(&value), sizeof parts);
      wide.emplace_back(parts);
    }
    const view<const detail::complex<double>> all(wide.data(), shape);
    complex_ = std::make_shared<detail::complex_coefficients>(
        detail::complex_coefficients{std::move(wide), all});
  }

  /// One number, a list or a vector on the host. The numbers may be real or complex.
  coefficients(double value) : coefficients({value}, dims{}) {}
  coefficients(std::initializer_list<double> values) : coefficients(std::vector(values)) {}

  template <class V>
  coefficients(const std::vector<V>& values)
      : coefficients({values.begin(), values.end()}, {std::ssize(values)}) {}

  template <complex_number Z>
  coefficients(const Z& value) : coefficients(std::vector{value}, dims{}) {}
  template <complex_number Z>
  coefficients(std::initializer_list<Z> values) : coefficients(std::vector(values)) {}
  template <complex_number Z>
  coefficients(const std::vector<Z>& values) : coefficients(values, {std::ssize(values)}) {}

  /// An array on the queue's device. A plan refers to its memory, and reads it in each run.
  template <class Array>
    requires(detail::strided_array<Array> || requires(Array array) { array.strides(); })
  coefficients(Array&& array)  // NOLINT(bugprone-forwarding-reference-overload): constrained.
      : coefficients(on_device{}, view_of(std::forward<Array>(array))) {
    if constexpr (detail::temporary_array<Array> && !detail::has_extents_and_strides<Array>)
      detail::report_temporary<std::remove_cvref_t<Array>>();
  }

  /// Whether the numbers are complex.
  bool is_complex() const { return complex_ != nullptr; }

  /// The values if they are on the host, or null for an array on the device. Throws if they are
  /// complex.
  const std::vector<double>* on_host() const { return real().host_.get(); }
  /// A view of the values, wherever they are. Throws if they are complex.
  const any_view& values() const { return real().values_; }
  const detail::complex_coefficients& detail_complex() const { return *complex_; }

  /// The extent of each axis. One number has no axes.
  const dims& shape() const { return shape_; }

 private:
  struct on_device {};

  template <class V>
  coefficients(on_device /*where*/, const view<V>& array) : shape_(array.shape()) {
    if constexpr (complex_number<std::remove_const_t<V>>) {
      complex_ = std::make_shared<detail::complex_coefficients>(
          detail::complex_coefficients{{}, detail::for_kernels(view<const V>(array))});
    } else {
      values_ = view<const V>(array);
    }
  }

  void check_count(std::size_t count) const {
    if (detail::checked_size(shape_, sizeof(double)) != static_cast<index>(count))
      detail::refuse(count, " coefficients do not have the shape ", to_string(shape_));
  }

  const coefficients& real() const {
    if (is_complex()) {
      detail::refuse(
          "an array of shape ", to_string(shape_),
          " holds complex numbers where real ones are needed; "
          "only filters, recurrences and solves of complex lines take complex coefficients");
    }
    return *this;
  }

  std::shared_ptr<const std::vector<double>> host_;
  std::shared_ptr<const detail::complex_coefficients> complex_;
  any_view values_ = view<const double>(nullptr, {});
  dims shape_;
};

}  // namespace bkma
