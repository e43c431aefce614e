// Turns a GPU sizing into launches.
#pragma once

#include <bkma/runtime/pass.hpp>
#include <bkma/runtime/planner/gpu.hpp>

namespace bkma::detail::gpu {

/// Hands launches to the entry points of a kernel set. The facts that it keeps are those of the
/// last launch, which does the work that the others prepare.
struct launch_sink : kernel_use {
  __attribute__((noinline)) void operator()(gpu_kernel which, kernel_arguments given,
                                            index all_groups, index bytes = 0) {
    const gpu_entry entry = kernels.gpu[static_cast<int>(which)];
    given.last_group = all_groups - 1;
    on_chip_bytes = bytes;
    if (what != action::launch) return entry(*this, given, fillings);
    const index most = on.limits().groups_per_launch;
    for (first_group = 0; first_group < all_groups; first_group += most) {
      groups = lesser(most, all_groups - first_group);
      entry(*this, given, fillings);
    }
  }

  const kernel_set& kernels;
  const place_filling* fillings;
};

/// A pass that can say what it would launch.
class launching_pass : public pass {
 public:
  using pass::pass;

  void load(const run_context& context) const final { perform(action::load, context); }
  void run(const run_context& context) const final { perform(action::launch, context); }
  std::optional<kernel_facts> inspect(const run_context& context) const final {
    return perform(action::inspect, context);
  }

 private:
  virtual std::optional<kernel_facts> perform(action what, const run_context& context) const = 0;
};

class gpu_pass : public launching_pass {
 public:
  BKMA_DETAIL_RARE gpu_pass(trip planned, const request& asked, const sizing& sizes)
      : launching_pass(sizes.summary),
        trip_(std::move(planned)),
        tile_(sizes.tile),
        slots_(sizes.slots),
        input_alignment_(wide_alignment(asked, asked.input)),
        output_alignment_(wide_alignment(asked, asked.output)) {}

  /// On lines of the planned layout, wherever they are.
  __attribute__((noinline)) std::optional<kernel_facts> perform_on(
      const batch& lines, action what, const run_context& context) const {
    const step_bytes operators(trip_, context);
    place_filling fillings[most_places];
    for (std::size_t step = 0; step < trip_.steps.size(); ++step) {
      const auto [place, candidate] = trip_.places[step];
      fillings[place] = {operators[step], static_cast<std::size_t>(trip_.steps[step]->size),
                         candidate};
    }
    kernel_arguments given{lines, tile_for(lines)};
    if (what == action::launch) given.broken_reach = context.on.broken_reaches()->for_this_thread();
    if (summary().scratch_bytes > 0) given.scratch = context.scratch;
    launch_sink launch{{what, context.on, summary().threads}, *trip_.kernels, fillings};
    if (summary().schedule == schedule::tiled && !trip_.has_items) {
      launch(gpu_kernel::tiled, given, summary().groups, summary().on_chip_bytes);
    } else if (needs().kind == pattern::for_each) {
      run_teams(given, launch);
    } else if (needs().kind == pattern::sweep) {
      stream_sweep(given, launch);
    } else if (summary().schedule == schedule::spilled) {
      spill_map(given, launch);
    } else {
      stream_map(given, launch);
    }
    return launch.facts;
  }

 private:
  std::optional<kernel_facts> perform(action what, const run_context& context) const override {
    return perform_on(context.lines_of(trip_), what, context);
  }

  const step_needs& needs() const { return trip_.steps[0]->needs; }

  /// Arrays that are less aligned than those that were planned are copied element by element.
  tile_layout tile_for(const batch& lines) const {
    tile_layout tile = tile_;
    tile.wide_input = tile.wide_input && address_of(lines.input.data) % input_alignment_ == 0;
    tile.wide_output = tile.wide_output && address_of(lines.output.data) % output_alignment_ == 0;
    tile.paired_store = tile.paired_store && tile.wide_output;
    return tile;
  }

