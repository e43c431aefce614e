// What every back end gives the host. Files built by different compilers share this interface, so
// nothing in it may depend on the compiler.
#pragma once

#include <bkma/core/device_limits.hpp>
#include <bkma/core/error.hpp>

#include <memory>
#include <string>

namespace bkma {

enum class backend : std::uint8_t { cpu, cuda };

constexpr const char* to_string(backend which) { return which == backend::cpu ? "cpu" : "cuda"; }

namespace detail {

inline constexpr index allocation_alignment = 256;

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
  /// Between any two of host and device, ordered with the queue's work.
  virtual void copy(void* to, const void* from, index bytes) = 0;
  virtual void synchronize() = 0;
  /// Refuses an address that kernels cannot use.
  virtual void check_address(const void* address, const std::string& argument) const = 0;

  /// Kernels set this word when an operator breaks its reach. The host can read it without a copy.
  virtual unsigned* broken_reach_flag() = 0;

  void report_broken_reach() {
    unsigned* flag = broken_reach_flag();
    if (__atomic_load_n(flag, __ATOMIC_RELAXED) == 0) return;
    __atomic_store_n(flag, 0U, __ATOMIC_RELAXED);
    fail(error_kind::broken_reach,
         "an operator reached further along its line than it declared, so some results are wrong; "
         "raise its reach, or max_shift");
  }
};

inline void check_fits_memory(index bytes, const device& owner) {
  if (bytes > owner.limits().memory_bytes) {
    fail(error_kind::out_of_memory, "cannot allocate ", bytes, " bytes: ", owner.name(), " has ",
         owner.limits().memory_bytes, " bytes of memory; use a smaller shape");
  }
}

}  // namespace detail
}  // namespace bkma
