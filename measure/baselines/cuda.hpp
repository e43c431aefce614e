// The baselines in CUDA, which is also HIP.
#pragma once

#include "problem.hpp"

namespace bkma::bench {

#ifdef BKMA_DETAIL_HIP
using runtime = detail::hip::runtime;
#else
using runtime = detail::cuda::runtime;
#endif

template <class Problem>
__global__ void into_second_array(Problem job) {
  const unsigned point = blockIdx.x * blockDim.x + threadIdx.x;
  if (point < job.points()) job.compute_point(point);
}

/// A line that does not fit on chip goes to device memory instead.
template <bool OnChip, class Problem>
__global__ void one_group_a_line(Problem job) {
  extern __shared__ double chip[];
  double* results = OnChip ? chip : job.spare + index{blockIdx.x} * job.n1;
  job.compute_line(blockIdx.x, results, threadIdx.x, blockDim.x);
  __syncthreads();
  job.store_line(blockIdx.x, results, threadIdx.x, blockDim.x);
}

template <class Word>
__global__ void copy_words(Word* to, const Word* from, index count) {
  const index k = index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (k < count) to[k] = from[k];
}

inline std::vector<contender> copy_kernels(const queue& on, wide_value* to, const wide_value* from,
                                           index count) {
  const runtime::stream stream =
      detail::cuda::stream_device_of<runtime>(detail::device_of(on)).stream();
  std::vector<contender> settings;
  for (const unsigned threads : {128U, 256U, 512U}) {
    const auto groups = static_cast<unsigned>(detail::divide_up(count, threads));
    settings.push_back({[=] { copy_words<<<groups, threads, 0, stream>>>(to, from, count); }});
  }
  return settings;
}

template <class Problem>
std::vector<contender> on_gpu(const queue& on, method how, const Problem& job) {
  const runtime::stream stream =
      detail::cuda::stream_device_of<runtime>(detail::device_of(on)).stream();
  const auto line_bytes = static_cast<int>(job.n1 * sizeof(double));
  const bool on_chip = line_bytes <= on.limits().on_chip_bytes_per_group;
  const auto kernel = on_chip ? one_group_a_line<true, Problem> : one_group_a_line<false, Problem>;
  const int chip_bytes = on_chip ? line_bytes : 0;
  detail::cuda::check<runtime>(
      runtime::allow_on_chip_bytes(reinterpret_cast<const void*>(kernel), chip_bytes),
      "load a baseline");
  std::vector<contender> settings;
  for (const unsigned threads : group_sizes(how, job.n1)) {
    if (how == method::group_per_line) {
      settings.push_back({[=] { kernel<<<job.n0 * job.n2, threads, chip_bytes, stream>>>(job); },
                          on_chip ? 0 : job.bytes()});
    } else if (how == method::second_array) {
      const auto run = [=] {
        into_second_array<<<(job.points() + threads - 1) / threads, threads, 0, stream>>>(job);
        plain_copy(on, job.values, job.spare, job.bytes());
      };
      settings.push_back({run, job.bytes()});
    }
  }
  return settings;
}

}  // namespace bkma::bench
