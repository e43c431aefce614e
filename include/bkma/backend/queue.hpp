#pragma once

#include <bkma/backend/cpu/device.hpp>
#include <bkma/backend/device_name.hpp>
#include <bkma/backend/toolchain.hpp>

namespace bkma {

class queue;

namespace detail {

device& device_of(const queue& on);

template <class Toolchain>
BKMA_DETAIL_RARE std::shared_ptr<device> open_device(std::string_view text,
                                                     std::optional<int> process = std::nullopt) {
  using launcher = typename Toolchain::launcher;
  const device_name name(text, process);
  if constexpr (!std::is_void_v<launcher>) {
    if (name.backend == to_string(launcher::kind)) return launcher::open(name);
    if (text == "gpu" || (text == "auto" && launcher::has_gpu()))
      return launcher::open_gpu(process);
  }
  if (name.backend == "cpu" || text == "auto") {
    const auto all = static_cast<int>(Toolchain::threads::available());
    // Not make_shared, which takes longer to compile.
    return std::shared_ptr<device>(new cpu::host_device(name.number(all, 1)));
  }
  refuse_device(name);
}

}  // namespace detail

/// A device, and an order for the work given to it. Patterns, plans and arrays take one as their
/// first argument. Copies of a queue share both the device and the order.
///
/// Under CUDA, HIP and SYCL, a call returns before its work is done; `wait` waits for it. On the
/// CPU the work is done when the call returns. Threads may share a queue; see
/// docs/reference.md#thread-safety.
class queue {
 public:
  /// Opens a GPU if one is present and this file is compiled for it, and otherwise the CPU.
  template <class Toolchain = detail::toolchain>
  queue() : device_(detail::open_device<Toolchain>("auto")) {}

  /// Opens the device with this name: "auto", "gpu", "cpu[:THREADS]", "cuda[:INDEX]",
  /// "hip[:INDEX]", "omp[:INDEX]" or "sycl[:gpu|:cpu|:INDEX]". Throws if the device is absent, or
  /// if this file is not compiled for its back end.
  template <class Toolchain = detail::toolchain>
  explicit queue(std::string_view device) : device_(detail::open_device<Toolchain>(device)) {}

  explicit queue(std::shared_ptr<detail::device> device) : device_(std::move(device)) {}

  /// The back end that the queue uses.
  bkma::backend backend() const { return device_->kind(); }
  /// The device's name, for people to read.
  std::string name() const { return device_->name(); }
  /// The device's sizes, such as its memory and its number of multiprocessors.
  const device_limits& limits() const { return device_->limits(); }

  /// Waits for all the work given to the queue so far.
  ///
  /// Throws `error_kind::broken_reach` if an operator that this thread ran read further than its
  /// `reach`. That error also comes here for threads that have ended, and for any thread if this
  /// one has run nothing.
  void wait() const {
    device_->synchronize();
    device_->report_broken_reach(true);
  }

 private:
  friend detail::device& detail::device_of(const queue& on);

  std::shared_ptr<detail::device> device_;
};

inline detail::device& detail::device_of(const queue& on) { return *on.device_; }

/// Opens a device as `queue(device)` does, but with the back ends of the compiled library instead
/// of this file's. It lets a file that a host compiler builds run the built-in operators on a GPU.
/// Link `bkma::bkma`.
queue library_queue(std::string_view device = "auto");

}  // namespace bkma
