// The baselines in each of SYCL's constructs. A basic range has no barrier, so it needs the second
// array; the other three give a group a line, and so end where a line outgrows local memory.
#pragma once

#include "problem.hpp"

namespace bkma::bench {

using scratch_line = sycl::local_accessor<double, 1>;

/// With more than 512, these kernels have too few registers, and AdaptiveCpp drops the launch.
inline std::size_t most_threads(const queue& on) {
  return std::min<std::size_t>(
      512, sycl_queue_of(on).get_device().get_info<sycl::info::device::max_work_group_size>());
}

/// In order with the queue's other work, and known to its `wait`.
template <class Describe>
contender command(const queue& on, const Describe& describe) {
  return {[=] { detail::sycl_backend::as_sycl(detail::device_of(on)).submit("run", describe); }};
}

/// Each thread has `Each` loads in flight.
template <int Each>
contender copy_kernel(const queue& on, wide_value* to, const wide_value* from, std::size_t count,
                      std::size_t threads) {
  const std::size_t groups = count / Each / threads;
  return command(on, [=](sycl::handler& handler) {
    handler.parallel_for(sycl::nd_range<1>(groups * threads, threads), [=](sycl::nd_item<1> item) {
      const std::size_t first = item.get_group(0) * threads * Each + item.get_local_id(0);
      detail::group_memory::wide_word held[Each];
      for (int k = 0; k < Each; ++k) held[k] = from[first + k * threads].word;
      for (int k = 0; k < Each; ++k) to[first + k * threads].word = held[k];
    });
  });
}

inline std::vector<contender> copy_kernels(const queue& on, wide_value* to, const wide_value* from,
                                           index count) {
  const auto words = static_cast<std::size_t>(count);
  std::vector<contender> settings;
  for (const std::size_t threads : {128, 256, 512}) {
    if (threads > most_threads(on)) continue;
    settings.push_back(copy_kernel<1>(on, to, from, words, threads));
    settings.push_back(copy_kernel<2>(on, to, from, words, threads));
    settings.push_back(copy_kernel<4>(on, to, from, words, threads));
  }
  return settings;
}

template <class Problem>
void basic_range(sycl::handler& handler, const Problem& job) {
  handler.parallel_for(sycl::range<1>(job.points()), [=](sycl::id<1> point) {
    job.compute_point(static_cast<unsigned>(point[0]));
  });
}

template <class Problem>
void nd_range(sycl::handler& handler, const Problem& job, unsigned threads) {
  const scratch_line results(job.n1, handler);
  const std::size_t lines = std::size_t{job.n0} * job.n2;
  handler.parallel_for(sycl::nd_range<1>(lines * threads, threads), [=](sycl::nd_item<1> item) {
    const auto line = static_cast<unsigned>(item.get_group(0));
    const auto lane = static_cast<unsigned>(item.get_local_id(0));
    job.compute_line(line, &results[0], lane, threads);
    sycl::group_barrier(item.get_group());
    job.store_line(line, &results[0], lane, threads);
  });
}

template <class Problem>
void hierarchical(sycl::handler& handler, const Problem& job, unsigned threads) {
  const scratch_line results(job.n1, handler);
  // No variable at the group's scope: AdaptiveCpp loses the value of one that is const.
  const auto line_of = [](const sycl::group<1>& group) {
    return static_cast<unsigned>(group.get_group_id(0));
  };
  const auto lane_of = [](const sycl::h_item<1>& item) {
    return static_cast<unsigned>(item.get_local_id(0));
  };
  handler.parallel_for_work_group(
      sycl::range<1>(job.n0 * job.n2), sycl::range<1>(threads), [=](sycl::group<1> group) {
        group.parallel_for_work_item([&](sycl::h_item<1> item) {
          job.compute_line(line_of(group), &results[0], lane_of(item), threads);
        });
        group.parallel_for_work_item([&](sycl::h_item<1> item) {
          job.store_line(line_of(group), &results[0], lane_of(item), threads);
        });
      });
}

#ifdef __ADAPTIVECPP__
template <class Problem>
void scoped(sycl::handler& handler, const Problem& job, unsigned threads) {
  const scratch_line results(job.n1, handler);
  handler.parallel(sycl::range<1>(job.n0 * job.n2), sycl::range<1>(threads), [=](auto group) {
    const auto line = static_cast<unsigned>(group.get_group_id(0));
    sycl::distribute_items_and_wait(group, [&](sycl::s_item<1> item) {
      job.compute_line(line, &results[0], static_cast<unsigned>(item.get_local_id(group, 0)),
                       threads);
    });
    sycl::distribute_items(group, [&](sycl::s_item<1> item) {
      job.store_line(line, &results[0], static_cast<unsigned>(item.get_local_id(group, 0)),
                     threads);
    });
  });
}
#endif

template <class Problem>
std::vector<contender> on_gpu(const queue& on, method how, const Problem& job) {
  if (how == method::second_array) {
    const contender compute = command(on, [=](sycl::handler& h) { basic_range(h, job); });
    const auto run = [=] {
      compute.run();
      plain_copy(on, job.values, job.spare, job.bytes());
    };
    return {{run, job.bytes()}};
  }
  std::vector<contender> settings;
  const sycl::device device = sycl_queue_of(on).get_device();
  if (job.n1 * sizeof(double) > device.get_info<sycl::info::device::local_mem_size>()) return {};
  for (const unsigned wanted : group_sizes(how, job.n1)) {
    const auto threads = static_cast<unsigned>(std::min<std::size_t>(wanted, most_threads(on)));
    if (how == method::group_per_line) {
      settings.push_back(command(on, [=](sycl::handler& h) { nd_range(h, job, threads); }));
    } else if constexpr (std::is_same_v<Problem, problem<shift_lines>>) {
      if (how == method::hierarchical)
        settings.push_back(command(on, [=](sycl::handler& h) { hierarchical(h, job, threads); }));
#ifdef __ADAPTIVECPP__
      if (how == method::scoped)
        settings.push_back(command(on, [=](sycl::handler& h) { scoped(h, job, threads); }));
#endif
    }
  }
  return settings;
}

}  // namespace bkma::bench
