// What every back end gives the host. Files built by different compilers share this interface, so
// nothing in it may depend on the compiler.
#pragma once

#include <bkma/core/device_limits.hpp>
#include <bkma/core/error.hpp>

#include <memory>
#include <string>

namespace bkma {

/// The programming model through which a queue reaches its device.
enum class backend : std::uint8_t {
  /// The host's cores.
  cpu,
  /// An NVIDIA GPU, through CUDA.
  cuda,
  /// An AMD GPU, through HIP.
  hip,
  /// Any SYCL device.
  sycl,
  /// A GPU, through OpenMP offload.
  omp
};

/// The back end's name, as `queue` takes it: "cpu", "cuda", "hip", "sycl" or "omp".
constexpr const char* to_string(backend which) {
  constexpr const char* names[] = {"cpu", "cuda", "hip", "sycl", "omp"};
  return names[static_cast<int>(which)];
}

namespace detail {

inline constexpr index allocation_alignment = 256;

enum class transfer : std::uint8_t { to_device, to_host, within_device };

[[noreturn]] inline void fail_for_reach(const char* which_operator) {
  fail(error_kind::broken_reach, which_operator,
       " reached further along its line than it declared, so some results are wrong; "
       "raise its reach, or max_shift");
}

/// Whose kernels broke a reach.
enum class culprit : std::uint8_t { nobody, another_thread, this_thread };

/// How a GPU tells of a broken reach. `reach_flags` has the rules.
class reach_reports {
 public:
  reach_reports() = default;
  reach_reports(const reach_reports&) = delete;
  reach_reports& operator=(const reach_reports&) = delete;
  virtual ~reach_reports() = default;

  /// The word that this thread's kernels set.
  virtual unsigned* for_this_thread() = 0;
  virtual culprit take(bool for_others) = 0;
};

class device {
 public:
  device() = default;
  device(const device&) = delete;
  device& operator=(const device&) = delete;
  virtual ~device() = default;

  virtual backend kind() const = 0;
  virtual std::string name() const = 0;
  virtual const device_limits& limits() const = 0;

  /// Memory for an array, usable from any stream at once.
  virtual std::shared_ptr<void> allocate(index bytes) = 0;
  /// Memory for a plan. Getting and releasing it are ordered with the queue's work and do not
  /// block.
  virtual std::shared_ptr<void> allocate_scratch(index bytes) = 0;
  /// Ordered with the queue's work.
  virtual void copy(void* to, const void* from, index bytes, transfer way) = 0;
  virtual void synchronize() = 0;
  /// Refuses an address that kernels cannot use.
  virtual void check_address(const void* address, const char* argument) const = 0;

  /// Null on the CPU, where the call itself reports a broken reach.
  virtual reach_reports* broken_reaches() const = 0;

  /// Throws if finished work broke a reach. `reach_flags::take` says whose work counts.
  void report_broken_reach(bool for_others = false) const {
    if (broken_reaches() == nullptr) return;
    const culprit found = broken_reaches()->take(for_others);
    if (found == culprit::this_thread) fail_for_reach("an operator");
    if (found == culprit::another_thread) fail_for_reach("an operator that another thread ran");
  }
};

[[noreturn]] inline void refuse_host_memory(const char* argument, const device& owner) {
  refuse(argument, " is host memory, but the queue runs on ", owner.name(),
         "; copy it into a bkma::array, or use a CPU queue");
}

[[noreturn]] inline void refuse_fp64(const device& owner) {
  refuse(owner.name(), " has no FP64 arithmetic; use float in the arrays and in the operator, ",
         "or choose another device");
}

inline void check_device_number(const char* family, int number, int count) {
  if (number < 0 || number >= count) {
    fail(error_kind::device, family, " device ", number, " does not exist: this machine has ",
         count, ", numbered from 0");
  }
}

inline void check_fits_memory(index bytes, const device& owner) {
  if (bytes > owner.limits().memory_bytes) {
    fail(error_kind::out_of_memory, "cannot allocate ", bytes, " bytes: ", owner.name(), " has ",
         owner.limits().memory_bytes, " bytes of memory; use a smaller shape");
  }
}

}  // namespace detail
}  // namespace bkma
