// A GPU back end that runs on the host, so that machines with no GPU test the GPU schedules. Each
// thread is a fibre that runs until it must wait. It is as awkward as a real device may be: groups
// and threads run in changing orders, on-chip memory starts as garbage, each launch picks its
// sub-group size, and an asynchronous copy spoils its target at once but delivers only when it is
// waited for.
#pragma once

#include <bkma/backend/device_name.hpp>

#include <cstring>
#include <functional>

namespace emulated {

class machine;

class group {
 public:
  static constexpr bool asynchronous = true;

  group(machine& state, bkma::index id, int thread) : machine_(&state), id_(id), thread_(thread) {}

  bkma::index id() const { return id_; }
  int thread() const { return thread_; }
  int size() const;
  void barrier() const;
  std::byte* on_chip() const;
  int subgroup_size() const;
  void subgroup_barrier() const;

  template <class T>
  T shuffle(T value, int source) const {
    exchange(&value, sizeof value, source);
    return value;
  }

  template <int Count, class T>
  void start_copy(T* to, const T* from) const {
    check_aligned(to, from, Count == 1 ? alignof(T) : Count * sizeof(T));
    defer_copy(to, from, Count * sizeof(T));
  }

  unsigned take_ticket(unsigned* word) const { return (*word)++; }
  void raise(unsigned* word) const { *word = 1; }
  /// Groups run one at a time, so a word that is not yet raised never will be.
  void await(const unsigned* word) const;

  void prefetch(const void* /*address*/, bkma::index /*bytes*/) const {}
  void commit_copies() const;
  void wait_copies(int pending) const;

  template <int Count, class T>
  void copy(T* to, const T* from) const {
    check_aligned(to, from, Count == 1 ? alignof(T) : Count * sizeof(T));
    std::memcpy(to, from, Count * sizeof(T));
  }

  template <class T>
  void store_pair(T* to, const T& first, const T& second) const {
    check_aligned(to, to, 2 * sizeof(T));
    to[0] = first;
    to[1] = second;
  }

 private:
  static void check_aligned(void* to, const void* from, std::size_t alignment);
  void exchange(void* value, std::size_t bytes, int source) const;
  void defer_copy(void* to, const void* from, std::size_t bytes) const;

  machine* machine_;
  bkma::index id_;
  int thread_;
};

std::shared_ptr<bkma::detail::device> open(const bkma::device_limits& limits);

void run_groups(const bkma::device_limits& limits, const std::function<void(const group&)>& kernel,
                bkma::index first_group, bkma::index groups, bkma::index threads,
                bkma::index on_chip_bytes);

struct launcher {
  static constexpr bkma::backend kind = bkma::backend::cuda;

  static bool has_gpu() { return false; }
  static std::shared_ptr<bkma::detail::device> open_gpu(std::optional<int> /*process*/) {
    bkma::detail::fail(bkma::error_kind::device, "no CUDA device: the emulator needs its limits");
  }
  static std::shared_ptr<bkma::detail::device> open(const bkma::detail::device_name& name) {
    return open_gpu(name.process);
  }

  template <class Kernel>
  static void load(bkma::detail::device& /*on*/, const Kernel& /*kernel*/) {}

  template <class Kernel>
  static void launch(bkma::detail::device& on, const Kernel& kernel, bkma::index first_group,
                     bkma::index groups, bkma::index threads, bkma::index on_chip_bytes) {
    run_groups(on.limits(), std::cref(kernel), first_group, groups, threads, on_chip_bytes);
  }
};

}  // namespace emulated

#define BKMA_DETAIL_GPU_LAUNCHER ::emulated::launcher
#define BKMA_DETAIL_GPU_NAME emulated_
