#pragma once

#include <bkma/backend/cpu/interruption.hpp>
#include <bkma/core/planner/cpu.hpp>
#include <bkma/schedule/cpu/copy.hpp>

#include <new>

namespace bkma::detail::cpu {

/// One segment of a block of lines: a thread's unit of work.
template <class T>
struct task {
  block<const T> input;
  block<T> output;
  index first_line;
  index lines;
  index segment;
  index begin;
  index end;
};

/// What a thread brings to a task.
template <class T>
struct worker {
  template <class U>
  U* at(index offset) const {
    return reinterpret_cast<U*>(workspace + offset);
  }

  /// Aims at the first `points` of the next task.
  prefetcher next_task(index points) const {
    return {next.input.from(0, next.begin), next.lines, lesser(points, next.end - next.begin)};
  }

  const batch<T>& lines;
  const step_layout& layout;
  instruction_set simd;
  std::byte* workspace;
  /// What the segments of each line leave for each other; null if they need nothing.
  std::byte* shared;
  index segments;
  /// Has no lines when there is no next task.
  task<T> next;
  unsigned* broken_reach;
  lookout& watch;
  /// The task's lines are side by side in the workspace.
  bool staged;
};

/// Prepares the task's lines in the workspace. If they are all alike, only the first.
template <class Work, class T>
const typename Work::line_type* prepare_lines(const Work& work, const task<T>& job,
                                              const worker<T>& me) {
  using line_type = typename Work::line_type;
  auto* prepared = me.template at<line_type>(0);
  for (index l = 0; l < (decltype(work.program)::uniform ? 1 : job.lines); ++l) {
    new (prepared + l) line_type(work.program.prepare(me.lines, job.first_line + l));
  }
  return std::launder(prepared);
}

template <class Work>
const typename Work::line_type& line_at(const typename Work::line_type* prepared, index line) {
  return prepared[decltype(Work::program)::uniform ? 0 : line];
}

}  // namespace bkma::detail::cpu
