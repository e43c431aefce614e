// Runs a lone sweep that fades on segments of its lines, which keeps threads and SIMD lanes busy
// however few the lines are. Each segment first warms up on its own last points, which gives the
// state that enters the next.
#pragma once

#include <bkma/runtime/cpu_phased_pass.hpp>
#include <bkma/runtime/planner/cpu_fading.hpp>

namespace bkma::detail::cpu {

/// A template only so that files with no such sweep do not compile it.
template <class = void>
class fading_task {
 public:
  using sizing_type = fading_sizing;
  static constexpr bool counts_on_fading = true;

  fading_task(const shared_run<fading_sizing>& run, const task& given, thread_state& mine)
      : run_(run),
        sizes_(run.sizes),
        needs_(run.planned.steps[0]->needs),
        task_(given),
        mine_(mine) {}

  static task numbered(const shared_run<fading_sizing>& run, index number) {
    const fading_sizing& sizes = run.sizes;
    if (sizes.stack == 0) return task_at(run.planned, sizes, run.lines, number);
    // The last segment is shorter, and has a task of its own.
    const index segments = sizes.summary.segments;
    const index per_line = divide_up(segments - 1, sizes.stack) + 1;
    const index tiles = sizes.column_tiles;
    const index first = lesser(number / tiles % per_line * sizes.stack, segments - 1);
    task all = task_at(run.planned, sizes, run.lines,
                       (number / tiles / per_line * segments + first) * tiles + number % tiles);
    all.stacked_lines = all.lines;
    all.stacked_points = sizes.segment_length;
    all.lines *= clamped<index>(segments - 1 - first, 1, sizes.stack);
    all.input = stacked(all.input, all.stacked_lines, all.stacked_points);
    all.output = stacked(all.output, all.stacked_lines, all.stacked_points);
    return all;
  }

  static void run_phases(const shared_run<fading_sizing>& run) {
    run_phase<fading_task, &fading_task::warm_up>(run);
    run_phase<fading_task, &fading_task::sweep>(run);
    run_phase<fading_task, &fading_task::spoil>(run);
  }

 private:
  void warm_up() {
    task last_points = task_;
    const auto points = clamped<index>(needs_.fades.points, 1, task_.end - task_.begin);
    if (needs_.backward) last_points.end = task_.begin + points;
    if (!needs_.backward) last_points.begin = task_.end - points;
    last_points.output = {mine_.workspace + sizes_.discarded_at, 1, 0};
    run_step(last_points, nullptr);
    for (index l = 0; l < task_.lines; ++l) {
      if (const index next = segment_of(l) + direction(); within(next, sizes_.summary.segments))
        std::memcpy(entering(next, l), state(l), static_cast<std::size_t>(needs_.state_bytes));
    }
  }

  void sweep() {
    bool* resumed = flags() + task_.lines;
    for (index l = 0; l < task_.lines; ++l) {
      resumed[l] = within(segment_of(l) - direction(), sizes_.summary.segments);
      if (resumed[l])
        std::memcpy(state(l), entering(segment_of(l), l),
                    static_cast<std::size_t>(needs_.state_bytes));
    }
    run_step(task_, resumed);
    for (index l = 0; l < task_.lines; ++l) is_spoiled(segment_of(l), l) = flags()[l];
  }

  /// A NaN in a state never fades.
  void spoil() {
    for (index l = 0; l < task_.lines; ++l) {
      bool spoiled = false;
      for (index k = segment_of(l) - direction(); within(k, sizes_.summary.segments);
           k -= direction())
        spoiled = spoiled || is_spoiled(k, l);
      if (spoiled) run_.fill_with_nan(task_.output, l, task_.begin, task_.end);
    }
  }

  void run_step(task part, const bool* resumed) const {
    const fading_part told{false, flags(), resumed};
    part.segment = 0;
    const task none = without_lines(part);
    const worker me{run_.lines, sizes_.steps[0], run_.host.simd(),  mine_.workspace, nullptr, 1,
                    &none,      mine_.ahead,     run_.broken_reach, mine_.watch,     false,   {},
                    &told};
    run_.planned.kernels->cpu.run(run_.operators[0], part, me);
  }

  index direction() const { return needs_.backward ? -1 : 1; }
  index segment_of(index l) const {
    return task_.segment + task_.offset_of(l) / sizes_.segment_length;
  }
  bool* flags() const { return reinterpret_cast<bool*>(mine_.workspace + sizes_.flags_at); }

  std::byte* state(index l) const {
    return mine_.workspace + sizes_.steps[0].states_at + l * needs_.state_bytes;
  }

  index piece(index segment, index l) const {
    return segment * run_.lines.sizes.lines() + task_.line_of(l);
  }

  std::byte* entering(index segment, index l) const {
    return run_.scratch + piece(segment, l) * needs_.state_bytes;
  }

  bool& is_spoiled(index segment, index l) const {
    return reinterpret_cast<bool*>(run_.scratch + sizes_.spoiled_segments_at)[piece(segment, l)];
  }

  const shared_run<fading_sizing>& run_;
  const fading_sizing& sizes_;
  const step_needs& needs_;
  const task& task_;
  thread_state& mine_;
};

/// Null if the sweep is better planned in another way.
template <class Unused>
const pass* plan_fading_pass(const trip& asked, const request& sizes, object_store& owner) {
  const std::optional<fading_sizing> chosen_sizes = choose_fading_sizing<Unused>(sizes);
  return chosen_sizes ? &owner.make<phased_pass<fading_task<Unused>>>(asked, *chosen_sizes)
                      : nullptr;
}

}  // namespace bkma::detail::cpu
