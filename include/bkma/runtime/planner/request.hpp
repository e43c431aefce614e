// The planner's input: plain numbers, so that any device can be planned for on any host.
#pragma once

#include <bkma/core/batch.hpp>
#include <bkma/core/device_limits.hpp>
#include <bkma/core/plan_summary.hpp>
#include <bkma/kernel/program.hpp>
#include <bkma/runtime/plain_list.hpp>

#include <algorithm>

namespace bkma::detail {

struct step_needs {
  pattern kind = pattern::map;
  /// The operator, once prepared for a line, with its operands' addresses.
  index line_bytes = 0;
  bool point_operands = false;

  index reach = unbounded;
  /// A map reads a window at the same offset from each point of a line.
  bool fixed_window = false;
  /// A map's window is summed by the schedule, for a block of points at a time.
  bool weighted = false;
  /// Boundary values that a map needs in memory on each side of a whole line.
  index margin = 0;

  index state_bytes = 0;
  /// Zero for a sweep that cannot combine pieces.
  index summary_bytes = 0;
  /// The sweep needs its line's summary before it can start.
  bool closed = false;
  /// The sweep is a reduce, and leaves its lines as they are.
  bool reduces = false;
  /// Of tables that every line reads.
  index table_bytes = 0;

  index scratch_bytes = 0;
  index longest_scratch = 0;
};

constexpr bool has_schedule(const step_needs& step, schedule which) {
  if (which == schedule::streamed) return step.kind == pattern::sweep || step.reach != unbounded;
  return which != schedule::spilled || step.kind != pattern::sweep;
}

struct array_layout {
  folded_strides strides;
  index address = 0;
  /// Of the stored type, if that is not the working type; else 0.
  index converted_bytes = 0;
};

struct request {
  geometry sizes;
  /// Of the working type.
  index element_bytes = 1;
  array_layout input;
  array_layout output;
  bool in_place = true;
  plain_list<step_needs> steps;
  device_limits limits;
  plan_options options;
  /// False if the steps' results are not to be written to the output.
  bool stores = true;
  /// For each point, of all `point_scratch` operands together.
  index point_scratch_bytes = 0;
  /// The steps come from several trips, which need no working copy if they run apart.
  bool is_joined = false;

  bool has(pattern kind) const {
    bool found = false;
    for (const step_needs& step : steps) found = found || step.kind == kind;
    return found;
  }

  bool has_step_that(bool step_needs::* property) const {
    bool found = false;
    for (const step_needs& step : steps) found = found || step.*property;
    return found;
  }

  bool converts() const { return input.converted_bytes + output.converted_bytes > 0; }

  /// The output cannot hold the lines between the steps, or while a for_each works on them.
  bool needs_working_copy() const {
    bool changes_lines = false;
    for (const step_needs& step : steps) changes_lines = changes_lines || !step.reduces;
    return converts() || (changes_lines && !stores);
  }

  index largest(index step_needs::* need) const {
    index most = 0;
    for (const step_needs& step : steps) most = std::max(most, step.*need);
    return most;
  }

  bool may_use(schedule which) const {
    return options.schedule == schedule::automatic || options.schedule == which;
  }

  bool can_stream() const {
    return steps.size() == 1 && point_scratch_bytes == 0 &&
           has_schedule(steps[0], schedule::streamed);
  }
};

/// The caller's size if there is one, else the planner's.
constexpr index chosen(index option, index otherwise) { return option > 0 ? option : otherwise; }

BKMA_DETAIL_RARE void check_options(const request& asked) {
  const plan_options& options = asked.options;
  if ((options.scratch_budget | options.columns | options.slabs | options.lanes | options.chunk |
       options.stages | options.segments) < 0) {
    refuse("plan options cannot be negative");
  }
  if (options.stages == 1 || options.stages > 4) {
    refuse("a plan has 2 to 4 stages, not ", options.stages);
  }
  if (asked.steps.size() == 1 && !has_schedule(asked.steps[0], options.schedule)) {
    refuse("this step cannot be ", to_string(options.schedule),
           ": only a sweep or a map with a reach streams, and a sweep never spills");
  }
}

inline std::string reason_to_stream(const step_needs& step) {
  if (step.kind == pattern::sweep) return "a sweep carries only its state from chunk to chunk";
  return concat("the operator reaches only ", step.reach, " points along its line");
}

inline void finish_summary(plan_summary& summary, const request& asked) {
  summary.folded_shape = {asked.sizes.slabs, asked.sizes.length, asked.sizes.columns};
  if (asked.options.schedule != schedule::automatic) summary.reason = "the plan options ask for it";
}

[[noreturn]] BKMA_DETAIL_RARE void refuse_budget(index needed, const request& asked) {
  fail(error_kind::out_of_memory, "the work needs at least ", needed,
       " bytes of scratch, but the scratch budget has ", asked.options.scratch_budget,
       " bytes available; raise it", asked.has(pattern::map) ? ", or declare a short reach" : "");
}

}  // namespace bkma::detail
