// Runs fading sweeps, and a map after them, in one trip through lines of any length. The chunks,
// overlaps and halos are those of kernel/gpu/streamed_steps.hpp. A thread copies each chunk to a
// buffer in which the lines are side by side, and calls one step after the other on it.
#pragma once

#include <bkma/runtime/cpu_phased_pass.hpp>
#include <bkma/runtime/planner/cpu_overlapping.hpp>

namespace bkma::detail::cpu {

/// One thread's work on one segment of a block of lines. It is a template only so that files with
/// no such steps do not compile it.
template <class = void>
class overlapping_task {
 public:
  using sizing_type = overlapping_sizing;

  overlapping_task(const shared_run<overlapping_sizing>& run, index thread, index number,
                   lookout& watch)
      : run_(run),
        sizes_(run.sizes),
        around_(run.sizes.around),
        task_(task_at(run.planned, run.sizes, run.lines, number)),
        workspace_(run.scratch + sizes_.workspaces_at + thread * sizes_.summary.on_chip_bytes),
        watch_(watch) {}

  static void run_phases(const shared_run<overlapping_sizing>& run) {
    if (run.sizes.halos_at > 0) run_phase<overlapping_task, &overlapping_task::save_halos>(run);
    run_phase<overlapping_task, &overlapping_task::sweep_chunks>(run);
    if (run.sizes.summary.chunk < run.lines.sizes.length)
      run_phase<overlapping_task, &overlapping_task::spoil>(run);
  }

 private:
  /// Before any segment is written.
  void save_halos() { read_halos(saved_halos(), saved_halos(around_.before), task_.input, true); }

  void sweep_chunks() {
    const index chunk = sizes_.summary.chunk;
    for (index l = 0; !holds_whole_lines() && l < task_.lines; ++l)
      noted(task_.segment, l) = spoiled_points::none();
    if (sizes_.halos_at > 0) {
      copy(waiting(0), saved_halos(), around_.both());
    } else if (!holds_whole_lines()) {
      read_halos(waiting(0), waiting(around_.before), task_.input, true);
    }
    index rows = (task_.end - task_.begin - 1) % chunk + 1;
    for (index point = task_.begin; point < task_.end; point += rows, rows = chunk) {
      if (watch_.stops_before(rows * task_.lines)) return;
      load_chunk(point, point + rows);
      run_steps(point, point + rows);
    }
  }

  /// After all segments are written.
  void spoil() {
    for (index l = 0; l < task_.lines; ++l) {
      spoiled_points points = spoiled_points::none();
      for (index segment = 0; segment < sizes_.summary.segments; ++segment)
        points.add(noted(segment, l));
      run_.fill_with_nan(task_.output, l, task_.begin, lesser(points.to, task_.end));
      run_.fill_with_nan(task_.output, l, greater(points.from, task_.begin), task_.end);
    }
  }

  const entries& kernels() const { return run_.planned.kernels->cpu; }
  index length() const { return run_.lines.sizes.length; }
  index element_bytes() const { return run_.planned.element_bytes; }
  index input_bytes() const { return chosen(run_.planned.converted_input_bytes, element_bytes()); }
  bool holds_whole_lines() const { return sizes_.summary.chunk == length(); }

  untyped_block from(const untyped_block& buffer, index point) const {
    return moved(buffer, element_bytes(), point);
  }

  untyped_block waiting(index row) const {
    return from({workspace_ + sizes_.waiting_rows_at, 1, sizes_.pitch}, row);
  }

  /// The buffer as lines, for the chunk that starts at `begin`.
  untyped_block buffer_for(index begin) const {
    return from({workspace_ + sizes_.working_copy_at, 1, sizes_.pitch}, around_.before - begin);
  }

  untyped_block saved_halos(index row = 0) const {
    const index first = task_.segment * run_.lines.sizes.lines() + task_.first_line;
    return from(
        {run_.scratch + sizes_.halos_at + first * around_.both() * element_bytes(), 1, task_.lines},
        row);
  }

  spoiled_points& noted(index segment, index line) const {
    return reinterpret_cast<spoiled_points*>(
        run_.scratch)[segment * run_.lines.sizes.lines() + task_.first_line + line];
  }

  void copy(const untyped_block& to, const untyped_block& source, index points) const {
    run_.planned.steps[0]->kernels->cpu.copy(run_.host.simd(), to, source, task_.lines, points);
  }

  /// A map's work starts with its boundary, whose constant follows the mode.
  untyped_block constant() const {
    const auto* map = static_cast<const std::byte*>(run_.operators[run_.planned.steps.size() - 1]);
    return {const_cast<std::byte*>(map) + element_bytes(), 0, 0};
  }

  /// Copies `count` points from `first` on, of which any may lie outside the lines, in runs.
  void read_points(const untyped_block& to, const untyped_block& old, bool from_array, index first,
                   index count) const {
    const auto source_of = [&](index k) { return sizes_.ends.source_of(first + k, length()); };
    for (index done = 0, run = 0; done < count; done += run) {
      const index source = source_of(done);
      const index step = source < 0 || done + 1 == count ? 0 : source_of(done + 1) - source;
      for (run = 1; done + run < count && source_of(done + run) == source + run * step &&
                    (source < 0) == (source + run * step < 0);) {
        ++run;
      }
      untyped_block values =
          moved(old, from_array ? input_bytes() : element_bytes(), greater<index>(source, 0));
      values.point_stride *= step;
      if (source >= 0 && from_array) {
        kernels().load(run_.host.simd(), from(to, done), values, task_.lines, run);
      } else {
        copy(from(to, done), source < 0 ? constant() : values, run);
      }
    }
  }

