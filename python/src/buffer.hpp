// A framework's array, seen through DLPack.
#pragma once

#include "devices.hpp"
#include "running.hpp"

#include <bkma/ops/coefficients.hpp>

#include <nanobind/ndarray.h>

namespace bkma::python {

class buffer {
 public:
  using any_view = std::variant<view<double>, view<float>, view<float16>, view<bfloat16>,
                                view<detail::complex<double>>, view<detail::complex<float>>>;

  /// The package has already decided whether it may be written. NumPy can pass bfloat16 only as
  /// 16-bit integers, which `as_bfloat16` undoes. DLPack does not say where managed memory is
  /// worked on, so `managed_on` does.
  buffer(const nanobind::ndarray<nanobind::ro>& array, bool as_bfloat16, device_number managed_on);

  /// Row-major memory that someone else keeps alive, on a card or, for -1, on the CPU.
  static buffer at(std::uintptr_t address, const std::vector<std::size_t>& shape, int code,
                   int element_bytes, int card);

  /// New memory on this one's device, for a framework whose own arrays cannot be written. `code` is
  /// DLPack's number for the kind of its elements.
  buffer empty(const std::vector<index>& shape, int code, int element_bytes) const;
  nanobind::ndarray<nanobind::jax> to_jax() const;

  /// For a buffer of floating-point or complex numbers.
  any_view values() const;
  /// For any buffer. The strides still count whole elements.
  const view<std::byte>& first_bytes() const { return first_bytes_; }
  index element_bytes() const { return static_cast<index>(owner_.itemsize()); }
  bool has_type_of(const buffer& other) const { return type_ == other.type_; }
  const dims& shape() const { return first_bytes_.shape(); }
  const dims& strides() const { return first_bytes_.strides(); }
  device_number device() const;

  /// These two give the elements of a buffer on the CPU, in row-major order.
  std::vector<std::uint32_t> copied_words() const;
  coefficients copied() const;
  coefficients viewed() const;

  progress reached = progress::untouched;

 private:
  nanobind::ndarray<nanobind::ro> owner_;
  nanobind::dlpack::dtype type_;
  view<std::byte> first_bytes_;
  device_number managed_on_;
};

}  // namespace bkma::python
