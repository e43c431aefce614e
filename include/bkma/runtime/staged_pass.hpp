// For steps on a GPU whose lines do not fit on chip, and cannot wait in the output either: it has
// another type, or is read-only, or the steps share `point_scratch`. Some lines at a time go to a
// working copy in scratch, where each step runs alone.
#pragma once

#include <bkma/runtime/gpu_pass.hpp>

namespace bkma::detail::gpu {

/// The passes for a working copy of one size.
struct staged_steps {
  batch copy;
  plain_list<const gpu_pass*> passes;
};

/// The working copy holds whole slabs, or else some columns of one.
struct staging_sizes {
  geometry full;
  index point_scratch_at;
  index passes_scratch_at;
};

BKMA_DETAIL_RARE staging_sizes choose_staging(const request& asked) {
  const geometry& sizes = asked.sizes;
  const index point_bytes = asked.element_bytes + asked.point_scratch_bytes;
  const index line_bytes = capped_product(sizes.length, point_bytes);
  // The other half of the budget is for the passes' own scratch.
  const index most = std::min(
      {asked.options.scratch_budget / 2, asked.limits.memory_bytes / 8, tuned::spill_batch_bytes,
       greater(capped_product(sizes.lines(), line_bytes) / 4, tuned::least_spill_bytes)});
  const auto lines = clamped<index>(most / line_bytes, 1, sizes.lines());
  const geometry full{greater<index>(1, lines / sizes.columns), sizes.length,
                      lines < sizes.columns ? power_of_two_below(lines) : sizes.columns};
  const index points = round_up(full.lines() * full.length, plane_alignment);
  const index point_scratch_at =
      round_up(capped_product(points, asked.element_bytes), allocation_alignment);
  const index bytes = point_scratch_at + round_up(capped_product(points, asked.point_scratch_bytes),
                                                  allocation_alignment);
  if (bytes > asked.options.scratch_budget) refuse_budget(bytes, asked);
  return {full, point_scratch_at, bytes};
}

BKMA_DETAIL_RARE staged_steps plan_on_copy(const trip& all, const request& asked,
                                           const geometry& sizes, index budget,
                                           object_store& owner) {
  const folded_array dense{nullptr,
                           {{.outer_stride = sizes.length * sizes.columns}, sizes.columns, 1}};
  staged_steps steps{
      {sizes, dense, dense, all.lines.numbering, true, true, all.lines.output_length}, {}};
  for (const bound_step* step : all.steps) {
    plan_options options = options_for(*step, asked.options);
    options.scratch_budget = budget;
    const trip alone = step_alone(all, step, steps.copy);
    request on_copy = request_for(alone, asked.limits, options);
    for (operand_needs& operand : on_copy.steps[0].operands) operand.has_all_lines = false;
    steps.passes.push_back(plan_pass(alone, on_copy, owner));
  }
  return steps;
}

class staged_pass : public launching_pass {
 public:
  BKMA_DETAIL_RARE staged_pass(const trip& planned, const staging_sizes& sizes,
                               const staged_steps& full, const staged_steps& rest)
      : launching_pass(combined(sizes, full, rest, planned.lines)),
        trip_(planned),
        sizes_(sizes),
        full_(full),
        rest_(rest) {}

 private:
  static plan_summary combined(const staging_sizes& sizes, const staged_steps& full,
                               const staged_steps& rest, const batch& lines) {
    plan_summary all = full.passes[0]->summary();
    for (const staged_steps* steps : {&full, &rest}) {
      for (const auto& each : steps->passes)
        all.scratch_bytes = greater(all.scratch_bytes, each->summary().scratch_bytes);
    }
    all.scratch_bytes += sizes.passes_scratch_at;
    all.passes = std::ssize(full.passes) + (lines.stores ? 2 : 1);
    all.round_trips = lines.stores ? 2 : 1;
    for (const gpu_pass* each : full.passes) all.round_trips += each->summary().round_trips;
    all.round_trips_reason = "the lines go through a working copy";
    all.folded_shape = {lines.sizes.slabs, lines.sizes.length, lines.sizes.columns};
    return all;
  }

