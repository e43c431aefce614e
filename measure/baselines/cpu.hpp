#pragma once

#include "problem.hpp"

namespace bkma::bench {

template <class Problem>
std::vector<contender> on_cpu(const queue& on, method how, const Problem& job) {
  using detail::cpu::threads;
  const index workers = on.limits().units;
  const auto share = [workers](index count, const auto& body) {
    threads::share(workers, count, [&](index worker, index first, index last) {
      detail::cpu::run_with(detail::cpu::widest_instruction_set(), [&](auto /*vectors*/) {
        for (index k = first; k < last; ++k) body(worker, static_cast<unsigned>(k));
      });
    });
  };
  if (how != method::group_per_line && how != method::second_array) return {};
  if (how == method::group_per_line) {
    const auto run = [=] {
      share(index{job.n0} * job.n2, [&](index worker, unsigned line) {
        job.compute_line(line, job.spare + worker * job.n1, 0, 1);
        job.store_line(line, job.spare + worker * job.n1, 0, 1);
      });
    };
    return {{run, workers * job.n1 * index{sizeof(double)}}};
  }
  const auto run = [=] {
    if (job.n2 == 1) {
      share(job.n0, [&](index, unsigned line) {
        job.compute_line(line, job.spare + job.first_of(line), 0, 1);
      });
    } else {
      share(index{job.n0} * job.n1, [&](index, unsigned row) {
        for (unsigned i2 = 0; i2 < job.n2; ++i2)
          job.spare[row * job.n2 + i2] = job.new_value(row / job.n1, row % job.n1, i2);
      });
    }
    plain_copy(on, job.values, job.spare, job.bytes());
  };
  return {{run, job.bytes()}};
}

}  // namespace bkma::bench
