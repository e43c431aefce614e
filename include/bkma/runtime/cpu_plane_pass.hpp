// Steps along two axes on a CPU. They are planned as usual, but for one thread and one block of
// planes. Each thread then runs that plan on block after block, which stays in its cache meanwhile.
#pragma once

#include <bkma/runtime/plane_trips.hpp>

#include <exception>

namespace bkma::detail::cpu {

class plane_pass : public pass {
 public:
  using share_function = decltype(entries::share);

  /// `block` has the passes for the first `summary.slabs` planes.
  BKMA_DETAIL_RARE plane_pass(const plan_summary& summary, plane_trips run, host_device& solo,
                              const planned_call& block, share_function share)
      : pass(summary),
        run_(std::move(run)),
        input_bytes_(chosen(run_.first().converted_input_bytes, run_.first().element_bytes)),
        element_bytes_(run_.first().element_bytes),
        solo_(solo),
        block_(block),
        share_(share) {}

  void run(const run_context& context) const override {
    shared_state state{*this, context};
    interruption* watched = static_cast<const host_device&>(context.on).watched();
    if (summary().threads == 1) {
      run_blocks(&state, 0, 0, summary().groups);
    } else {
      share_(summary().threads, summary().groups, {run_blocks, &state}, watched);
    }
    if (watched != nullptr && watched->happened()) throw interrupted();
    if (state.failure) std::rethrow_exception(state.failure);
  }

 private:
  struct shared_state {
    const plane_pass& pass;
    const run_context& context;
    mutable bool has_failed = false;
    mutable std::exception_ptr failure = nullptr;
  };

  static void run_blocks(const void* erased, index thread, index first, index last) {
    const auto& state = *static_cast<const shared_state*>(erased);
    const plan_summary& sizes = state.pass.summary();
    lookout watch(static_cast<const host_device&>(state.context.on).watched());
    const index points = sizes.slabs * sizes.chunk * sizes.columns;
    for (index block = first; block < last && !watch.stops_before(points); ++block) {
      // An exception must not leave a parallel region.
      try {
        state.pass.run_block(state.context, thread, block * sizes.slabs);
      } catch (...) {
        if (!__atomic_exchange_n(&state.has_failed, true, __ATOMIC_RELAXED))
          state.failure = std::current_exception();
      }
    }
  }

  void run_block(const run_context& context, index thread, index first_plane) const {
    run_context own{solo_, context.scratch + thread * summary().on_chip_bytes, context.arguments,
                    context.addresses};
    own.part = {first_plane, run_.input.slab(first_plane) * input_bytes_,
                run_.output.slab(first_plane) * element_bytes_};
    for (const pass* each : block_.passes) each->run(own);
  }

  plane_trips run_;
  index input_bytes_;
  index element_bytes_;
  host_device& solo_;
  const planned_call& block_;
  share_function share_;
};

inline bool planes_fit(const device_limits& limits, index plane_bytes) {
  return plane_bytes <= limits.cache_bytes / tuning::planes::blocks_in_cache;
}

/// Blocks are all alike, so their planes must be evenly spaced, and their number divide the whole.
BKMA_DETAIL_RARE index planes_in_block(const plane_trips& run, index threads) {
  if (run.input.slab.inner_rank + run.output.slab.inner_rank > 0) return 1;
  const index spread = threads == 1 ? 1 : threads * tuning::planes::least_blocks_per_thread;
  auto planes = greater<index>(
      1, lesser(tuning::planes::block_bytes / run.plane_bytes(), run.sizes.slabs / spread));
  while (run.sizes.slabs % planes != 0) --planes;
  return planes;
}

/// Null if the trips are better run one by one.
BKMA_DETAIL_RARE const pass* plan_plane_pass(call_builder& call, const plane_trips& run) {
  const auto& host = static_cast<const host_device&>(device_of(call.on()));
  plane_pass::share_function share = nullptr;
  for (const requested_trip* each : run.trips) {
    if (share == nullptr) share = threads_of(each->work);
  }
  plan_summary summary = summary_of(run);
  const index threads = share == nullptr ? 1 : host.limits().units;
  summary.slabs = planes_in_block(run, threads);
  summary.groups = run.sizes.slabs / summary.slabs;
  if (summary.slabs * run.plane_bytes() < tuning::planes::least_block_bytes ||
      (threads > 1 && summary.groups < threads * tuning::planes::least_blocks_per_thread))
    return nullptr;

  object_store requests;
  plain_list<requested_trip*> in_block;
  for (const requested_trip* each : run.trips) {
    auto& copy = requests.make<requested_trip>(*each);
    copy.work.lines.sizes.slabs = summary.slabs;
    copy.limits_slots = false;
    in_block.push_back(&copy);
  }
  auto& solo = call.objects().make<host_device>(1, host.simd());
  auto& block = call.objects().make<planned_call>();
  trip_planner(solo, {}, block).plan(in_block);
  summary.threads = threads;
  summary.occupancy = share_of(threads, host.limits().units);
  summary.on_chip_bytes = round_up(block.scratch_bytes, allocation_alignment);
  summary.scratch_bytes = threads * summary.on_chip_bytes;
  if (summary.scratch_bytes > call.budget_left()) return nullptr;
  return &call.objects().make<plane_pass>(summary, run, solo, block, share);
}

}  // namespace bkma::detail::cpu
