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

  fading_task(const shared_run<fading_sizing>& run, index thread, index number, lookout& watch)
      : run_(run),
        sizes_(run.sizes),
        needs_(run.planned.steps[0]->needs),
        task_(sizes_.stack > 0 ? stacked_task(number)
                               : task_at(run.planned, sizes_, run.lines, number)),
        workspace_(run.scratch + sizes_.workspaces_at + thread * sizes_.summary.on_chip_bytes),
        watch_(watch) {}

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
    last_points.output = {workspace_ + sizes_.discarded_at, 1, 0};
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

  task stacked_task(index number) const {
    const index segments = sizes_.summary.segments;
    const index per_line = divide_up(segments - 1, sizes_.stack) + 1;
    const index tiles = sizes_.column_tiles;
    const index first = lesser(number / tiles % per_line * sizes_.stack, segments - 1);
    task stacked = task_at(run_.planned, sizes_, run_.lines,
                           (number / tiles / per_line * segments + first) * tiles + number % tiles);
    stacked.lines = clamped<index>(segments - 1 - first, 1, sizes_.stack);
    stacked.stacked_points = sizes_.segment_length;
    for (untyped_block* lines : {&stacked.input, &stacked.output})
      lines->line_stride = sizes_.segment_length * lines->point_stride;
    return stacked;
  }

  void run_step(task part, const bool* resumed) const {
    const fading_part told{false, flags(), resumed};
    task next = part;
    next.lines = part.segment = 0;
    const worker me{run_.lines, sizes_.steps[0],   run_.host.simd(), workspace_, nullptr, 1,
                    next,       run_.broken_reach, watch_,           false,      {},      &told};
    run_.planned.kernels->cpu.run(run_.operators[0], part, me);
  }

  index direction() const { return needs_.backward ? -1 : 1; }
  index segment_of(index l) const { return task_.segment + (sizes_.stack > 0 ? l : 0); }
  bool* flags() const { return reinterpret_cast<bool*>(workspace_ + sizes_.flags_at); }

  std::byte* state(index l) const {
    return workspace_ + sizes_.steps[0].states_at + l * needs_.state_bytes;
  }

  index piece(index segment, index l) const {
    return segment * run_.lines.sizes.lines() + task_.first_line + (sizes_.stack > 0 ? 0 : l);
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
  const task task_;
  std::byte* workspace_;
  lookout& watch_;
};

/// Null if the sweep is better planned in another way.
template <class Unused>
const pass* plan_fading_pass(const trip& asked, const request& sizes, object_store& owner) {
  const std::optional<fading_sizing> chosen_sizes = choose_fading_sizing<Unused>(sizes);
  return chosen_sizes ? &owner.make<phased_pass<fading_task<Unused>>>(asked, *chosen_sizes)
                      : nullptr;
}

}  // namespace bkma::detail::cpu
