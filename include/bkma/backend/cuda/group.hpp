// The `group` interface on CUDA and HIP: all that a GPU schedule may ask of the hardware.
#pragma once

#include <bkma/backend/group_memory.hpp>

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

  /// The value that lane `source` of this sub-group passed. All its lanes must call.
  template <class T>
  BKMA_DETAIL_GPU T shuffle(T value, int source) const {
    return by_words(value, [source](unsigned word) { return __shfl_sync(~0U, word, source); });
  }
#endif

 private:
  index first_id_;
};

}  // namespace bkma::detail::cuda
