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
  static constexpr bool counts_on_fading = true;

  overlapping_task(const shared_run<overlapping_sizing>& run, const task& given, thread_state& mine)
      : run_(run), sizes_(run.sizes), around_(run.sizes.around), task_(given), mine_(mine) {}

  static task numbered(const shared_run<overlapping_sizing>& run, index number) {
    return task_at(run.planned, run.sizes, run.lines, number);
  }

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
    index rows = first_chunk_of(task_);
    for (index point = task_.begin; point < task_.end; point += rows, rows = chunk) {
      if (mine_.watch.stops_before(rows * task_.lines)) return;
      aim_ahead(point + rows);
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
  bool holds_whole_lines() const { return sizes_.summary.chunk == length(); }

  untyped_block from(const untyped_block& buffer, index point) const {
    return buffer.from(point, element_bytes());
  }

  untyped_block waiting(index row) const {
    return from({mine_.workspace + sizes_.waiting_rows_at, 1, sizes_.pitch}, row);
  }

  /// The buffer as lines, for the chunk that starts at `begin`.
  untyped_block buffer_for(index begin) const {
    return from({mine_.workspace + sizes_.working_copy_at, 1, sizes_.pitch},
                around_.before - begin);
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
    run_.planned.steps[0]->kernels->cpu.copy(run_.host.simd(), to, source, task_.lines, points,
                                             nullptr);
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
    for (index done = 0, run = 0, next = source_of(0); done < count; done += run) {
      const index source = next;
      next = source_of(done + 1);
      const index step = source < 0 || done + 1 == count ? 0 : next - source;
      for (run = 1;
           done + run < count && next == source + run * step && (source < 0) == (next < 0);)
        next = source_of(done + ++run);
      untyped_block values =
          old.from(greater<index>(source, 0), from_array ? run_.input_bytes() : element_bytes());
      values.point_stride *= step;
      if (source >= 0 && from_array) {
        kernels().load(run_.host.simd(), from(to, done), values, task_.lines, run, nullptr);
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
    kernels().load(run_.host.simd(), from(buffer, begin),
                   task_.input.from(begin, run_.input_bytes()), task_.lines,
                   end - begin + (last ? 0 : around_.after), &mine_.ahead);
    const untyped_block leading = from(buffer, begin - around_.before);
    if (holds_whole_lines()) return read_halos(leading, from(buffer, end), buffer, false);
    copy(leading, waiting(0), around_.before);
    if (last) return copy(from(buffer, end), waiting(around_.before), around_.after);
    copy(waiting(0), from(buffer, end - around_.before), around_.before);
  }

  /// At the next chunk, which the steps ask the cache for as they go.
  void aim_ahead(index end) const {
    const bool last = end == task_.end;
    const task& next = last ? mine_.next : task_;
    const index first = last ? next.begin : end + around_.after;
    const index points = last ? first_chunk_of(next) + around_.after : sizes_.summary.chunk;
    mine_.ahead = {next.input.from(first, run_.input_bytes()), run_.input_bytes(), next.lines,
                   lesser(points, next.end - first),
                   static_cast<index>(run_.planned.steps.size()) + 2};
  }

  index first_chunk_of(const task& given) const {
    return (given.end - given.begin - 1) % sizes_.summary.chunk + 1;
  }

  void run_steps(index begin, index end) {
    const untyped_block buffer = buffer_for(begin);
    const fading_part told{sizes_.ends.extended,
                           reinterpret_cast<bool*>(mine_.workspace + sizes_.spoiled_lines_at)};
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
      const worker me{
          run_.lines, sizes_.steps[step], run_.host.simd(),  mine_.workspace, nullptr, 1,
          nullptr,    mine_.ahead,        run_.broken_reach, mine_.watch,     true,    {},
          &told};
      bound.kernels->cpu.run(run_.operators[step], own, me);
      if (bound.needs.kind == pattern::sweep && !holds_whole_lines()) {
        const index probe = bound.needs.backward ? begin + right.after : end - 1 - right.before;
        note_spoiled(step, told, own, probe,
                     spoiled_points::past(begin, end, bound.needs.backward));
      }
    }
    if (stored) return;
    kernels().store(run_.host.simd(), task_.output.from(begin, run_.output_bytes()),
                    from(buffer, begin), task_.lines, end - begin, &mine_.ahead);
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
                 !kernels().is_finite(
                     from(swept.output.bundle_from(l, element_bytes()), probe).data)) {
        noted(task_.segment, l).add(past);
      }
    }
  }

  const shared_run<overlapping_sizing>& run_;
  const overlapping_sizing& sizes_;
  const overlap_sizes around_;
  const task& task_;
  thread_state& mine_;
};

/// Null if the steps are better planned in another way.
template <class Unused>
const pass* plan_overlapping_pass(const trip& asked, const request& sizes, object_store& owner) {
  const std::optional<overlapping_sizing> chosen_sizes = choose_overlapping_sizing<Unused>(sizes);
  return chosen_sizes ? &owner.make<phased_pass<overlapping_task<Unused>>>(asked, *chosen_sizes)
                      : nullptr;
}

}  // namespace bkma::detail::cpu
