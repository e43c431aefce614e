// What the run time tells a CPU kernel: its share of the lines, and where its buffers are.
#pragma once

#include <bkma/backend/cpu/interruption.hpp>
#include <bkma/core/plan_options.hpp>
#include <bkma/kernel/cpu/copy.hpp>
#include <bkma/kernel/program.hpp>

#include <initializer_list>
#include <new>

namespace bkma::detail::cpu {

namespace tuned = tuning::cpu;

/// Points in one vectorised loop. A constant count needs no remainder loop.
constexpr index burst_points(index element_bytes) {
  return clamped<index>(128 / element_bytes, 1, 16);
}

/// From row to row of a map's lines if they are side by side. Few lines leave no gaps, and so fill
/// whole vectors. Many get an odd number of cache lines, so that their rows fall in different sets.
constexpr index row_pitch(index lines, index element_bytes) {
  const auto line = greater<index>(tuned::cache_line_bytes / element_bytes, 1);
  return lines < tuned::dense_row_lines ? lines : (divide_up(lines, line) | 1) * line;
}

/// The same for a `weight_table`.
constexpr index table_pitch(index lines, index element_bytes) {
  return row_pitch(lines + tuned::cache_line_bytes / element_bytes, element_bytes);
}

/// How one step works through a block of lines, and where its buffers lie in a thread's workspace.
struct step_layout {
  bkma::schedule schedule = bkma::schedule::tiled;
  index chunk = 0;
  /// Points of the buffer before a line's or a chunk's first, and how many of them hold old values.
  index front = 0;
  index margin = 0;
  index pitch = 0;
  index results_pitch = 0;
  /// From line to line of each operand that a map transposes. They all follow `operands_at[0]`.
  index operand_pitch = 0;
  /// The output's lines are contiguous and of the working type.
  bool writes_directly = false;
  /// A map may keep its lines side by side.
  bool side_by_side = false;
  /// Of the table at `table_at`. A row holds one tap of a weighted map's lines, or one point of
  /// each part of a line whose windows are combined.
  index table_rows = 0;

  index states_at = 0;
  index summaries_at = 0;
  /// A sweep's states or summaries as its strips carry them, and each lane's offset on its line.
  index lanes_at = 0;
  index offsets_at = 0;
  /// The lines' prepared operators, as the strips read them.
  index operators_at = 0;
  index silent_points_at = 0;
  index operands_at[most_staged_operands] = {};
  index buffer_at = 0;
  index results_at = 0;
  index table_at = 0;
  index scratch_at = 0;
  index bytes = 0;
};

/// One segment of a block of lines: a thread's unit of work.
struct task {
  /// Which of the call's lines the task's line `l` is, and how far along it that starts.
  index line_of(index l) const { return first_line + (stacked_lines > 0 ? l % stacked_lines : l); }
  index offset_of(index l) const {
    return stacked_lines > 0 ? l / stacked_lines * stacked_points : 0;
  }

  untyped_block input;
  untyped_block output;
  index first_line;
  index lines;
  index segment;
  index begin;
  index end;
  /// If not 0, the task's lines are segments of this many lines, `stacked_points` apart.
  index stacked_lines = 0;
  index stacked_points = 0;
};

inline task without_lines(task emptied) {
  emptied.lines = 0;
  return emptied;
}

/// The segments of some lines, as the lines of one block.
template <class Block>
Block stacked(Block lines, index count, index points) {
  if (count == 1) lines.line_stride = points * lines.point_stride;
  lines.bundles = {count == 1 ? 0 : count, points * lines.point_stride};
  return lines;
}

/// What a step is told if its task is a part of lines whose sweeps fade.
struct fading_part {
  /// Its input holds the points beyond the line's ends too.
  bool extended;
  /// Gets, for each line, whether a sweep has left a state that is not finite.
  bool* spoiled;
  /// If not null, the lines whose states are in the workspace already.
  const bool* resumed = nullptr;
};

/// What a thread brings to a task.
struct worker {
  template <class U>
  U* at(index offset) const {
    return reinterpret_cast<U*>(workspace + offset);
  }

  /// At the first `points` of the next task.
  template <class Input>
  void aim_at_next_task(index points, index passes) const {
    if (next == nullptr) return;
    ahead = {next->input.as<const Input>().from(0, next->begin), next->lines,
             lesser(points, next->end - next->begin), passes};
  }

  /// For a line that is counted from the task's first.
  line_memory memory_of(index line) const {
    line_memory memory = first_memory;
    memory.first = line * (memory.stride == 1 ? lines.sizes.length : 1);
    return memory;
  }

  const batch& lines;
  const step_layout& layout;
  instruction_set simd;
  std::byte* workspace;
  /// What the segments of each line leave for each other; null if they need nothing.
  std::byte* shared;
  index segments;
  /// Null if the pass aims `ahead` itself. Has no lines when there is no next task.
  const task* next;
  prefetcher& ahead;
  unsigned* broken_reach;
  lookout& watch;
  /// The pass has put the task's lines side by side in the workspace.
  bool transposed;
  line_memory first_memory;
  const fading_part* overlap = nullptr;
};

using step_entry = void (*)(const void* work, const task&, const worker&);
using copy_entry = void (*)(instruction_set, const untyped_block& to, const untyped_block& from,
                            index lines, index points, prefetcher* ahead);

/// The CPU's kernels for a list of steps. Those that it cannot need are null.
struct kernel_entries {
  /// For a list of one step. `publish` does what a segment must before any segment is written.
  step_entry run = nullptr;
  step_entry publish = nullptr;
  /// From the input's type to the working type, within that, and from it to the output's.
  copy_entry load = nullptr;
  copy_entry copy = nullptr;
  copy_entry store = nullptr;
  /// Of a value of the working type. Only for several steps that fade together.
  bool (*is_finite)(const void* value) = nullptr;
};

/// Prepares the task's lines in the workspace, and the last again to fill any further `lanes`. If
/// they are all alike, only the first.
template <class Work>
const typename Work::line_type* prepare_lines(const Work& work, const task& given, const worker& me,
                                              index lanes = 0) {
  using line_type = typename Work::line_type;
  auto* prepared = me.at<line_type>(0);
  const index count = decltype(work.program)::uniform ? 1 : greater(given.lines, lanes);
  for (index k = 0; k < count; ++k) {
    const index l = lesser(k, given.lines - 1);
    new (prepared + k) line_type(work.program.prepare(me.lines, given.line_of(l), me.memory_of(l)));
  }
  return std::launder(prepared);
}

template <class Work>
const typename Work::line_type& line_at(const typename Work::line_type* prepared, index line) {
  return prepared[decltype(Work::program)::uniform ? 0 : line];
}

}  // namespace bkma::detail::cpu
