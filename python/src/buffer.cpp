#include "buffer.hpp"

#include "interpreter.hpp"

#include <algorithm>

namespace bkma::python {
namespace {

namespace nb = nanobind;

view<std::byte> first_bytes_of(const nb::ndarray<nb::ro>& array) {
  const dims shape(std::span(array.shape_ptr(), array.ndim()));
  dims strides(std::span(array.stride_ptr(), array.ndim()));
  // CuPy divides a negative stride's bytes as an unsigned number. Multiplying back restores the
  // sign.
  for (int axis = 0; axis < strides.rank(); ++axis) {
    strides[axis] =
        static_cast<index>(static_cast<std::uint64_t>(strides[axis]) * array.itemsize()) /
        static_cast<index>(array.itemsize());
  }
  return {static_cast<std::byte*>(const_cast<void*>(array.data())), shape, strides};
}

/// Copies the elements from `first` on, which need not be aligned, and returns where they end.
std::byte* copy_elements(std::byte* to, const buffer& array, const std::byte* first, int axis = 0) {
  const index bytes = array.element_bytes();
  if (axis == array.shape().rank()) return std::copy_n(first, bytes, to);
  for (index i = 0; i < array.shape()[axis]; ++i)
    to = copy_elements(to, array, first + i * array.strides()[axis] * bytes, axis + 1);
  return to;
}

nb::dlpack::dtype type_of(int code, int element_bytes) {
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * element_bytes), 1};
}

}  // namespace

buffer::buffer(const nb::ndarray<nb::ro>& array, bool as_bfloat16, device_number managed_on)
    : owner_(array),
      type_(array.dtype()),
      first_bytes_(first_bytes_of(array)),
      managed_on_(managed_on) {
  if (as_bfloat16) type_.code = static_cast<std::uint8_t>(nb::dlpack::dtype_code::Bfloat);
  note_caller();
}

buffer::any_view buffer::values() const {
  void* data = first_bytes_.data();
  const auto code = static_cast<nb::dlpack::dtype_code>(type_.code);
  if (code == nb::dlpack::dtype_code::Bfloat)
    return view(static_cast<bfloat16*>(data), shape(), strides());
  if (code == nb::dlpack::dtype_code::Float) {
    if (element_bytes() == 2) return view(static_cast<float16*>(data), shape(), strides());
    if (element_bytes() == 4) return view(static_cast<float*>(data), shape(), strides());
    if (element_bytes() == 8) return view(static_cast<double*>(data), shape(), strides());
  }
  if (code == nb::dlpack::dtype_code::Complex) {
    if (element_bytes() == 8)
      return view(static_cast<detail::complex<float>*>(data), shape(), strides());
    if (element_bytes() == 16)
      return view(static_cast<detail::complex<double>*>(data), shape(), strides());
  }
  throw nb::type_error("the array's elements are not floating-point numbers");
}

buffer buffer::at(std::uintptr_t address, const std::vector<std::size_t>& shape, int code,
                  int element_bytes, int card) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {nb::ndarray<nb::ro>(reinterpret_cast<const void*>(address), shape.size(), shape.data(),
                              nb::none(), nullptr, type_of(code, element_bytes),
                              card < 0 ? nb::device::cpu::value : nb::device::cuda::value,
                              std::max(card, 0)),
          false, std::nullopt};
}

buffer buffer::empty(const std::vector<index>& shape, int code, int element_bytes) const {
  const index item = element_bytes;
  const nb::dlpack::dtype type = type_of(code, element_bytes);
  const index bytes = std::max<index>(1, detail::checked_size(dims(shape), item)) * item;
  using memory = std::shared_ptr<void>;
  auto held = std::make_unique<memory>(detail::device_of(queue_on(device(), 0)).allocate(bytes));
  const void* data = held->get();
  const nb::capsule owner(held.release(),
                          [](void* unused) noexcept { delete static_cast<memory*>(unused); });
  const std::vector<std::size_t> extents(shape.begin(), shape.end());
  return {nb::ndarray<nb::ro>(data, extents.size(), extents.data(), owner, nullptr, type,
                              owner_.device_type(), owner_.device_id()),
          false, managed_on_};
}

nb::ndarray<nb::jax> buffer::to_jax() const {
  const std::vector<std::size_t> extents(shape().begin(), shape().end());
  return {const_cast<void*>(owner_.data()),
          extents.size(),
          extents.data(),
          nb::find(*this),
          nullptr,
          owner_.dtype(),
          owner_.device_type(),
          owner_.device_id()};
}

device_number buffer::device() const {
  switch (owner_.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value: return std::nullopt;
    case nb::device::cuda::value: return owner_.device_id();
    case nb::device::cuda_managed::value: return managed_on_;
    default:
      throw nb::value_error("an array is on a device that is neither the CPU nor a CUDA card");
  }
}

std::vector<std::uint32_t> buffer::copied_words() const {
  const index bytes = first_bytes_.size() * element_bytes();
  std::vector<std::uint32_t> words(
      static_cast<std::size_t>(detail::divide_up(bytes, sizeof(std::uint32_t))));
  copy_elements(reinterpret_cast<std::byte*>(words.data()), *this, first_bytes_.data());
  return words;
}

coefficients buffer::copied() const {
  return std::visit(
      [&]<class T>(const view<T>& array) -> coefficients {
        std::vector<T> dense(static_cast<std::size_t>(array.size()));
        copy_elements(reinterpret_cast<std::byte*>(dense.data()), *this, first_bytes_.data());
        if constexpr (complex_number<T>) {
          return {dense, shape()};
        } else {
          std::vector<double> numbers;
          numbers.reserve(dense.size());
          for (const T value : dense) numbers.push_back(static_cast<accumulator_t<T>>(value));
          return {std::move(numbers), shape()};
        }
      },
      values());
}

coefficients buffer::viewed() const {
  return std::visit([](const auto& array) { return coefficients(array); }, values());
}

}  // namespace bkma::python
