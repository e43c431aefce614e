#include "buffer.hpp"

#include "interpreter.hpp"

#include <bkma/core/line_table.hpp>

#include <algorithm>

namespace bkma::python {
namespace {

namespace nb = nanobind;

buffer::any_view view_of_tensor(const nb::ndarray<nb::ro>& array, bool as_bfloat16) {
  const dims shape(std::span(array.shape_ptr(), array.ndim()));
  dims strides(std::span(array.stride_ptr(), array.ndim()));
  // CuPy divides a negative stride's bytes as an unsigned number. Multiplying back restores the
  // sign.
  for (int axis = 0; axis < strides.rank(); ++axis) {
    strides[axis] =
        static_cast<index>(static_cast<std::uint64_t>(strides[axis]) * array.itemsize()) /
        static_cast<index>(array.itemsize());
  }
  void* data = const_cast<void*>(array.data());
  const auto code = static_cast<nb::dlpack::dtype_code>(array.dtype().code);
  if (array.itemsize() == 2 && (as_bfloat16 || code == nb::dlpack::dtype_code::Bfloat))
    return view(static_cast<bfloat16*>(data), shape, strides);
  if (code == nb::dlpack::dtype_code::Float) {
    if (array.itemsize() == 2) return view(static_cast<float16*>(data), shape, strides);
    if (array.itemsize() == 4) return view(static_cast<float*>(data), shape, strides);
    if (array.itemsize() == 8) return view(static_cast<double*>(data), shape, strides);
  }
  throw nb::type_error("the array's elements are not floating-point numbers");
}

}  // namespace

buffer::buffer(const nb::ndarray<nb::ro>& array, bool as_bfloat16, device_number managed_on)
    : owner_(array), values_(view_of_tensor(array, as_bfloat16)), managed_on_(managed_on) {
  note_caller();
}

buffer buffer::empty(const std::vector<index>& shape, bool of_doubles) const {
  const nb::dlpack::dtype type = of_doubles ? nb::dtype<double>() : owner_.dtype();
  const index item = type.bits / 8;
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

const dims& buffer::shape() const {
  return std::visit([](const auto& array) -> const dims& { return array.shape(); }, values_);
}

const dims& buffer::strides() const {
  return std::visit([](const auto& array) -> const dims& { return array.strides(); }, values_);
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

coefficients buffer::copied() const {
  std::vector<double> numbers;
  std::visit(
      [&]<class T>(const view<T>& array) {
        const line_table rows(array.rank() > 0 ? array : view(array.data(), {1}),
                              std::max(array.rank() - 1, 0));
        for (index line = 0; std::ssize(numbers) < array.size(); ++line) {
          for (index i = 0; i < rows[line].size(); ++i) {
            // NumPy's arrays need not be aligned.
            T value;
            std::memcpy(&value, &rows[line][i], sizeof value);
            numbers.push_back(static_cast<accumulator_t<T>>(value));
          }
        }
      },
      values_);
  return {std::move(numbers), shape()};
}

coefficients buffer::viewed() const {
  return std::visit([](const auto& array) { return coefficients(array); }, values_);
}

}  // namespace bkma::python
