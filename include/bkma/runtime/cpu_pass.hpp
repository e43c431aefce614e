// The CPU's plain pass, in which the steps take turns on a block of lines while it is in cache.
#pragma once

#include <bkma/runtime/cpu_phased_pass.hpp>

namespace bkma::detail::cpu {

class plain_task {
 public:
  using sizing_type = sizing;
  static constexpr bool counts_on_fading = false;

  plain_task(const shared_run<sizing>& run, const task& given, thread_state& mine)
      : run_(run), sizes_(run.sizes), task_(given), mine_(mine) {}

  static task numbered(const shared_run<sizing>& run, index number) {
    return task_at(run.planned, run.sizes, run.lines, number);
  }

  static void run_phases(const shared_run<sizing>& run) {
    if (run.sizes.workspaces_at > 0) run_phase<plain_task, &plain_task::publish>(run);
    run_phase<plain_task, &plain_task::run_steps>(run);
  }

 private:
  /// Segments first leave what their neighbours need, before any of them is written.
  void publish() { run_step(&entries::publish, 0, task_); }

  /// The lines go to a working copy first, if the sizing has one.
  void run_steps() {
    const entries& together = run_.planned.kernels->cpu;
    task current = task_;
    if (!is_alone_on_arrays()) aim_ahead(0);
    if (sizes_.working_copy_at > 0) {
      current.input = current.output = {mine_.workspace + sizes_.working_copy_at,
                                        sizes_.interleaved ? 1 : length(),
                                        sizes_.interleaved ? sizes_.summary.columns : 1};
      copy(together.load, current.input, task_.input);
    }
    const step_range transposed = sizes_.transposed_steps;
    const std::size_t count = run_.planned.steps.size();
    run_in_turn({0, transposed.first}, current);
    if (!transposed.empty()) current.input = run_transposed(current);
    run_in_turn({transposed.end, count}, current);
    if (!run_.lines.stores) return;
    if (transposed.end == count) copy(transposing_copy(), current.output, current.input);
    if (sizes_.working_copy_at > 0) copy(together.store, task_.output, current.output);
  }

  /// Runs the transposed steps on a copy in which the lines are side by side, and returns that.
  untyped_block run_transposed(task current) {
    const untyped_block buffer{mine_.workspace + sizes_.transposed_at, 1,
                               sizes_.steps[sizes_.transposed_steps.first].pitch};
    copy(transposing_copy(), buffer, current.input);
    current.input = current.output = buffer;
    run_in_turn(sizes_.transposed_steps, current);
    return buffer;
  }

  copy_entry transposing_copy() const {
    return run_.planned.steps[sizes_.transposed_steps.first]->kernels->cpu.copy;
  }

  /// Each step reads what the one before it wrote.
  void run_in_turn(step_range steps, task& current) {
    for (std::size_t step = steps.first; step < steps.end; ++step) {
      run_step(&entries::run, step, current);
      current.input = current.output;
      if (step == 0 && !is_alone_on_arrays() && !run_.lines.in_place) aim_ahead(1);
    }
  }

  /// Such a step converts the arrays' values itself, and prefetches them chunk by chunk.
  bool is_alone_on_arrays() const {
    return run_.planned.steps.size() == 1 && sizes_.working_copy_at == 0;
  }

  /// The steps ask for the next task as they go, but the first asks for a separate output.
  void aim_ahead(index steps_done) const {
    if (steps_done == 0 && !run_.lines.in_place && run_.lines.stores) {
      mine_.ahead = {task_.output, run_.output_bytes(), task_.lines, length(), 1};
    } else {
      const auto passes = static_cast<index>(run_.planned.steps.size()) - steps_done +
                          (sizes_.transposed_steps.empty() ? 0 : 2);
      mine_.ahead = {mine_.next.input, run_.input_bytes(), mine_.next.lines, length(),
                     greater<index>(passes, 1)};
    }
  }

  void run_step(step_entry kernel_entries::* entry, std::size_t step, const task& current) {
    const worker me{run_.lines,
                    sizes_.steps[step],
                    run_.host.simd(),
                    mine_.workspace,
                    sizes_.workspaces_at > 0 ? run_.scratch : nullptr,
                    sizes_.summary.segments,
                    is_alone_on_arrays() ? &mine_.next : nullptr,
                    mine_.ahead,
                    run_.broken_reach,
                    mine_.watch,
                    sizes_.transposed_steps.holds(step),
                    first_memory(step)};
    const entries& kernels =
        (is_alone_on_arrays() ? run_.planned.kernels : run_.planned.steps[step]->kernels)->cpu;
    (kernels.*entry)(run_.operators[step], current, me);
  }

  index length() const { return run_.lines.sizes.length; }

  void copy(copy_entry entry, const untyped_block& to, const untyped_block& from) const {
    entry(run_.host.simd(), to, from, task_.lines, length(), &mine_.ahead);
  }

  line_memory first_memory(std::size_t step) const {
    // A sweep's SIMD lanes are neighbouring lines, and a map's are neighbouring points.
    const bool interleaved = run_.planned.steps[0]->needs.kind == pattern::sweep;
    const index columns = sizes_.summary.columns;
    return {mine_.workspace + sizes_.point_scratch_at,
            round_up(columns * length(), plane_alignment), 0, interleaved ? columns : 1,
            mine_.workspace + sizes_.steps[step].scratch_at};
  }

  const shared_run<sizing>& run_;
  const sizing& sizes_;
  const task& task_;
  thread_state& mine_;
};

/// Whether the steps are quicker one by one. With few lines, a single sweep can cut each line into
/// segments to fill the lanes of its vectors, but several sweeps in one pass cannot.
inline bool are_quicker_apart(const request& asked) {
  return asked.steps.size() > 1 && only_warm_up(asked) && !asked.needs_working_copy() &&
         asked.options.schedule == schedule::automatic && asked.point_scratch_bytes == 0 &&
         !asked.extended && asked.sizes.lines() < tuned::fewest_lines_in_strip &&
         asked.sizes.length / tuned::sweep_lines >
             greater(overlap_of(asked).both(), tuned::shortest_fading_segment);
}

/// Null if the steps must be planned one by one.
BKMA_DETAIL_RARE const pass* plan_pass(const trip& asked, request sizes, object_store& owner) {
  if (threads_of(asked) == nullptr) sizes.limits.units = 1;
  if (are_quicker_apart(sizes)) return nullptr;
  if (const auto plan = asked.kernels->cpu.plan_fading; plan != nullptr) {
    if (const pass* overlapping = plan(asked, sizes, owner)) return overlapping;
  }
  const std::optional<sizing> chosen_sizes = choose_sizing(sizes);
  return chosen_sizes ? &owner.make<phased_pass<plain_task>>(asked, *chosen_sizes) : nullptr;
}

}  // namespace bkma::detail::cpu
