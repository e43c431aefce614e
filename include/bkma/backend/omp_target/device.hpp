// An OpenMP device. A launch returns when its work is done.
#pragma once

#include <bkma/backend/reach_flags.hpp>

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

/// OpenMP has no host memory that kernels can write, so these are copied to and fro.
class offloaded_reach_flags final : public reach_flags {
 public:
  offloaded_reach_flags(device& where, std::shared_ptr<void> memory)
      : reach_flags(std::move(memory)), device_(where) {
    device_.copy(words(), seen_, bytes, transfer::to_device);
  }

 protected:
  const unsigned* read() override {
    device_.copy(seen_, words(), bytes, transfer::to_host);
    return seen_;
  }

  void clear(std::size_t word) override {
    seen_[word] = 0;
    device_.copy(words() + word, seen_ + word, sizeof(unsigned), transfer::to_device);
  }

 private:
  device& device_;
  unsigned seen_[count] = {};
};

class offload_device final : public device {
 public:
  offload_device(int number, const device_limits& limits)
      : number_(number),
        limits_(limits),
        flag_memory_(allocate(reach_flags::bytes)),
        broken_reaches_(std::make_unique<offloaded_reach_flags>(*this, flag_memory_)),
        shares_memory_(host_can_read(flag_memory_.get())) {}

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
  void synchronize() override {
    unsigned unused = 0;
    copy(&unused, flag_memory_.get(), sizeof unused, transfer::to_host);
  }

  void check_address(const void* address, const char* argument) const override {
    if (!shares_memory_ && host_can_read(address)) refuse_host_memory(argument, *this);
  }

  reach_flags* broken_reaches() const override { return broken_reaches_.get(); }

 private:
  int number_;
  device_limits limits_;
  std::shared_ptr<void> flag_memory_;
  std::unique_ptr<reach_flags> broken_reaches_;
  bool shares_memory_;
};

}  // namespace bkma::detail::omp_target