  std::optional<kernel_facts> perform(action what, const run_context& context) const override {
    const batch lines = context.lines_of(trip_);
    const geometry& full = sizes_.full;
    std::optional<kernel_facts> facts;
    for (index slab = 0; slab < lines.sizes.slabs; slab += full.slabs) {
      for (index column = 0; column < lines.sizes.columns; column += full.columns) {
        const bool is_full =
            slab + full.slabs <= lines.sizes.slabs && column + full.columns <= lines.sizes.columns;
        facts = perform_on_part(what, context, lines, slab * lines.sizes.columns + column,
                                is_full ? full_ : rest_);
      }
    }
    return facts;
  }

  std::optional<kernel_facts> perform_on_part(action what, const run_context& context,
                                              const batch& lines, index first_line,
                                              const staged_steps& steps) const {
    const auto in_scratch = [&](index at) {
      return context.scratch == nullptr ? nullptr : context.scratch + at;
    };
    batch copy = steps.copy;
    copy.input.data = copy.output.data = context.scratch;
    copy.first_line = first_line;
    if (trip_.point_scratch_bytes > 0) copy.point_scratch = in_scratch(sizes_.point_scratch_at);

    kernel_arguments given{
        .lines = lines,
        .scratch = context.scratch,
        .part = {first_line, copy.sizes.lines() * copy.sizes.length, copy.sizes.columns}};
    given.tile.column_tiles = lines.sizes.columns;
    given.tile.by_chunk = lines.sizes.length;
    const place_filling none;
    launch_sink launch{
        {what, context.on, lesser(tuned::spill_threads, context.on.limits().threads_per_group)},
        *trip_.kernels,
        &none};
    const index groups =
        divide_up(given.part.count, launch.threads * tuned::staged_points_per_thread);

    launch(gpu_kernel::load_working_copy, given, groups);
    const run_context inner{context.on, in_scratch(sizes_.passes_scratch_at), context.arguments,
                            context.addresses};
    std::optional<kernel_facts> facts;
    for (std::size_t k = 0; k < steps.passes.size(); ++k) {
      copy.stores = !trip_.steps[k]->needs.reduces;
      const std::optional<kernel_facts> own = steps.passes[k]->perform_on(copy, what, inner);
      if (k == 0) facts = own;
    }
    if (lines.stores) launch(gpu_kernel::store_working_copy, given, groups);
    return facts;
  }

  trip trip_;
  staging_sizes sizes_;
  staged_steps full_;
  /// For the slabs, or each slab's columns, that are left over. It has no passes if there are none.
  staged_steps rest_;
};

/// Null if the steps must be planned one by one, and can be on the arrays themselves.
BKMA_DETAIL_RARE const pass* plan_direct_or_staged_pass(const trip& asked, const request& sizes,
                                                        object_store& owner) {
  if (const pass* direct = plan_direct_pass(asked, sizes, owner)) return direct;
  if (!sizes.needs_working_copy() && sizes.point_scratch_bytes == 0) return nullptr;
  const staging_sizes staging = choose_staging(sizes);
  const geometry& full = staging.full;
  const index budget = sizes.options.scratch_budget - staging.passes_scratch_at;
  const geometry rest = full.columns < sizes.sizes.columns
                            ? geometry{1, full.length, sizes.sizes.columns % full.columns}
                            : geometry{sizes.sizes.slabs % full.slabs, full.length, full.columns};
  return &owner.make<staged_pass>(
      asked, staging, plan_on_copy(asked, sizes, full, budget, owner),
      rest.lines() > 0 ? plan_on_copy(asked, sizes, rest, budget, owner) : staged_steps{});
}

}  // namespace bkma::detail::gpu
