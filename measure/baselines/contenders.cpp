#include "cpu.hpp"

#if defined(BKMA_DETAIL_CUDA) || defined(BKMA_DETAIL_HIP)
#include "cuda.hpp"
#elif defined(BKMA_DETAIL_SYCL)
#include "sycl.hpp"
#elif defined(BKMA_DETAIL_OMP_TARGET)
#include "omp.hpp"
#else
#define BKMA_BENCH_CPU_ONLY
#endif

namespace bkma::bench {
namespace {

template <class Update>
std::vector<contender> contenders_for(const queue& on, const row& which,
                                      const row_arrays<double>& arrays, Update update) {
  const auto extent = [&](int axis) { return static_cast<unsigned>(which.shape[axis]); };
  const problem<Update> job{update, arrays.values, arrays.spare, extent(0), extent(1), extent(2)};
#ifndef BKMA_BENCH_CPU_ONLY
  if (on.limits().gpu) return on_gpu(on, which.method, job);
#endif
  return on_cpu(on, which.method, job);
}

}  // namespace

bool is_card(const queue& on) {
#ifdef BKMA_DETAIL_SYCL
  if (on.backend() == backend::sycl) return sycl_queue_of(on).get_device().is_gpu();
#endif
  return on.limits().gpu;
}

std::vector<contender> baseline_contenders(const queue& on, const row& which,
                                           const row_arrays<double>& arrays) {
  if (which.work == work::copy) {
#ifndef BKMA_BENCH_CPU_ONLY
    if (on.limits().gpu) {
      return copy_kernels(on, reinterpret_cast<wide_value*>(arrays.values),
                          reinterpret_cast<const wide_value*>(arrays.spare),
                          detail::checked_size(which.shape, sizeof(double)) / 2);
    }
#endif
    return {};
  }
  if (which.work == work::no_reach) return contenders_for(on, which, arrays, smooth_lines{});
  if (which.work == work::advect_per_point)
    return contenders_for(on, which, arrays, shift_points{arrays.shifts});
  return contenders_for(on, which, arrays, shift_lines{arrays.shifts});
}

}  // namespace bkma::bench
