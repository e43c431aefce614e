// The planner's input: plain numbers, so that any device can be planned for on any host.
#pragma once

#include <bkma/core/batch.hpp>
#include <bkma/core/device_limits.hpp>
#include <bkma/core/plan_summary.hpp>
#include <bkma/kernel/overlap.hpp>
#include <bkma/kernel/step_needs.hpp>
#include <bkma/kernel/tuning.hpp>
#include <bkma/runtime/plain_list.hpp>

#include <algorithm>
#include <optional>

namespace bkma::detail {

/// The points on each side of a chunk that its steps use up.
struct overlap_sizes {
  index both() const { return before + after; }

  index before = 0;
  index after = 0;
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
  /// Set if the recipe has asked for an extended line.
  std::optional<extension> extended = std::nullopt;
  /// The kernel set can run the steps together on chunks that overlap.
  bool has_overlapping_kernel = false;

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

inline bool combines_windows(const step_needs& step) { return step.window_summary_bytes > 0; }

inline overlap_sizes overlap_of(const request& asked) {
  const step_needs& first = asked.steps[0];
  // Only a lone map may have unequal sides. After a sweep, a boundary that turns round takes the
  // values before a line from the rows after its start, so those must be on chip too.
  if (asked.steps.size() == 1 && first.has_known_offset) {
    return {clamped<index>(-first.offset, 0, first.reach),
            clamped<index>(first.offset + first.width - 1, 0, first.reach)};
  }
  overlap_sizes sum;
  for (const step_needs& step : asked.steps) {
    if (step.kind == pattern::map) {
      sum = {sum.before + step.reach, sum.after + step.reach};
    } else {
      (step.backward ? sum.after : sum.before) += step.fades.points;
    }
  }
  return sum;
}

/// Whether the steps are sweeps that fade and have no summaries, such as the cascades of a filter.
inline bool only_warm_up(const request& asked) {
  bool all = true;
  for (const step_needs& step : asked.steps)
    all = all && step.fades.points != unbounded && step.summary_bytes == 0;
  return all;
}

/// The segments of overlapping steps are at least this long, which bounds what their halos cost.
inline index shortest_segment(const request& asked) {
  const index halos = overlap_of(asked).both();
  return capped_product(
      halos, halos <= 2 * tuning::short_reach ? tuning::segment_halos : tuning::segment_long_halos);
}

/// What lies beyond the lines' ends if several steps run on chunks that overlap. Empty if they
/// cannot: they must be sweeps that fade, and then a map with a reach or nothing.
BKMA_DETAIL_RARE std::optional<line_ends> ends_for_overlap(const request& asked) {
  if (!asked.has_overlapping_kernel || asked.point_scratch_bytes > 0 || !asked.stores)
    return std::nullopt;
  const step_needs& last = asked.steps.back();
  const bool has_map = last.kind == pattern::map;
  if (has_map && last.reach == unbounded) return std::nullopt;
  if (asked.extended) return line_ends{true, last.outside, *asked.extended};
  if (has_map && asked.steps.size() == 1) return line_ends{true, last.outside};
  // Either everything wraps round the line, or nothing does.
  const bool wraps = has_map ? last.outside == periodic : last.closed;
  for (const step_needs& step : asked.steps) {
    if (step.kind == pattern::sweep &&
        (step.fades.points == unbounded || step.closed != wraps ||
         (wraps && (step.point_operands || step.table_point_bytes > 0)))) {
      return std::nullopt;
    }
  }
  // Only sweeps both ways take a NaN to all of a line that one chunk holds.
  const overlap_sizes around = overlap_of(asked);
  const index reach = has_map ? last.reach : 0;
  if (wraps && (around.before == reach || around.after == reach)) return std::nullopt;
  return line_ends{wraps, wraps ? periodic : nearest};
}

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
  return concat("the operator reaches only ", step.reach, step.reach == 1 ? " point" : " points",
                " along its line");
}

inline std::string reason_to_overlap(const request& asked) {
  if (asked.steps.size() == 1) return reason_to_stream(asked.steps[0]);
  return concat("the sweeps fade, so all the steps together need only ", overlap_of(asked).both(),
                " points beside a chunk");
}

constexpr double share_of(index part, index whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// For a pass that first reads this share of the lines, to learn its segments' states.
inline void count_first_read(plan_summary& summary, double share, bool warms_up) {
  summary.round_trips += share / 2;
  summary.round_trips_reason = warms_up ? "each segment warms up on the end of the one before"
                                        : "the lines are read once more, to summarise them";
}

inline void count_spill(plan_summary& summary) {
  summary.round_trips = 2;
  summary.round_trips_reason = "the old values are first copied to scratch";
}

inline void finish_summary(plan_summary& summary, const request& asked) {
  if (!asked.stores) {
    summary.round_trips = 0.5;
    summary.round_trips_reason = "the lines are only read";
  }
  summary.folded_shape = {asked.sizes.slabs, asked.sizes.length, asked.sizes.columns};
  if (asked.options.schedule != schedule::automatic && !asked.extended)
    summary.reason = "the plan options ask for it";
}

[[noreturn]] BKMA_DETAIL_RARE void refuse_overlap(const request& asked) {
  refuse("steps on an extended line need ", overlap_of(asked).both(),
         " points beside each chunk, which is more than fits in the device's ",
         asked.limits.on_chip_bytes_per_group, " bytes on chip with these plan options");
}

[[noreturn]] BKMA_DETAIL_RARE void refuse_budget(index needed, const request& asked) {
  fail(error_kind::out_of_memory, "the work needs at least ", needed,
       " bytes of scratch, but the scratch budget has ", asked.options.scratch_budget,
       " bytes available; raise it", asked.has(pattern::map) ? ", or declare a short reach" : "");
}

}  // namespace bkma::detail
