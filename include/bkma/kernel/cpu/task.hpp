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

/// How one step works through a block of lines, and where its buffers lie in a thread's workspace.
struct step_layout {
  bkma::schedule schedule = bkma::schedule::tiled;
  index chunk = 0;
  /// Points of the buffer before a line's or a chunk's first, and how many of them hold old values.
  index front = 0;
  index margin = 0;
  index pitch = 0;
  index results_pitch = 0;
  /// The output's lines are contiguous and of the working type.
  bool writes_directly = false;

  index states_at = 0;
  index summaries_at = 0;
  index buffer_at = 0;
  index results_at = 0;
  index scratch_at = 0;
  index bytes = 0;
};

/// One segment of a block of lines: a thread's unit of work.
struct task {
  untyped_block input;
  untyped_block output;
  index first_line;
  index lines;
  index segment;
  index begin;
  index end;
  /// If not 0, the task's lines are segments of its first line, this many points apart.
  index stacked_points = 0;
};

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

  /// Aims at the first `points` of the next task.
  template <class Input>
  prefetcher next_task(index points) const {
    return {next.input.as<const Input>().from(0, next.begin), next.lines,
            lesser(points, next.end - next.begin)};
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
  /// Has no lines when there is no next task.
  task next;
  unsigned* broken_reach;
  lookout& watch;
  /// The task's lines are side by side in the workspace.
  bool transposed;
  line_memory first_memory;
  const fading_part* overlap = nullptr;
};

/// Prepares the task's lines in the workspace. If they are all alike, only the first.
template <class Work>
const typename Work::line_type* prepare_lines(const Work& work, const task& given,
                                              const worker& me) {
  using line_type = typename Work::line_type;
  auto* prepared = me.at<line_type>(0);
  for (index l = 0; l < (decltype(work.program)::uniform ? 1 : given.lines); ++l) {
    new (prepared + l) line_type(work.program.prepare(
        me.lines, given.first_line + (given.stacked_points > 0 ? 0 : l), me.memory_of(l)));
  }
  return std::launder(prepared);
}

template <class Work>
const typename Work::line_type& line_at(const typename Work::line_type* prepared, index line) {
  return prepared[decltype(Work::program)::uniform ? 0 : line];
}

}  // namespace bkma::detail::cpu
