#pragma once

#include <bkma/backend/cpu/simd.hpp>
#include <bkma/backend/cpu/system_file.hpp>
#include <bkma/backend/cpu/threads.hpp>
#include <bkma/backend/device.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace bkma::detail::cpu {

class host_device : public device {
 public:
  BKMA_DETAIL_RARE explicit host_device(index thread_count,
                                        instruction_set simd = widest_instruction_set())
      : simd_(simd) {
    limits_.units = thread_count;
    limits_.memory_bytes = index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    // A container is killed at its own limit, however much the machine has.
    const index limit = std::strtoll(system_file("/sys/fs/cgroup/memory.max").text(), nullptr, 10);
    if (limit > 0) limits_.memory_bytes = lesser(limits_.memory_bytes, limit);
    limits_.cache_bytes = index{512} * 1024;
#ifdef _SC_LEVEL2_CACHE_SIZE
    limits_.cache_bytes = greater<index>(limits_.cache_bytes, sysconf(_SC_LEVEL2_CACHE_SIZE));
#endif
  }

  instruction_set simd() const { return simd_; }

  /// Null unless calls can be stopped. Whoever sets one keeps the device to a single thread.
  interruption* watched() const { return watched_; }
  void watch(interruption* watched) { watched_ = watched; }

  backend kind() const override { return backend::cpu; }
  const device_limits& limits() const override { return limits_; }

  BKMA_DETAIL_RARE std::string name() const override {
    constexpr const char* simd_names[] = {"", ", AVX2", ", AVX-512"};
    return concat("CPU (", limits_.units, limits_.units == 1 ? " thread" : " threads",
                  simd_names[static_cast<int>(simd_)], ")");
  }

  BKMA_DETAIL_RARE std::shared_ptr<void> allocate(index bytes) override {
    check_fits_memory(bytes, *this);
    // A strided line touches a new 4 KB page at every point, which no TLB keeps up with.
    constexpr index huge_page = index{2} << 20;
    const index alignment = bytes >= 2 * huge_page ? huge_page : allocation_alignment;
    const auto size = static_cast<std::size_t>(round_up(bytes, alignment));
    void* memory = std::aligned_alloc(static_cast<std::size_t>(alignment), size);
    if (memory == nullptr) {
      fail(error_kind::out_of_memory, "cannot allocate ", bytes, " bytes of host memory");
    }
#ifdef MADV_HUGEPAGE
    if (alignment == huge_page) madvise(memory, size, MADV_HUGEPAGE);
#endif
    return {memory, [](void* unused) { std::free(unused); }};
  }

  std::shared_ptr<void> allocate_scratch(index bytes) override { return allocate(bytes); }

  void copy(void* to, const void* from, index bytes, transfer /*way*/) override {
    std::memcpy(to, from, static_cast<std::size_t>(bytes));
  }

  void synchronize() override {}
  void check_address(const void*, const char*) const override {}
  reach_reports* broken_reaches() const override { return nullptr; }

 private:
  device_limits limits_;
  instruction_set simd_;
  interruption* watched_ = nullptr;
};

}  // namespace bkma::detail::cpu
