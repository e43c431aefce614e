// Fills the CPU's part of a kernel set.
#pragma once

#include <bkma/kernel/cpu/entry_points.hpp>
#include <bkma/runtime/cpu_fading_pass.hpp>
#include <bkma/runtime/cpu_overlapping_pass.hpp>

namespace bkma::detail::cpu {

template <class Threads>
void share_tasks(index threads, index tasks, const share_of_tasks& share, interruption* watched) {
  Threads::share(
      threads, tasks,
      [&](index thread, index first, index last) { share.run(share.context, thread, first, last); },
      watched);
}

template <class Threads, class Types, class... Works>
constexpr entries entries_for() {
  using T = typename Types::working;
  entries all;
  all.exist = true;
  if constexpr (sizeof...(Works) == 1) add_step_entries<Types, Works...>(all);
  if constexpr (sizeof...(Works) == 1 && (fading_sweep<Works> && ...))
    all.plan_fading = plan_fading_pass<void>;
  if constexpr (!std::is_same_v<T, no_element>) add_copy_entries<Types>(all);
  if constexpr (sizeof...(Works) > 1 && can_overlap<Works...>()) {
    all.plan_fading = plan_overlapping_pass<void>;
    all.is_finite = is_finite_at<T>;
  }
  if constexpr (Threads::parallel) all.share = share_tasks<Threads>;
  return all;
}

}  // namespace bkma::detail::cpu
