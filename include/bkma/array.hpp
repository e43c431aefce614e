#pragma once

#include <bkma/backend/queue.hpp>
#include <bkma/core/view.hpp>

#include <span>
#include <vector>

namespace bkma {

/// A dense row-major array that owns its memory on a queue's device. It can be moved, but not
/// copied.
///
/// `bkma::array<double> f(queue, {4, 2})` has 4 rows of 2 elements. On a GPU the host cannot read
/// them directly, so use `copy_from`, `copy_to` and `to_vector`.
template <class T>
class array {
 public:
  /// Allocates an array whose elements are not initialised.
  array(queue on, const dims& shape)
      : queue_(std::move(on)),
        layout_(nullptr, shape),
        memory_(size() == 0 ? nullptr : detail::device_of(queue_).allocate(bytes())) {}

  /// Allocates an array, and fills it with the host's `values`, in row-major order.
  array(queue on, const dims& shape, std::span<const T> values) : array(std::move(on), shape) {
    copy_from(values);
  }

  array(array&&) noexcept = default;
  array& operator=(array&&) noexcept = default;
  array(const array&) = delete;
  array& operator=(const array&) = delete;
  ~array() = default;

  /// The address of the first element, in the device's memory.
  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }
  /// The extent of each axis.
  const dims& shape() const { return layout_.shape(); }
  /// The distance between neighbours along each axis, counted in elements.
  const dims& strides() const { return layout_.strides(); }
  /// The number of elements.
  index size() const { return layout_.size(); }
  /// `memory_kind::gpu` if the queue is on a GPU, and otherwise `memory_kind::unknown`.
  memory_kind memory() const {
    return queue_.limits().gpu ? memory_kind::gpu : memory_kind::unknown;
  }

  /// Fills the array from `size()` values in host memory, after the queue's earlier work. Returns
  /// when the copy is done.
  void copy_from(std::span<const T> values) {
    copy(data(), values.data(), values.size(), detail::transfer::to_device);
  }

  /// Waits for the queue, and copies the array to `size()` values in host memory.
  void copy_to(std::span<T> values) const {
    copy(values.data(), data(), values.size(), detail::transfer::to_host);
  }

  /// Waits for the queue, and returns the elements in row-major order.
  std::vector<T> to_vector() const {
    std::vector<T> values(static_cast<std::size_t>(size()));
    copy_to(values);
    return values;
  }

 private:
  index bytes() const { return size() * static_cast<index>(sizeof(T)); }

  void copy(T* to, const T* from, std::size_t count, detail::transfer way) const {
    if (static_cast<index>(count) != size()) {
      detail::refuse("an array of shape ", to_string(shape()), " has ", size(),
                     " elements, but the host's buffer has ", count);
    }
    if (count > 0) detail::device_of(queue_).copy(to, from, bytes(), way);
    detail::device_of(queue_).synchronize();
    // A thread that fills an array is not waiting for other threads' results.
    detail::device_of(queue_).report_broken_reach(way == detail::transfer::to_host);
  }

  queue queue_;
  view<T> layout_;
  std::shared_ptr<void> memory_;
};

}  // namespace bkma
