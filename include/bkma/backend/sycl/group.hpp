// `thread_group` on SYCL.
#pragma once

#include <bkma/kernel/gpu/group_memory.hpp>

#include <sycl/sycl.hpp>

namespace bkma::detail::sycl_backend {

class group : public group_memory {
 public:
  BKMA_DETAIL_GPU group(const sycl::nd_item<1>& item, index first_id, std::byte* on_chip)
      : item_(item), first_id_(first_id), on_chip_(on_chip) {}

  BKMA_DETAIL_GPU index id() const { return first_id_ + static_cast<index>(item_.get_group(0)); }
  BKMA_DETAIL_GPU int thread() const { return static_cast<int>(item_.get_local_id(0)); }
  BKMA_DETAIL_GPU int size() const { return static_cast<int>(item_.get_local_range(0)); }
  BKMA_DETAIL_GPU std::byte* on_chip() const { return on_chip_; }

  BKMA_DETAIL_GPU void barrier() const {
#if defined(__ADAPTIVECPP__) && !defined(BKMA_DETAIL_DEVICE_PASS)
    // This may be a CPU's code, where `most_threads` gives a group one thread. Only the `generic`
    // target also runs it on cards.
    __acpp_if_target_sscp(if (size() > 1) sycl::group_barrier(item_.get_group());)
#else
    sycl::group_barrier(item_.get_group());
#endif
  }

  BKMA_DETAIL_GPU int subgroup_size() const {
    return static_cast<int>(item_.get_sub_group().get_max_local_range()[0]);
  }
  BKMA_DETAIL_GPU void subgroup_barrier() const { sycl::group_barrier(item_.get_sub_group()); }

  template <class T>
  BKMA_DETAIL_GPU T shuffle(T value, int source) const {
#if defined(__ADAPTIVECPP__) && !defined(BKMA_DETAIL_DEVICE_PASS)
    // Version 24.06's `generic` target has no shuffles. It compiles a kernel once the group's size
    // is known, so this leaves a CPU's kernel with no call of one.
    if (size() == 1) return value;
#endif
    return by_words(value, [&](unsigned word) {
      return sycl::select_from_group(item_.get_sub_group(), word, static_cast<std::size_t>(source));
    });
  }

 private:
  const sycl::nd_item<1>& item_;
  index first_id_;
  std::byte* on_chip_;
};

}  // namespace bkma::detail::sycl_backend