  void read_halos(const untyped_block& leading, const untyped_block& trailing,
                  const untyped_block& old, bool from_array) const {
    read_points(leading, old, from_array, task_.begin - around_.before, around_.before);
    read_points(trailing, old, from_array, task_.end, around_.after);
  }

  void load_chunk(index begin, index end) const {
    const untyped_block buffer = buffer_for(begin);
    const bool last = end == task_.end;
    kernels().load(run_.host.simd(), from(buffer, begin), moved(task_.input, input_bytes(), begin),
                   task_.lines, end - begin + (last ? 0 : around_.after));
    const untyped_block leading = from(buffer, begin - around_.before);
    if (holds_whole_lines()) return read_halos(leading, from(buffer, end), buffer, false);
    copy(leading, waiting(0), around_.before);
    if (last) return copy(from(buffer, end), waiting(around_.before), around_.after);
    copy(waiting(0), from(buffer, end - around_.before), around_.before);
  }

  /// The next chunk, which the steps ask the cache for as they go.
  task upcoming(index end) const {
    task next = task_;
    next.begin = end;
    next.end = lesser(end + sizes_.summary.chunk, task_.end);
    if (input_bytes() != element_bytes()) next.lines = 0;
    return next;
  }

  void run_steps(index begin, index end) {
    const untyped_block buffer = buffer_for(begin);
    const fading_part told{sizes_.ends.extended,
                           reinterpret_cast<bool*>(workspace_ + sizes_.spoiled_lines_at)};
    overlap_sizes right = around_;
    bool stored = false;
    for (std::size_t step = 0; step < run_.planned.steps.size(); ++step) {
      const bound_step& bound = *run_.planned.steps[step];
      task own{buffer, buffer, task_.first_line, task_.lines, 0, begin, end};
      if (bound.needs.kind == pattern::map) {
        stored = run_.planned.converted_output_bytes == 0;
        if (stored) own.output = task_.output;
      } else {
        own.begin = told.extended ? begin - right.before : greater<index>(begin - right.before, 0);
        own.end = told.extended ? end + right.after : lesser(end + right.after, length());
        (bound.needs.backward ? right.after : right.before) -= bound.needs.fades.points;
      }
      const worker me{run_.lines,
                      sizes_.steps[step],
                      run_.host.simd(),
                      workspace_,
                      nullptr,
                      1,
                      upcoming(step == 0 ? end : task_.end),
                      run_.broken_reach,
                      watch_,
                      true,
                      {},
                      &told};
      bound.kernels->cpu.run(run_.operators[step], own, me);
      if (bound.needs.kind == pattern::sweep && !holds_whole_lines()) {
        const index probe = bound.needs.backward ? begin + right.after : end - 1 - right.before;
        note_spoiled(step, told, own, probe,
                     spoiled_points::past(begin, end, bound.needs.backward));
      }
    }
    if (stored) return;
    kernels().store(run_.host.simd(), moved(task_.output, run_.output_bytes(), begin),
                    from(buffer, begin), task_.lines, end - begin);
  }

  /// A NaN that the sweep met after point `probe` is in the next chunk's overlap, and is left to
  /// that. A later sweep the other way would take any NaN to the whole line.
  void note_spoiled(std::size_t step, const fading_part& told, const task& swept, index probe,
                    const spoiled_points& past) const {
    const auto& steps = run_.planned.steps;
    bool everywhere = told.extended;
    for (std::size_t later = step + 1; later < steps.size(); ++later) {
      everywhere = everywhere || (steps[later]->needs.kind == pattern::sweep &&
                                  steps[later]->needs.backward != steps[step]->needs.backward);
    }
    for (index l = 0; l < task_.lines; ++l) {
      if (!told.spoiled[l]) continue;
      if (everywhere) {
        noted(task_.segment, l).add(spoiled_points::all());
      } else if (swept.begin <= probe && probe < swept.end &&
                 !kernels().is_finite(moved(swept.output, element_bytes(), probe, l).data)) {
        noted(task_.segment, l).add(past);
      }
    }
  }

  const shared_run<overlapping_sizing>& run_;
  const overlapping_sizing& sizes_;
  const overlap_sizes around_;
  const task task_;
  std::byte* workspace_;
  lookout& watch_;
};

/// Null if the steps are better planned in another way.
template <class Unused>
const pass* plan_overlapping_pass(const trip& asked, const request& sizes, object_store& owner) {
  const std::optional<overlapping_sizing> chosen_sizes = choose_overlapping_sizing<Unused>(sizes);
  return chosen_sizes ? &owner.make<phased_pass<overlapping_task<Unused>>>(asked, *chosen_sizes)
                      : nullptr;
}

}  // namespace bkma::detail::cpu
