// Sizes and launches the kernel that holds whole planes on chip.
#pragma once

#include <bkma/kernel/gpu/planes.hpp>
#include <bkma/pattern/gpu_entries.hpp>
#include <bkma/runtime/plane_trips.hpp>

namespace bkma::detail::gpu {

/// A plane kernel, as the run time sees it.
struct plane_entry {
  void (*use)(kernel_use&, const plane_arguments&, const place_filling*);
  std::span<const kernel_place> places;
  const void* input_type;
};

class plane_pass : public launching_pass {
 public:
  /// `steps` has those of all the trips, with their places.
  BKMA_DETAIL_RARE plane_pass(const plan_summary& summary, trip steps, const plane_entry& kernel,
                              const plane_arguments& given)
      : launching_pass(summary), steps_(std::move(steps)), kernel_(kernel), given_(given) {}

 private:
  std::optional<kernel_facts> perform(action what, const run_context& context) const override {
    const step_bytes operators(steps_, context);
    place_filling fillings[most_places];
    fill_places_of(steps_, operators, fillings);
    plane_arguments given = given_;
    const batch lines = context.lines_of(steps_);
    given.input.data = lines.input.data;
    given.output.data = lines.output.data;
    if (what == action::launch) given.broken_reach = context.on.broken_reaches()->for_this_thread();
    kernel_use use{what, context.on, summary().threads, 0, given.groups, summary().on_chip_bytes};
    kernel_.use(use, given, fillings);
    return use.facts;
  }

