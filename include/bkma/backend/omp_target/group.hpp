// `thread_group` inside an OpenMP team. OpenMP has no sub-groups, and under GCC no barrier
// for the lanes of a warp, so on NVIDIA cards these are PTX.
#pragma once

#include <bkma/kernel/gpu/group_memory.hpp>

namespace bkma::detail::omp_target {

class group : public group_memory {
 public:
  BKMA_DETAIL_GPU group(index id, int thread, int size, std::byte* on_chip)
      : id_(id), thread_(thread), size_(size), on_chip_(on_chip) {}

  BKMA_DETAIL_GPU index id() const { return id_; }
  BKMA_DETAIL_GPU int thread() const { return thread_; }
  BKMA_DETAIL_GPU int size() const { return size_; }
  BKMA_DETAIL_GPU std::byte* on_chip() const { return on_chip_; }

#if BKMA_DETAIL_PTX_ARCH > 0
  /// The run-time libraries keep the low barriers for themselves.
  BKMA_DETAIL_GPU void barrier() const {
    BKMA_DETAIL_PTX("barrier.sync 3, %0;" : : "r"(size_) : "memory");
  }

  BKMA_DETAIL_GPU static int subgroup_size() { return 32; }
  BKMA_DETAIL_GPU void subgroup_barrier() const { BKMA_DETAIL_PTX("bar.warp.sync -1;" ::: "memory"); }

  template <class T>
  BKMA_DETAIL_GPU T shuffle(T value, int source) const {
    return by_words(value, [source](unsigned word) {
      BKMA_DETAIL_PTX("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(source));
      return word;
    });
  }
#else
  BKMA_DETAIL_GPU void barrier() const {
#pragma omp barrier
  }

  BKMA_DETAIL_GPU static int subgroup_size() { return 1; }
  BKMA_DETAIL_GPU void subgroup_barrier() const {}

  template <class T>
  BKMA_DETAIL_GPU T shuffle(T value, int /*source*/) const {
    return value;
  }
#endif

 private:
  index id_;
  int thread_;
  int size_;
  std::byte* on_chip_;
};

}  // namespace bkma::detail::omp_target
