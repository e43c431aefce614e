// Turns a GPU sizing into launches.
#pragma once

#include <bkma/runtime/pass.hpp>
#include <bkma/runtime/planner/gpu.hpp>

namespace bkma::detail::gpu {

/// Hands launches to the entry points of a kernel set. The facts that it keeps are those of the
/// last launch that is inspected, which does the work that the others prepare.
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

inline void fill_places_of(const trip& planned, const step_bytes& operators,
                           place_filling* fillings) {
  for (std::size_t step = 0; step < planned.steps.size(); ++step) {
    const auto [place, candidate] = planned.places[step];
    fillings[place] = {operators[step], static_cast<std::size_t>(planned.steps[step]->size),
                       candidate};
  }
}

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
        sizes_(sizes),
        wide_(wide_count(asked.element_bytes)),
        input_bytes_(chosen(asked.input.converted_bytes, asked.element_bytes)),
        output_bytes_(chosen(asked.output.converted_bytes, asked.element_bytes)) {}

  bool counts_on_fading() const override {
    return (sizes_.ends && needs().kind == pattern::sweep) ||
           sizes_.between_segments == sweep_task::warm_up;
  }

  /// On lines of the planned layout, wherever they are.
  __attribute__((noinline)) std::optional<kernel_facts> perform_on(
      const batch& lines, action what, const run_context& context) const {
    const step_bytes operators(trip_, context);
    place_filling fillings[most_places];
    fill_places_of(trip_, operators, fillings);
    kernel_arguments given{lines, tile_for(lines)};
    if (what == action::launch) given.broken_reach = context.on.broken_reaches()->for_this_thread();
    if (summary().scratch_bytes > 0) given.scratch = context.scratch;
    launch_sink launch{{what, context.on, summary().threads}, *trip_.kernels, fillings};
    if (trip_.condition) given.gate = {trip_.condition->flag, trip_.condition->fades};
    if (sizes_.ends) {
      stream_steps(given, launch);
    } else if (summary().schedule == schedule::tiled && !trip_.has_items) {
      launch(gpu_kernel::tiled, given, summary().groups, summary().on_chip_bytes);
    } else if (needs().kind == pattern::for_each) {
      run_teams(given, launch);
    } else if (needs().kind == pattern::sweep) {
      stream_sweep(given, launch);
    } else {
      spill_map(given, launch);
    }
    return launch.facts;
  }

 private:
  std::optional<kernel_facts> perform(action what, const run_context& context) const override {
    return perform_on(context.lines_of(trip_), what, context);
  }

  const step_needs& needs() const { return trip_.steps[0]->needs; }

  /// Arrays that are not aligned as the planned ones were are copied element by element.
  tile_layout tile_for(const batch& lines) const {
    tile_layout tile = sizes_.tile;
    const index input = address_of(lines.input.data);
    const index output = address_of(lines.output.data);
    if (input % (tile.loads.unit == copy_unit::word ? wide_ * input_bytes_ : input_bytes_) != 0)
      tile.loads = sizes_.loads_by_element;
    const bool ragged = tile.stores.unit == copy_unit::ragged_word;
    if ((ragged && tile.loads.unit == copy_unit::element) ||
        (output - (ragged ? input : 0)) % (wide_ * output_bytes_) != 0)
      tile.stores = sizes_.stores_by_element;
    tile.paired_store = tile.paired_store && output % output_bytes_ == 0;
    return tile;
  }

  static void clear_scratch(kernel_arguments given, launch_sink& launch, index bytes) {
    given.part.count = bytes / index{sizeof(unsigned)};
    launch(gpu_kernel::clear, given, divide_up(given.part.count, launch.threads));
  }

  /// The notes come first in the scratch, and `given` is left with the rest of it.
  void start_spoil_notes(kernel_arguments& given, launch_sink& launch) const {
    clear_scratch(given, launch, sizeof(unsigned));
    if (given.scratch == nullptr) return;
    given.spoiled = {reinterpret_cast<unsigned*>(given.scratch),
                     reinterpret_cast<spoiled_points*>(given.scratch + spoil_flag_bytes)};
    given.scratch += spoil_notes_bytes(given.lines.sizes.lines() * summary().segments);
  }

  /// Its tiles are its own, so that its stores are adjacent whatever the sweep's were.
  void spoil(kernel_arguments given, launch_sink& launch) const {
    if (launch.what == action::inspect) return;
    const geometry& sizes = given.lines.sizes;
    const index most = tuned::usual_groups_per_unit * launch.on.limits().units / 4;
    const index columns = lesser(sizes.columns, launch.threads);
    const index column_tiles = divide_up(sizes.columns, columns);
    tile_layout& tile = given.tile = {};
    tile.columns = static_cast<int>(columns);
    tile.lanes = static_cast<int>(launch.threads / columns);
    tile.by_columns = small_divisor(tile.columns);
    tile.by_lanes = small_divisor(tile.lanes);
    tile.column_tiles = column_tiles;
    tile.segment_length = divide_up(sizes.length, divide_up(most, sizes.slabs * column_tiles));
    tile.segments = divide_up(sizes.length, tile.segment_length);
    given.part = {0, sizes.slabs * column_tiles * tile.segments.value(), summary().segments};
    launch(gpu_kernel::spoil, given, lesser(given.part.count, most));
  }

