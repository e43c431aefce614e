// Finds the trips of a call that can share one pass through the planes of two axes.
#pragma once

#include <bkma/runtime/call_builder.hpp>

namespace bkma::detail {

/// Neighbouring trips along both axes of a pair.
struct plane_trips {
  const trip& first() const { return trips[0]->work; }
  index plane_bytes() const { return sizes.length * sizes.columns * first().element_bytes; }

  plain_list<requested_trip*> trips;
  /// The axis along a plane's rows, whose points are nearest in memory.
  int row_axis;
  /// The array as (planes, rows, columns).
  geometry sizes;
  /// Of what the first trip reads, and of what they all write.
  folded_strides input;
  folded_strides output;
};

/// The first two of these axes that follow each other, and of which one is the innermost.
BKMA_DETAIL_RARE std::optional<paired_axes> find_pair(const footprint& array,
                                                      std::initializer_list<int> axes) {
  int innermost = -1;
  for (int axis = 0; axis < array.shape.rank(); ++axis) {
    if (array.shape[axis] > 1 &&
        (innermost < 0 || std::abs(array.strides[axis]) < std::abs(array.strides[innermost])))
      innermost = axis;
  }
  int before = innermost;
  bool has_before = false;
  for (const int axis : axes) {
    const int other = axis == innermost ? before : axis;
    if (has_before && (axis == innermost) != (before == innermost) && array.shape[other] > 1)
      return paired_axes{array, other, innermost};
    before = axis;
    has_before = true;
  }
  return std::nullopt;
}

/// Whether the trip leaves in the pair's array all that a later one needs of it.
inline bool suits_planes(const requested_trip& asked, const paired_axes& pair) {
  const trip& work = asked.work;
  const int axis = work.lines.numbering.axis;
  return asked.is_main && !asked.replacement && (axis == pair.one || axis == pair.other) &&
         work.lines.output.data == pair.array.data && asked.shape == pair.array.shape &&
         asked.strides == pair.array.strides && work.element_bytes == pair.array.element_bytes &&
         work.lines.output_length == work.lines.sizes.length && !work.extended &&
         work.point_scratch_bytes == 0 && work.converted_output_bytes == 0;
}

/// Calls `use(plane_trips)` for each longest run of the call's trips from `first` on. Only one that
/// reads `lines` may start a run out of place.
template <class Use>
void for_each_plane_run(const call_builder& call, std::size_t first, const untyped_lines& lines,
                        const paired_axes& pair, const Use& use) {
  plane_trips run{};
  run.row_axis = pair.other;
  const auto finish_run = [&] {
    bool turns = false;
    for (const requested_trip* each : run.trips)
      turns = turns || each->work.lines.numbering.axis != run.first().lines.numbering.axis;
    if (turns) {
      const dims& from = run.first().lines.in_place ? pair.array.strides : lines.input.strides;
      const folding planes(pair.array.shape, pair.one, from, pair.array.strides,
                           column_rule::nearest, pair.other);
      run.sizes = planes.sizes();
      run.input = planes.fold(from);
      run.output = planes.fold(pair.array.strides);
      use(run);
    }
    run.trips.clear();
  };
  for (std::size_t k = first; k < call.trips().size(); ++k) {
    requested_trip* next = call.trips()[k];
    if (next->stage != trip_stage::work) continue;
    const batch& its = next->work.lines;
    const bool suits = suits_planes(*next, pair);
    // A composite step's second trip may read what its first has left in a table, for any line.
    if (!suits || !its.in_place || next->joins_with == nullptr) finish_run();
    const bool reads_lines = its.input.data == lines.input.data &&
                             lines.input.shape == pair.array.shape && !lines.in_place;
    if (suits && (its.in_place || reads_lines)) run.trips.push_back(next);
  }
  finish_run();
}

/// The summary of a pass through planes, but for its sizes.
inline plan_summary summary_of(const plane_trips& run) {
  return {.reason = "whole planes of the two axes fit on chip",
          .folded_shape = {run.sizes.slabs, run.sizes.length, run.sizes.columns},
          .columns = run.sizes.columns,
          .chunk = run.sizes.length};
}

}  // namespace bkma::detail
