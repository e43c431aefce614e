// The schedule for a for_each whose lines are not staged: bare items, and lines too long for a
// tile. Scratch is on chip, or else in slots, each of which one team reuses for item after item.
#pragma once

#include <bkma/schedule/gpu/team.hpp>

namespace bkma::detail::gpu {

/// `Slotted` is part of the type, so that the compiler knows which memory the scratch is in.
template <class Work, bool Slotted>
struct teams_kernel {
  using T = typename Work::element;
  /// The compiler leaves room for this many threads, which holds each to the registers asked for.
  static constexpr int max_threads = clamped(tuned::usual_registers_per_unit / Work::registers(),
                                             tuned::team_threads, tuned::most_threads) /
                                     64 * 64;

  template <class Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    const geometry& sizes = lines.sizes;
    team_seat in_group(group, tile.team_size);
    const index mine = group.id() * in_group.teams + in_group.number;
    if (in_group.idle() || mine >= teams) return;
    std::byte* scratch =
        Slotted ? slots + mine * tile.team_scratch_bytes
                : group.on_chip() + tile.scratch_at + in_group.number * tile.team_scratch_bytes;
    for (index item = mine; item < sizes.lines(); item += teams) {
      index slab = item;
      const index column = tile.column_tiles.take_digit(slab);
      span<const T> input(lines.input.line(slab, column), sizes.length, lines.input.strides.point);
      span<T> output(lines.output.line(slab, column), sizes.length, lines.output.strides.point);
      team<Group> members(group, in_group.size, group.on_chip(),
                          {lines.numbering, sizes.length, item});
      if (!lines.in_place) members.loop(sizes.length, [&](index i) { output[i] = input[i]; });
      work.run(members, output, item, scratch);
    }
  }

  batch<T> lines;
  tile_layout tile;
  Work work;
  index teams;
  std::byte* slots;
};

}  // namespace bkma::detail::gpu
