// `thread_group` on CUDA and HIP, and the entry point of every kernel there.
#pragma once

#include <bkma/kernel/gpu/group_memory.hpp>

// Without it, taking the address of a kernel's argument copies the argument to each thread's stack.
#if defined(BKMA_DETAIL_NVCC) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700)
#define BKMA_DETAIL_GRID_CONSTANT __grid_constant__
#else
#define BKMA_DETAIL_GRID_CONSTANT
#endif

namespace bkma::detail::cuda {

class group : public group_memory {
 public:
  BKMA_DETAIL_GPU explicit group(index first_id) : first_id_(first_id) {}

  BKMA_DETAIL_GPU index id() const { return first_id_ + blockIdx.x; }
  BKMA_DETAIL_GPU int thread() const { return static_cast<int>(threadIdx.x); }
  BKMA_DETAIL_GPU int size() const { return static_cast<int>(blockDim.x); }
  BKMA_DETAIL_GPU void barrier() const { __syncthreads(); }

  BKMA_DETAIL_GPU std::byte* on_chip() const {
    extern __shared__ __attribute__((aligned(128))) unsigned char bkma_on_chip[];
    return reinterpret_cast<std::byte*>(bkma_on_chip);
  }

#ifdef BKMA_DETAIL_HIP
  BKMA_DETAIL_GPU int subgroup_size() const { return warpSize; }

  /// A wavefront runs in step, so only its accesses to memory need ordering.
  BKMA_DETAIL_GPU void subgroup_barrier() const {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
  }

  template <class T>
  BKMA_DETAIL_GPU T shuffle(T value, int source) const {
    return by_words(value, [source](unsigned word) { return __shfl(word, source); });
  }
#else
  BKMA_DETAIL_GPU int subgroup_size() const { return 32; }
  BKMA_DETAIL_GPU void subgroup_barrier() const { __syncwarp(); }

  template <class T>
  BKMA_DETAIL_GPU T shuffle(T value, int source) const {
    return by_words(value, [source](unsigned word) { return __shfl_sync(~0U, word, source); });
  }

  BKMA_DETAIL_GPU unsigned take_ticket(unsigned* word) const { return atomicAdd(word, 1U); }

#if BKMA_DETAIL_PTX_ARCH >= 700
  BKMA_DETAIL_GPU void raise(unsigned* word) const {
    asm volatile("st.release.gpu.global.u32 [%0], 1;" : : "l"(word) : "memory");
  }

  BKMA_DETAIL_GPU void await(const unsigned* word) const {
    for (unsigned found = 0; found == 0;)
      asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(found) : "l"(word) : "memory");
  }
#else
  BKMA_DETAIL_GPU void raise(volatile unsigned* word) const {
    __threadfence();
    *word = 1;
  }

  BKMA_DETAIL_GPU void await(const volatile unsigned* word) const {
    while (*word == 0) {
    }
    __threadfence();
  }
#endif
#endif

 private:
  index first_id_;
};

/// The groups that a multiprocessor must have room for. Given 0, the compiler may spill registers
/// to fit more groups. Given 1, it uses all the registers that one group may have.
template <class Kernel>
inline constexpr int least_resident_groups = 0;

template <class Kernel>
  requires(Kernel::avoids_spills)
inline constexpr int least_resident_groups<Kernel> = 1;

template <class Kernel>
__global__ void __launch_bounds__(Kernel::max_threads, least_resident_groups<Kernel>)
    bkma_kernel(const BKMA_DETAIL_GRID_CONSTANT Kernel kernel, index first_group) {
  kernel(group(first_group));
}

}  // namespace bkma::detail::cuda