  trip steps_;
  plane_entry kernel_;
  plane_arguments given_;
};

inline bool planes_fit(const device_limits& limits, const paired_axes& pair) {
  const footprint& array = pair.array;
  const index columns = array.shape[pair.other];
  const bool has_rows = array.strides[pair.other] == 1 && columns >= tuning::planes::least_columns;
  return has_rows && capped_product(array.shape[pair.one], (columns | 1) * array.element_bytes) <=
                         limits.on_chip_bytes_per_group;
}

/// Several planes share a tile only if their rows go on from one to the next.
BKMA_DETAIL_RARE index planes_in_tile(const plane_trips& run, const device_limits& limits) {
  for (const folded_strides& strides : {run.input, run.output}) {
    if (strides.slab.inner_rank > 0 ||
        strides.slab.outer_stride != run.sizes.length * strides.point)
      return 1;
  }
  const index room = lesser(tuning::planes::tile_bytes, limits.on_chip_bytes_per_group / 2);
  const index least = divide_up(tuning::planes::least_tile_bytes, run.plane_bytes());
  const index spread = greater(run.sizes.slabs / limits.units, least);
  return clamped<index>(lesser(room / run.plane_bytes(), spread), 1, run.sizes.slabs);
}

/// Gives each step the next place that can take it. False if one has none, or is of a kind that the
/// kernel leaves out.
BKMA_DETAIL_RARE bool place_steps(const plane_trips& run, const plane_entry& kernel, trip& all,
                                  plane_arguments& given) {
  constexpr index widest_window = index{1} << 20;
  all.steps.clear();
  given.stores = false;
  plain_list<bool> along_rows;
  for (const requested_trip* each : run.trips) {
    const bool is_along_rows = each->work.lines.numbering.axis == run.row_axis;
    given.axes[is_along_rows ? 1 : 0].lines = each->work.lines;
    given.stores = given.stores || each->work.lines.stores;
    for (const bound_step* step : each->work.steps) {
      if (step->needs.kind == pattern::for_each || step->needs.width > widest_window) return false;
      all.steps.push_back(step);
      along_rows.push_back(is_along_rows);
    }
  }
  if (!find_places(all, kernel.places)) return false;
  for (std::size_t step = 0; step < all.steps.size(); ++step) {
    const std::uint64_t bit = std::uint64_t{1} << all.places[step].place;
    given.filled |= bit;
    if (along_rows[step]) given.along_rows |= bit;
  }
  return true;
}

/// Spreads the threads over a tile's lines along one axis. Returns the bytes that the sweeps' lanes
/// exchange, or nothing if a line has more pieces than there are threads.
BKMA_DETAIL_RARE std::optional<index> seat_threads(plane_lines& axis, const request& asked,
                                                   const plan_summary& sizes, index exchange_at) {
  const index lines = sizes.slabs * axis.in_plane;
  const index fewest = divide_up(axis.length, tuning::planes::held_points(asked.element_bytes));
  if (fewest > sizes.threads && asked.has(pattern::map)) return std::nullopt;
  // The lines are spread evenly over as few rounds as can hold them.
  const index rounds = divide_up(lines, greater<index>(sizes.threads / fewest, 1));
  axis.mapped_lines = static_cast<int>(divide_up(lines, rounds));
  axis.by_mapped_lines = small_divisor(axis.mapped_lines);
  axis.piece_points = static_cast<int>(
      round_up(divide_up(axis.length, sizes.threads / axis.mapped_lines), tuned::block_points));

  const index narrowest = chosen(asked.limits.narrowest_subgroup, asked.limits.subgroup_size);
  const index columns = lesser(lines, sizes.threads);
  const index spare = lesser(sizes.threads / columns, divide_up(axis.length, tuned::block_points));
  const bool needs_summaries =
      asked.has_step_that(&step_needs::closed) || asked.has_step_that(&step_needs::reduces);
  const index lanes = needs_summaries || spare >= tuning::planes::least_lanes ? spare : 1;
  tile_layout& tile = axis.sweeps;
  tile.columns = static_cast<int>(columns);
  tile.lanes = static_cast<int>(lanes);
  tile.by_lines = small_divisor(columns);
  tile.by_lanes = small_divisor(lanes);
  tile.row_pitch = axis.point_pitch;
  tile.run_bits = std::countr_zero(static_cast<std::uint64_t>(narrowest));
  tile.exchange_at = static_cast<int>(exchange_at);
  return columns * lanes * asked.largest(&step_needs::summary_bytes);
}

/// Sums with weights that are not known when compiling are bound by their instructions, and take
/// more of those in a plane. Only large elements on long lines leave time for that.
inline bool sums_quicker_apart(const request& asked, const geometry& sizes) {
  bool only_sums = true;
  for (const step_needs& step : asked.steps) only_sums = only_sums && step.folds_windows;
  return only_sums && sizes.slabs > 4 * asked.limits.units &&
         (asked.element_bytes < 8 ||
          lesser(sizes.length, sizes.columns) < tuning::planes::least_summed_length);
}

/// Null if the trips must run one by one.
BKMA_DETAIL_RARE const pass* plan_plane_pass(call_builder& call, const plane_trips& run,
                                             const plane_entry& kernel) {
  const device_limits& limits = call.on().limits();
  const geometry& sizes = run.sizes;
  trip all = run.first();
  plane_arguments given;
  given.input = {nullptr, run.input};
  given.output = {nullptr, run.output};
  given.sizes = sizes;
  // A place's other candidates may work in FP64.
  if (!limits.fp64 || run.input.column != 1 || all.kernels->input_type != kernel.input_type ||
      !place_steps(run, kernel, all, given))
    return nullptr;
  const request asked = request_for(all, limits, {});
  if (sums_quicker_apart(asked, sizes)) return nullptr;
  plan_summary summary = summary_of(run);
  summary.slabs = planes_in_tile(run, limits);
  if (summary.slabs * run.plane_bytes() < tuning::planes::least_tile_bytes) return nullptr;
  const index points = summary.slabs * sizes.length * sizes.columns;
  summary.threads =
      lesser(limits.threads_per_group,
             round_up(clamped<index>(points / tuned::points_per_thread,
                                     tuning::planes::least_threads, tuning::planes::most_threads),
                      limits.subgroup_size));

  const auto rows = static_cast<int>(sizes.length);
  const auto columns = static_cast<int>(sizes.columns);
  given.planes_in_tile = static_cast<int>(summary.slabs);
  given.pitch = columns | 1;
  given.copied_columns = static_cast<int>(divide_up(columns, divide_up(columns, summary.threads)));
  given.by_copied_columns = small_divisor(given.copied_columns);
  given.copied_rows = static_cast<int>(summary.threads) / given.copied_columns;
  index exchange_at =
      round_up(summary.slabs * rows * given.pitch * asked.element_bytes, tuned::row_bytes);
  given.table_layout.tables_at = static_cast<int>(exchange_at);
  given.table_layout.chunk = greater(rows, columns);
  for (const step_needs& step : asked.steps)
    exchange_at +=
        round_up(table_room(given.table_layout.chunk, step.table_point_bytes), tuned::row_bytes);
  for (const bool along_rows : {false, true}) {
    plane_lines& axis = given.axes[along_rows ? 1 : 0];
    axis.length = along_rows ? columns : rows;
    axis.in_plane = along_rows ? rows : columns;
    axis.point_pitch = along_rows ? 1 : given.pitch;
    axis.line_pitch = along_rows ? given.pitch : 1;
    axis.plane_pitch = rows * given.pitch;
    const std::optional<index> exchanged = seat_threads(axis, asked, summary, exchange_at);
    if (!exchanged) return nullptr;
    summary.on_chip_bytes = greater(summary.on_chip_bytes, exchange_at + *exchanged);
  }
  if (summary.on_chip_bytes > limits.on_chip_bytes_per_group) return nullptr;
  count_occupancy(summary, limits, tuning::planes::registers);
  summary.groups = given.groups =
      std::min({divide_up(sizes.slabs, summary.slabs), limits.units * summary.resident_groups,
                limits.groups_per_launch});
  return &call.objects().make<plane_pass>(summary, all, kernel, given);
}

}  // namespace bkma::detail::gpu
