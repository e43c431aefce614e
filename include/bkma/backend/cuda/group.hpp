// The `group` interface on CUDA: all that a GPU schedule may ask of the hardware.
#pragma once

#include <bkma/core/config.hpp>

#include <cstring>

namespace bkma::detail::cuda {

class group {
 public:
  BKMA_DETAIL_GPU explicit group(index first_id) : first_id_(first_id) {}

  BKMA_DETAIL_GPU index id() const { return first_id_ + blockIdx.x; }
  BKMA_DETAIL_GPU int thread() const { return static_cast<int>(threadIdx.x); }
  BKMA_DETAIL_GPU int size() const { return static_cast<int>(blockDim.x); }
  BKMA_DETAIL_GPU void barrier() const { __syncthreads(); }

  BKMA_DETAIL_GPU std::byte* on_chip() const {
    extern __shared__ __align__(128) unsigned char bkma_on_chip[];
    return reinterpret_cast<std::byte*>(bkma_on_chip);
  }

  BKMA_DETAIL_GPU int subgroup_size() const { return 32; }
  BKMA_DETAIL_GPU void subgroup_barrier() const { __syncwarp(); }

  /// The value that lane `source` of this sub-group passed. All its lanes must call.
  template <class T>
  BKMA_DETAIL_GPU T shuffle(T value, int source) const {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    for (unsigned& word : words) word = __shfl_sync(0xffffffffU, word, source);
    memcpy(&value, words, sizeof(T));
    return value;
  }

  /// Starts a copy of Count elements, aligned to their total size, from device memory to the chip.
  template <int Count, class T>
  BKMA_DETAIL_GPU void start_copy(T* to, const T* from) const {
#if __CUDA_ARCH__ >= 800
    constexpr int bytes = Count * sizeof(T);
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
    if constexpr (bytes == 16 && (Count > 1 || alignof(T) == 16)) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from)
                   : "memory");
    } else if constexpr ((bytes == 4 || bytes == 8) && alignof(T) == bytes) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(bytes)
                   : "memory");
    } else {
      copy<Count>(to, from);
    }
#else
    copy<Count>(to, from);
#endif
  }

  /// Closes the batch of copies that this thread has started since the last call.
  BKMA_DETAIL_GPU void commit_copies() const {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
  }

  /// Waits for all of this thread's batches but the newest `pending`, which is at most 2.
  BKMA_DETAIL_GPU void wait_copies([[maybe_unused]] int pending) const {
#if __CUDA_ARCH__ >= 800
    if (pending == 0) {
      asm volatile("cp.async.wait_group 0;" ::: "memory");
    } else if (pending == 1) {
      asm volatile("cp.async.wait_group 1;" ::: "memory");
    } else {
      asm volatile("cp.async.wait_group 2;" ::: "memory");
    }
#endif
  }

  /// Copies one element, or 16 aligned bytes of them in one access.
  template <int Count, class T>
  BKMA_DETAIL_GPU void copy(T* to, const T* from) const {
    if constexpr (Count == 1) {
      *to = *from;
    } else {
      static_assert(Count * sizeof(T) == sizeof(uint4));
      *reinterpret_cast<uint4*>(to) = *reinterpret_cast<const uint4*>(from);
    }
  }

  /// A hint to bring the memory `bytes` past an address into the cache. It need not exist.
  BKMA_DETAIL_GPU void prefetch(const void* address, index bytes) const {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(reinterpret_cast<index>(address) + bytes));
  }

  /// Stores two elements, aligned to their total size, in one access.
  template <class T>
  BKMA_DETAIL_GPU void store_pair(T* to, const T& first, const T& second) const {
    struct alignas(2 * sizeof(T)) pair {
      T first;
      T second;
    };
    *reinterpret_cast<pair*>(to) = {first, second};
  }

 private:
  index first_id_;
};

}  // namespace bkma::detail::cuda
