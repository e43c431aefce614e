// The schedule for a for_each whose lines are not staged: bare items, and lines too long for a
// tile. Scratch is on chip, or else in slots, each of which one team reuses for item after item.
#pragma once

#include <bkma/kernel/gpu/team.hpp>
#include <bkma/kernel/team_work.hpp>

namespace bkma::detail::gpu {

/// The launch's part counts the teams. `Slotted` is part of the type, so that the compiler knows
/// which memory the scratch is in.
template <class Work, bool Slotted>
struct teams_kernel : kernel_arguments {
  using T = typename Work::element;
  /// The compiler leaves room for this many threads, which holds each to the registers asked for.
  static constexpr int max_threads = clamped(tuned::usual_registers_per_unit / Work::registers(),
                                             tuned::team_threads, tuned::most_threads) /
                                     64 * 64;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    const geometry& sizes = lines.sizes;
    const index teams = part.count;
    team_seat in_group(group, tile.team_size);
    const index mine = group.id() * in_group.teams + in_group.number;
    if (in_group.idle() || mine >= teams) return;
    std::byte* team_scratch =
        Slotted ? scratch + mine * tile.team_scratch_bytes
                : group.on_chip() + tile.scratch_at + in_group.number * tile.team_scratch_bytes;
    for (index item = mine; item < sizes.lines(); item += teams) {
      index slab = item;
      const index column = tile.column_tiles.take_digit(slab);
      span<const T> input(lines.input.line<T>(slab, column), sizes.length,
                          lines.input.strides.point);
      span<T> output(lines.output.line<T>(slab, column), sizes.length, lines.output.strides.point);
      team<Group> members(group, in_group.size, group.on_chip(), info_of(lines, item));
      if (!lines.in_place) members.loop(sizes.length, [&](index i) { output[i] = input[i]; });
      line_memory memory = memory_in_device(lines, item);
      memory.team_scratch = team_scratch;
      operators.run(members, output, lines, item, memory);
    }
  }

  Work operators;
};

}  // namespace bkma::detail::gpu
