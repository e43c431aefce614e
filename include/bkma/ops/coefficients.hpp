#pragma once

#include <bkma/core/view.hpp>
#include <bkma/float16.hpp>

#include <memory>
#include <variant>
#include <vector>

namespace bkma {

/// Numbers that a built-in operator reads. They need not have the type of its lines.
class coefficients {
 public:
  using any_view = std::variant<view<const double>, view<const float>, view<const float16>,
                                view<const bfloat16>>;

  /// Values on the host, in row-major order. A plan keeps its own copy.
  coefficients(std::vector<double> values, const dims& shape)
      : host_(new std::vector<double>(std::move(values))),
        values_(view(host_->data(), shape)),
        shape_(shape) {
    if (detail::checked_size(shape, sizeof(double)) != std::ssize(*host_))
      detail::refuse(host_->size(), " coefficients do not have the shape ", to_string(shape));
  }

  coefficients(double value) : coefficients({value}, dims{}) {}
  coefficients(std::initializer_list<double> values) : coefficients(std::vector(values)) {}

  template <class V>
  coefficients(const std::vector<V>& values)
      : coefficients({values.begin(), values.end()}, {std::ssize(values)}) {}

  /// An array on the queue's device. A plan refers to its memory, and reads it in each run.
  template <class Array>
    requires(detail::strided_array<Array> || requires(Array array) { array.strides(); })
  coefficients(Array&& array)  // NOLINT(bugprone-forwarding-reference-overload): constrained.
      : coefficients(on_device{}, view_of(std::forward<Array>(array))) {
    if constexpr (detail::temporary_array<Array> && !detail::has_extents_and_strides<Array>)
      detail::report_temporary<std::remove_cvref_t<Array>>();
  }

  /// Null for an array on the device.
  const std::vector<double>* on_host() const { return host_.get(); }
  const any_view& values() const { return values_; }

  const dims& shape() const { return shape_; }

 private:
  struct on_device {};

  template <class V>
  coefficients(on_device /*where*/, const view<V>& array)
      : values_(view<const V>(array)), shape_(array.shape()) {}

  std::shared_ptr<const std::vector<double>> host_;
  any_view values_;
  dims shape_;
};

}  // namespace bkma