  void save_halos(kernel_arguments given, launch_sink launch) const {
    tile_layout& tile = given.tile;
    tile.lanes = clamped(tile.margin + tile.margin_after, 1, tile.lanes);
    tile.by_lanes = small_divisor(tile.lanes);
    given.part.count = summary().groups;
    const place_filling no_map;
    const bool has_map = trip_.steps.back()->needs.kind == pattern::map;
    launch.fillings = has_map ? launch.fillings + (trip_.steps.size() - 1) : &no_map;
    const index tiles_in_group =
        summary().threads / (index{tile.slabs} * tile.columns * tile.lanes);
    launch(gpu_kernel::save_halos, given, divide_up(summary().groups, tiles_in_group));
  }

  void stream_steps(kernel_arguments& given, launch_sink& launch) const {
    given.ends = sizes_.ends.value_or(line_ends{});
    const bool notes = needs().kind == pattern::sweep && summary().chunk < given.lines.sizes.length;
    if (notes) start_spoil_notes(given, launch);
    if (given.lines.in_place && summary().segments > 1 &&
        given.tile.margin + given.tile.margin_after > 0) {
      save_halos(given, launch);
    } else {
      given.scratch = nullptr;
    }
    launch(gpu_kernel::streamed_steps, given, summary().groups, summary().on_chip_bytes);
    if (notes) spoil(given, launch);
  }

  /// Each level's launch has groups enough for a few summaries a thread.
  void fill_trees(kernel_arguments given, launch_sink& launch, index tiles) const {
    index count = tree_leaves(given.lines.sizes.length, needs().width);
    for (int level = 0; level < given.trees.levels; ++level, count >>= tuned::tree_radix_bits) {
      given.trees.filled = level;
      given.tile.segments = divide_up(count, tuned::loads_in_flight * index{given.tile.lanes});
      launch(gpu_kernel::spilled_map, given, tiles * given.tile.segments.value());
    }
  }

  void spill_map(kernel_arguments& given, launch_sink& launch) const {
    const index tiles = given.lines.sizes.slabs * sizes_.tile.column_tiles.value();
    const index per_batch = sizes_.slots > 0 ? sizes_.slots : tiles;
    if (given.scratch != nullptr)
      given.trees = {given.scratch + sizes_.trees_at, sizes_.tree_levels, sizes_.tree_levels};
    const bool copies = sizes_.trees_at > 0;
    if (!copies) given.scratch = nullptr;
    for (index first = 0; first < tiles; first += per_batch) {
      const index count = lesser(per_batch, tiles - first);
      given.part = {first, count, lesser(count, sizes_.tile.column_tiles.value())};
      const index seated = round_up(count, given.part.width.value());
      const index groups = seated * sizes_.tile.segments.value();
      if (copies) launch(gpu_kernel::fill_slots, given, groups);
      fill_trees(given, launch, seated);
      launch(gpu_kernel::spilled_map, given, groups);
    }
  }

  /// Leaves the states that enter the segments in the scratch. A reduce needs nothing more.
  void summarise_segments(kernel_arguments& given, launch_sink& launch) const {
    const index lines = given.lines.sizes.lines();
    given.task = sweep_task::summarise;
    launch(gpu_kernel::streamed_sweep, given, summary().groups, summary().on_chip_bytes);
    const index states_at =
        summary().scratch_bytes - lines * summary().segments * needs().state_bytes;
    if (given.lines.stores && given.scratch != nullptr) given.entering = given.scratch + states_at;
    if (given.lines.stores || launch.what != action::inspect)
      launch(gpu_kernel::enter_segments, given, divide_up(lines, summary().threads));
  }

  void stream_sweep(kernel_arguments& given, launch_sink& launch) const {
    const geometry& sizes = given.lines.sizes;
    if (sizes.length == 0)
      return launch(gpu_kernel::enter_segments, given, divide_up(sizes.lines(), summary().threads));
    const sweep_task between = sizes_.between_segments;
    const bool serial = summary().lanes == 1 && between != sweep_task::relay &&
                        launch.kernels.gpu[static_cast<int>(gpu_kernel::serial_sweep)] != nullptr;
    const auto sweep = [&](sweep_task task) {
      given.task = task;
      launch(serial ? gpu_kernel::serial_sweep : gpu_kernel::streamed_sweep, given,
             summary().groups, summary().on_chip_bytes);
    };
    for (int k = 0; k < most_staged_operands; ++k) given.staged[k] = sizes_.staged[k];
    given.part = {sizes_.warm_up_points, summary().segments,
                  greater<index>(summary().groups / summary().segments, 1)};
    if (between == sweep_task::relay) {
      clear_scratch(given, launch, relay_flag_bytes(summary().groups));
      return sweep(sweep_task::relay);
    }
    if (between == sweep_task::warm_up) {
      start_spoil_notes(given, launch);
      given.entering = given.scratch;
      sweep(sweep_task::warm_up);
      sweep(sweep_task::sweep);
      return spoil(given, launch);
    }
    if (between == sweep_task::summarise) summarise_segments(given, launch);
    if (between != sweep_task::summarise || given.lines.stores) sweep(sweep_task::sweep);
  }

  void run_teams(kernel_arguments& given, launch_sink& launch) const {
    given.part.count = sizes_.slots > 0 ? sizes_.slots : given.lines.sizes.lines();
    launch(sizes_.slots > 0 ? gpu_kernel::slotted_teams : gpu_kernel::teams, given,
           summary().groups, summary().on_chip_bytes);
  }

  trip trip_;
  sizing sizes_;
  /// Elements in a word on chip, and the bytes of an element in each array.
  index wide_;
  index input_bytes_;
  index output_bytes_;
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
