// What the CPU's passes share. Each turns a sizing into tasks for threads, and goes through them
// once or more: in phases, between which all threads meet.
#pragma once

#include <bkma/backend/cpu/device.hpp>
#include <bkma/runtime/pass.hpp>
#include <bkma/runtime/planner/cpu.hpp>

namespace bkma::detail::cpu {

/// Any step's threads serve them all. Null if no step's file was compiled with threads.
inline auto threads_of(const trip& planned) {
  auto share = planned.kernels->cpu.share;
  for (const bound_step* step : planned.steps) {
    if (share == nullptr) share = step->kernels->cpu.share;
  }
  return share;
}

/// Whether this is the pass for other runs than this one. See `fading::only_if`.
inline bool is_called_off(const trip& planned) {
  return planned.condition && *planned.condition->flag != planned.condition->fades;
}

__attribute__((noinline)) inline void run_all_tasks(const trip& planned, const plan_summary& sizes,
                                                    const host_device& host,
                                                    const share_of_tasks& tasks) {
  interruption* watched = host.watched();
  if (sizes.threads == 1) {
    tasks.run(tasks.context, 0, 0, sizes.groups);
  } else {
    threads_of(planned)(sizes.threads, sizes.groups, tasks, watched);
  }
  if (watched != nullptr && watched->happened()) throw interrupted();
}

__attribute__((noinline)) inline task task_at(const trip& planned, const sizing& sizes,
                                              const batch& lines, index number) {
  const plan_summary& summary = sizes.summary;
  const index column = number % sizes.column_tiles * summary.columns;
  const index segment = number / sizes.column_tiles % summary.segments;
  const index slab = number / sizes.column_tiles / summary.segments * summary.slabs;
  const index slabs = lesser(summary.slabs, lines.sizes.slabs - slab);
  const index begin = segment * sizes.segment_length;
  const auto block_in = [&](const folded_array& array, index converted_bytes) {
    // Lines with no points may have a null address, to which nothing may be added.
    const index first =
        array.data == nullptr ? 0 : array.strides.slab(slab) + column * array.strides.column;
    return untyped_block{static_cast<std::byte*>(array.data) +
                             first * chosen(converted_bytes, planned.element_bytes),
                         array.strides.column,
                         array.strides.point,
                         {slabs > 1 ? summary.columns : 0, array.strides.slab.outer_stride}};
  };
  return {block_in(lines.input, planned.converted_input_bytes),
          block_in(lines.output, planned.converted_output_bytes),
          slab * lines.sizes.columns + column,
          slabs * lesser(summary.columns, lines.sizes.columns - column),
          segment,
          begin,
          lesser(begin + sizes.segment_length, lines.sizes.length)};
}

/// What all the tasks of one run share.
template <class Sizing>
struct shared_run {
  index input_bytes() const { return chosen(planned.converted_input_bytes, planned.element_bytes); }
  index output_bytes() const {
    return chosen(planned.converted_output_bytes, planned.element_bytes);
  }

  void fill_with_nan(const untyped_block& output, index line, index begin, index end) const {
    if (begin >= end) return;
    // All ones are a NaN in each floating-point type.
    alignas(16) std::byte not_a_number[16];
    std::memset(not_a_number, 0xff, sizeof not_a_number);
    planned.kernels->cpu.store(host.simd(),
                               output.bundle_from(line, output_bytes()).from(begin, output_bytes()),
                               {not_a_number, 0, 0}, 1, end - begin, nullptr);
  }

  const trip& planned;
  const Sizing& sizes;
  const host_device& host;
  std::byte* scratch;
  const batch& lines;
  const step_bytes& operators;
  unsigned* broken_reach;
};

/// What a thread keeps from one task to the next.
struct thread_state {
  std::byte* workspace;
  lookout watch;
  /// Has no lines when there is no next task.
  task next;
  prefetcher ahead{};  // NOLINT(readability-redundant-member-init): quiets -Wextra.
};

template <class Task, void (Task::*Phase)()>
void run_phase(const shared_run<typename Task::sizing_type>& shared) {
  const auto run_tasks = [](const void* erased, index thread, index first, index last) {
    const auto& run = *static_cast<const shared_run<typename Task::sizing_type>*>(erased);
    thread_state mine{
        run.scratch + run.sizes.workspaces_at + thread * run.sizes.summary.on_chip_bytes,
        lookout(run.host.watched()), Task::numbered(run, first)};
    for (index k = first; k < last && !mine.watch.stops_before(mine.next.lines); ++k) {
      const task current = mine.next;
      mine.next = k + 1 < last ? Task::numbered(run, k + 1) : without_lines(current);
      (Task(run, current, mine).*Phase)();
    }
  };
  run_all_tasks(shared.planned, shared.sizes.summary, shared.host, {run_tasks, &shared});
}

template <class Task>
class phased_pass : public pass {
 public:
  __attribute__((cold)) phased_pass(trip planned, const typename Task::sizing_type& sizes)
      : pass(sizes.summary), trip_(std::move(planned)), sizes_(sizes) {}

  bool counts_on_fading() const override { return Task::counts_on_fading; }

  void run(const run_context& context) const override {
    if (is_called_off(trip_)) return;
    const batch lines = context.lines_of(trip_);
    const step_bytes operators(trip_, context);
    unsigned broken_reach = 0;
    Task::run_phases({trip_, sizes_, static_cast<const host_device&>(context.on), context.scratch,
                      lines, operators, &broken_reach});
    if (broken_reach != 0) fail_for_reach("an operator");
  }

 private:
  trip trip_;
  typename Task::sizing_type sizes_;
};

}  // namespace bkma::detail::cpu
