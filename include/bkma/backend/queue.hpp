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

/// A device, and an order for the work given to it. Copies share both.
class queue {
 public:
  /// A GPU if this file's compiler can build for one that is present, else the CPU.
  template <class Toolchain = detail::toolchain>
  queue() : device_(detail::open_device<Toolchain>("auto")) {}

  /// "auto", "gpu", "cpu[:THREADS]", "cuda[:INDEX]", "hip[:INDEX]", "omp[:INDEX]" or
  /// "sycl[:gpu|:cpu|:INDEX]". A back end or a device that is absent is an error.
  template <class Toolchain = detail::toolchain>
  explicit queue(std::string_view device) : device_(detail::open_device<Toolchain>(device)) {}

  explicit queue(std::shared_ptr<detail::device> device) : device_(std::move(device)) {}

  bkma::backend backend() const { return device_->kind(); }
  std::string name() const { return device_->name(); }
  const device_limits& limits() const { return device_->limits(); }

  /// Waits for the work given so far, and throws if an operator that this thread ran broke its
  /// reach. It also throws for threads that have ended, and for all if this one has run nothing.
  void wait() const {
    device_->synchronize();
    device_->report_broken_reach(true);
  }

 private:
  friend detail::device& detail::device_of(const queue& on);

  std::shared_ptr<detail::device> device_;
};

inline detail::device& detail::device_of(const queue& on) { return *on.device_; }

/// As `queue(device)`, with the back ends of the compiled library instead of this file's. It lets a
/// file built by a host compiler run the built-in operators on a GPU.
queue library_queue(std::string_view device = "auto");

}  // namespace bkma
