// Turns a CPU sizing into tasks for threads. Several steps take turns on a block of lines while it
// is in cache.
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
  const index slab = number / sizes.column_tiles / summary.segments;
  const index begin = segment * sizes.segment_length;
  const auto block_in = [&](const folded_array& array, index converted_bytes) {
    const index first = array.strides.slab(slab) + column * array.strides.column;
    return untyped_block{static_cast<std::byte*>(array.data) +
                             first * chosen(converted_bytes, planned.element_bytes),
                         array.strides.column, array.strides.point};
  };
  return {block_in(lines.input, planned.converted_input_bytes),
          block_in(lines.output, planned.converted_output_bytes),
          slab * lines.sizes.columns + column,
          lesser(summary.columns, lines.sizes.columns - column),
          segment,
          begin,
          lesser(begin + sizes.segment_length, lines.sizes.length)};
}

class cpu_pass : public pass {
 public:
  BKMA_DETAIL_RARE cpu_pass(trip planned, const sizing& sizes)
      : pass(sizes.summary), trip_(std::move(planned)), sizes_(sizes) {}

  void run(const run_context& context) const override {
    if (is_called_off(trip_)) return;
    const batch lines = context.lines_of(trip_);
    const step_bytes operators(trip_, context);
    unsigned broken_reach = 0;
    run_state state{*this,
                    static_cast<const host_device&>(context.on),
                    context.scratch,
                    lines,
                    operators,
                    &broken_reach,
                    true};
    if (sizes_.workspaces_at > 0) run_all_tasks(trip_, summary(), state.host, {run_tasks, &state});
    state.publishing = false;
    run_all_tasks(trip_, summary(), state.host, {run_tasks, &state});
    if (broken_reach != 0) fail_for_reach("an operator");
  }

 private:
  struct run_state {
    const cpu_pass& self;
    const host_device& host;
    std::byte* scratch;
    const batch& lines;
    const step_bytes& operators;
    unsigned* broken_reach;
    /// Segments first leave what their neighbours need, before any of them is written.
    bool publishing;
  };

  static void run_tasks(const void* erased, index thread, index first, index last) {
    const run_state& state = *static_cast<const run_state*>(erased);
    const cpu_pass& self = state.self;
    std::byte* workspace =
        state.scratch + self.sizes_.workspaces_at + thread * self.summary().on_chip_bytes;
    lookout watch(state.host.watched());
    task next = task_at(self.trip_, self.sizes_, state.lines, first);
    for (index k = first; k < last && !watch.stops_before(next.lines); ++k) {
      const task current = next;
      next = k + 1 < last ? task_at(self.trip_, self.sizes_, state.lines, k + 1)
                          : without_lines(current);
      self.run_task(state, workspace, watch, current, next);
    }
  }

  /// The lines go to a working copy, and from there to a transposed one, if the sizing has those.
  void run_task(const run_state& state, std::byte* workspace, lookout& watch, task current,
                const task& next) const {
    const instruction_set simd = state.host.simd();
    const entries& together = trip_.kernels->cpu;
    const index length = state.lines.sizes.length;
    const untyped_block output = current.output;
    if (sizes_.working_copy_at > 0) {
      current.output = lines_in(workspace + sizes_.working_copy_at, length, sizes_.interleaved);
      together.load(simd, current.output, current.input, current.lines, length);
      current.input = current.output;
    }
    const untyped_block untransposed = current.output;
    const copy_entry copy = trip_.steps[0]->kernels->cpu.copy;
    if (sizes_.transposed_at > 0) {
      current.output = lines_in(workspace + sizes_.transposed_at, length, true);
      copy(simd, current.output, current.input, current.lines, length);
      current.input = current.output;
    }
    for (std::size_t step = 0; step < trip_.steps.size(); ++step) {
      const worker me{state.lines,
                      sizes_.steps[step],
                      simd,
                      workspace,
                      sizes_.workspaces_at > 0 ? state.scratch : nullptr,
                      summary().segments,
                      worth_prefetching(step, current, output, next),
                      state.broken_reach,
                      watch,
                      sizes_.transposed_at > 0,
                      first_memory(workspace, step, length)};
      run_step(state, step, current, me);
      current.input = current.output;
    }
    if (sizes_.transposed_at > 0 && state.lines.stores)
      copy(simd, untransposed, current.input, current.lines, length);
    if (sizes_.working_copy_at > 0 && state.lines.stores)
      together.store(simd, output, untransposed, current.lines, length);
  }

  void run_step(const run_state& state, std::size_t step, const task& current,
                const worker& me) const {
    // A step that is alone on the arrays converts their values itself.
    const bool on_arrays = trip_.steps.size() == 1 && sizes_.working_copy_at == 0;
    const entries& kernels = (on_arrays ? trip_.kernels : trip_.steps[step]->kernels)->cpu;
    (state.publishing ? kernels.publish : kernels.run)(state.operators[step], current, me);
  }

  untyped_block lines_in(std::byte* buffer, index length, bool interleaved) const {
    return {buffer, interleaved ? 1 : length, interleaved ? summary().columns : 1};
  }

  line_memory first_memory(std::byte* workspace, std::size_t step, index length) const {
    // A sweep's SIMD lanes are neighbouring lines, and a map's are neighbouring points.
    const bool interleaved = trip_.steps[0]->needs.kind == pattern::sweep;
    return {workspace + sizes_.point_scratch_at,
            round_up(summary().columns * length, plane_alignment), 0,
            interleaved ? summary().columns : 1, workspace + sizes_.steps[step].scratch_at};
  }

  static task without_lines(task emptied) {
    emptied.lines = 0;
    return emptied;
  }

  /// The last step prefetches the next task, and the first of some transposed sweeps a separate
  /// output. Beside a working copy they would misread the arrays' element size.
  task worth_prefetching(std::size_t step, task current, const untyped_block& output,
                         const task& next) const {
    if (sizes_.working_copy_at > 0) return without_lines(current);
    if (step + 1 == trip_.steps.size()) return next;
    if (step > 0 || sizes_.transposed_at == 0 || trip_.lines.in_place)
      return without_lines(current);
    current.input = output;
    return current;
  }

  trip trip_;
  sizing sizes_;
};

/// Null if the steps must be planned one by one.
BKMA_DETAIL_RARE const pass* plan_pass(const trip& asked, request sizes, object_store& owner) {
  if (threads_of(asked) == nullptr) sizes.limits.units = 1;
  if (const auto plan = asked.kernels->cpu.plan_fading; plan != nullptr) {
    if (const pass* overlapping = plan(asked, sizes, owner)) return overlapping;
  }
  const std::optional<sizing> chosen_sizes = choose_sizing(sizes);
  return chosen_sizes ? &owner.make<cpu_pass>(asked, *chosen_sizes) : nullptr;
}

}  // namespace bkma::detail::cpu
