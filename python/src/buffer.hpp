// A framework's array, seen through DLPack.
#pragma once

#include "devices.hpp"
#include "running.hpp"

#include <bkma/ops/coefficients.hpp>

#include <nanobind/ndarray.h>

namespace bkma::python {

class buffer {
 public:
  using any_view = std::variant<view<double>, view<float>, view<float16>, view<bfloat16>>;

  /// The package has already decided whether it may be written. NumPy can pass bfloat16 only as
  /// 16-bit integers, which `as_bfloat16` undoes. DLPack does not say where managed memory is
  /// worked on, so `managed_on` does.
  buffer(const nanobind::ndarray<nanobind::ro>& array, bool as_bfloat16, device_number managed_on);

  /// New memory of this one's type and device, for a framework whose own arrays cannot be written.
  buffer empty(const std::vector<index>& shape, bool of_doubles) const;
  nanobind::ndarray<nanobind::jax> to_jax() const;

  const any_view& values() const { return values_; }
  const dims& shape() const;
  const dims& strides() const;
  device_number device() const;

  /// The numbers, in row-major order. For a buffer on the CPU.
  coefficients copied() const;
  coefficients viewed() const;

  progress reached = progress::untouched;

 private:
  nanobind::ndarray<nanobind::ro> owner_;
  any_view values_;
  device_number managed_on_;
};

}  // namespace bkma::python