  void stream_map(kernel_arguments& given, launch_sink& launch) const {
    given.reach = static_cast<int>(needs().reach);
    if (summary().scratch_bytes > 0) {
      kernel_arguments saving = given;
      tile_layout& tile = saving.tile;
      tile.lanes = lesser(tile.lanes, 2 * given.reach);
      tile.by_lanes = small_divisor(tile.lanes);
      saving.part.count = summary().groups;
      const index tiles_in_group =
          summary().threads / (index{tile.slabs} * tile.columns * tile.lanes);
      launch(gpu_kernel::save_halos, saving, divide_up(summary().groups, tiles_in_group));
    }
    launch(gpu_kernel::streamed_map, given, summary().groups, summary().on_chip_bytes);
  }

  void spill_map(kernel_arguments& given, launch_sink& launch) const {
    const index tiles = given.lines.sizes.slabs * tile_.column_tiles.value();
    const index per_batch = slots_ > 0 ? slots_ : tiles;
    for (index first = 0; first < tiles; first += per_batch) {
      const index count = lesser(per_batch, tiles - first);
      given.part = {first, count, lesser(count, tile_.column_tiles.value())};
      const index groups = round_up(count, given.part.width.value()) * tile_.segments.value();
      if (slots_ > 0) launch(gpu_kernel::fill_slots, given, groups);
      launch(gpu_kernel::spilled_map, given, groups);
    }
  }

  void stream_sweep(kernel_arguments& given, launch_sink& launch) const {
    const index lines = given.lines.sizes.lines();
    const index groups_of_lines = divide_up(lines, summary().threads);
    if (given.lines.sizes.length == 0)
      return launch(gpu_kernel::enter_segments, given, groups_of_lines);
    if (summary().scratch_bytes > 0) {
      launch(gpu_kernel::streamed_sweep, given, summary().groups, summary().on_chip_bytes);
      const index states_at =
          summary().scratch_bytes - lines * summary().segments * needs().state_bytes;
      if (given.lines.stores && given.scratch != nullptr)
        given.entering = given.scratch + states_at;
      given.part.count = summary().segments;
      if (!given.lines.stores && launch.what == action::inspect) return;
      launch(gpu_kernel::enter_segments, given, groups_of_lines);
      if (!given.lines.stores) return;
      given.scratch = nullptr;
    }
    const bool serial = summary().lanes == 1 && summary().segments == 1 &&
                        launch.kernels.gpu[static_cast<int>(gpu_kernel::serial_sweep)] != nullptr;
    launch(serial ? gpu_kernel::serial_sweep : gpu_kernel::streamed_sweep, given, summary().groups,
           summary().on_chip_bytes);
  }

  void run_teams(kernel_arguments& given, launch_sink& launch) const {
    given.part.count = slots_ > 0 ? slots_ : given.lines.sizes.lines();
    launch(slots_ > 0 ? gpu_kernel::slotted_teams : gpu_kernel::teams, given, summary().groups,
           summary().on_chip_bytes);
  }

  trip trip_;
  tile_layout tile_;
  index slots_;
  index input_alignment_;
  index output_alignment_;
};

/// Null if the steps must be planned one by one.
BKMA_DETAIL_RARE const gpu_pass* plan_pass(const trip& asked, const request& sizes,
                                           object_store& owner) {
  const std::optional<sizing> chosen_sizes = choose_sizing(sizes);
  return chosen_sizes ? &owner.make<gpu_pass>(asked, sizes, *chosen_sizes) : nullptr;
}

/// The same for a trip that may have no kernel for its steps together.
BKMA_DETAIL_RARE const pass* plan_direct_pass(const trip& asked, const request& sizes,
                                              object_store& owner) {
  // A map that is not in the kernel's last place writes to a plane, which a last step is not given.
  const bool has_kernel =
      !asked.places.empty() && (asked.steps.back()->needs.kind != pattern::map ||
                                asked.places.back().place + 1 == std::ssize(asked.kernels->places));
  return has_kernel ? plan_pass(asked, sizes, owner) : nullptr;
}

}  // namespace bkma::detail::gpu
