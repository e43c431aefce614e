// The baselines in plain `omp target`, which has no on-chip memory of a size chosen at run time.
#pragma once

#include "problem.hpp"

namespace bkma::bench {

/// Teams to try. 0 leaves them to the run time.
inline std::vector<int> team_counts(const queue& on) {
  const auto units = static_cast<int>(on.limits().units);
  return {0, std::min(units, 128), 4 * units};
}

template <class Body>
void target_loop(const queue& on, int teams, index count, const Body& body) {
  const int number =
      static_cast<detail::omp_target::offload_device&>(detail::device_of(on)).number();
  if (teams == 0) {
#pragma omp target teams distribute parallel for simd device(number) map(to : body)
    for (index k = 0; k < count; ++k) body(k);
  } else {
#pragma omp target teams distribute parallel for simd device(number) map(to : body) num_teams(teams)
    for (index k = 0; k < count; ++k) body(k);
  }
}

struct copy_word {
  void operator()(index k) const { to[k] = from[k]; }
  wide_value* to;
  const wide_value* from;
};

template <class Problem>
struct compute_point {
  __attribute__((flatten)) void operator()(index k) const {
    job.compute_point(static_cast<unsigned>(k));
  }
  Problem job;
};

inline std::vector<contender> copy_kernels(const queue& on, wide_value* to, const wide_value* from,
                                           index count) {
  std::vector<contender> settings;
  for (const int teams : team_counts(on))
    settings.push_back({[=] { target_loop(on, teams, count, copy_word{to, from}); }});
  return settings;
}

template <class Problem>
std::vector<contender> on_gpu(const queue& on, method how, const Problem& job) {
  if (how != method::second_array) return {};
  std::vector<contender> settings;
  for (const int teams : team_counts(on)) {
    const auto run = [=] {
      target_loop(on, teams, job.points(), compute_point<Problem>{job});
      plain_copy(on, job.values, job.spare, job.bytes());
    };
    settings.push_back({run, job.bytes()});
  }
  return settings;
}

}  // namespace bkma::bench
