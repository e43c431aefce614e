#pragma once

#include <bkma/backend/cpu/device.hpp>
#include <bkma/backend/toolchain.hpp>

#include <charconv>
#include <string_view>

namespace bkma {

class queue;

namespace detail {

device& device_of(const queue& on);

/// The N of "name:N", or `otherwise` when there is no colon.
inline int device_number(std::string_view text, int otherwise, int least) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return otherwise;
  int number = 0;
  const char* last = text.data() + text.size();
  const auto [end, status] = std::from_chars(text.data() + colon + 1, last, number);
  if (status != std::errc{} || end != last || number < least || number > 4096) {
    refuse("device '", text, "' needs a number from ", least, " to 4096 after its colon");
  }
  return number;
}

template <class Toolchain>
std::shared_ptr<device> open_device(std::string_view text) {
  using launcher = typename Toolchain::launcher;
  const std::string_view name = text.substr(0, text.find(':'));
  if constexpr (!std::is_void_v<launcher>) {
    if (name == to_string(launcher::kind) || (text == "auto" && launcher::any_device())) {
      return launcher::open(device_number(text, 0, 0));
    }
  }
  if (name == "cpu" || text == "auto") {
    const auto all = static_cast<int>(Toolchain::threads::available());
    return std::make_shared<cpu::host_device>(device_number(text, all, 1));
  }
  if (name == "cuda") {
    fail(
        error_kind::device,
        "the CUDA back end is not built in: install the CUDA toolkit and compile with nvcc, or use "
        "the CPU");
  }
  refuse("unknown device '", text, "'; choose auto, cpu, cpu:THREADS, cuda or cuda:INDEX");
}

}  // namespace detail

/// A device, and an order for the work given to it. Copies share both.
class queue {
 public:
  /// A GPU if this file's compiler can build for one that is present, else the CPU.
  template <class Toolchain = detail::toolchain>
  queue() : device_(detail::open_device<Toolchain>("auto")) {}

  /// "auto", "cpu", "cpu:THREADS", "cuda" or "cuda:INDEX". A GPU that is absent is an error.
  template <class Toolchain = detail::toolchain>
  explicit queue(std::string_view device) : device_(detail::open_device<Toolchain>(device)) {}

  explicit queue(std::shared_ptr<detail::device> device) : device_(std::move(device)) {}

  bkma::backend backend() const { return device_->kind(); }
  std::string name() const { return device_->name(); }
  const device_limits& limits() const { return device_->limits(); }

  /// Waits for the work given so far, and throws if an operator broke its reach in it.
  void wait() const {
    device_->synchronize();
    device_->report_broken_reach();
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
