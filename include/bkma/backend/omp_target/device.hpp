// An OpenMP device. A launch returns when its work is done.
#pragma once

#include <bkma/backend/device.hpp>

#include <omp.h>
#include <unistd.h>

namespace bkma::detail::omp_target {

/// OpenMP cannot say whose an address is. The system can, without a fault, when it is asked to
/// send a byte from there.
inline bool host_can_read(const void* address) {
  int ends[2] = {};
  if (pipe(ends) != 0) fail(error_kind::device, "cannot check an address: too many open files");
  const bool sent = write(ends[1], address, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return sent;
}

class offload_device final : public device {
 public:
  offload_device(int number, const device_limits& limits)
      : number_(number), limits_(limits), broken_reach_(allocate(sizeof(unsigned))) {
    shares_memory_ = host_can_read(broken_reach_.get());
    clear_broken_reach();
  }

  int number() const { return number_; }

  backend kind() const override { return backend::omp; }
  std::string name() const override { return concat("OpenMP device ", number_); }
  const device_limits& limits() const override { return limits_; }

  std::shared_ptr<void> allocate(index bytes) override {
    check_fits_memory(bytes, *this);
    void* memory = omp_target_alloc(static_cast<std::size_t>(bytes), number_);
    if (memory == nullptr) {
      fail(error_kind::out_of_memory, "cannot allocate ", bytes, " bytes on ", name(),
           "; use a smaller shape");
    }
    return {memory, [number = number_](void* unused) { omp_target_free(unused, number); }};
  }

  std::shared_ptr<void> allocate_scratch(index bytes) override { return allocate(bytes); }

  void copy(void* to, const void* from, index bytes, transfer way) override {
    const int host = omp_get_initial_device();
    if (omp_target_memcpy(to, from, static_cast<std::size_t>(bytes), 0, 0,
                          way == transfer::to_host ? host : number_,
                          way == transfer::to_device ? host : number_) != 0) {
      fail(error_kind::device, "OpenMP could not copy ", bytes, " bytes on ", name());
    }
  }

  /// GCC may leave a copy within the device running, but not past a copy from it.
  void synchronize() override { static_cast<void>(read_broken_reach()); }

  void check_address(const void* address, const std::string& argument) const override {
    if (!shares_memory_ && host_can_read(address)) refuse_host_memory(argument, *this);
  }

  unsigned* broken_reach_flag() override { return static_cast<unsigned*>(broken_reach_.get()); }

  bool take_broken_reach() override {
    const bool broken = read_broken_reach();
    if (broken) clear_broken_reach();
    return broken;
  }

 private:
  bool read_broken_reach() {
    unsigned broken = 0;
    copy(&broken, broken_reach_.get(), sizeof broken, transfer::to_host);
    return broken != 0;
  }

  void clear_broken_reach() {
    const unsigned zero = 0;
    copy(broken_reach_.get(), &zero, sizeof zero, transfer::to_device);
  }

  int number_;
  device_limits limits_;
  std::shared_ptr<void> broken_reach_;
  bool shares_memory_ = false;
};

}  // namespace bkma::detail::omp_target
