// The kernels that go before and after others, and know no operator.
#pragma once

#include <bkma/core/convert.hpp>
#include <bkma/kernel/gpu/tile.hpp>

namespace bkma::detail::gpu {

/// Sets the first words of the scratch to 0. The launch's part counts them.
struct clear_kernel : kernel_arguments {
  static constexpr int max_threads = tuned::most_threads;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    const index word = group.id() * group.size() + group.thread();
    if (word < part.count) reinterpret_cast<unsigned*>(scratch)[word] = 0;
  }

  no_operators operators;
};

/// For one thread of each line, in each segment of a sweep that fades.
BKMA_DETAIL_GPU spoiled_points& spoiled_by(const kernel_arguments& given, index segment,
                                           index line) {
  return segment_value<spoiled_points>(given.spoiled.of_segments, segment, line, given.lines.sizes);
}

/// Makes NaN the points that segments have noted as spoiled. Its few groups take the tiles in turn,
/// so that it costs little when there are none. The launch's part counts the tiles, and its width
/// is the number of notes for each line.
template <class Output>
struct spoil_kernel : kernel_arguments {
  static constexpr int max_threads = tuned::most_threads;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    if (*spoiled.any == 0) return;
    const auto not_a_number = convert<Output>(same_bits<float>(0x7fc00000U));
    for (index id = group.id(); id < part.count; id += last_group + 1) {
      tile_origin origin = origin_of(id, tile, lines.sizes);
      seat place = seat_of(group.thread(), tile, origin, lines.sizes);
      if (!place.active) continue;
      spoiled_points points = spoiled_points::none();
      load_then_use(
          index{0}, part.width.value(), index{1},
          [&](index segment) { return spoiled_by(*this, segment, place.line); },
          [&](index, const spoiled_points& noted) { points.add(noted); });
      if (!points.has(origin.begin) && !points.has(origin.end - 1)) continue;
      span<Output> output = line_in<Output>(lines.output, place, lines.sizes);
      for (index i = origin.begin + place.lane; i < origin.end; i += tile.lanes) {
        if (points.has(i)) output[i] = not_a_number;
      }
    }
  }

  no_operators operators;
};

}  // namespace bkma::detail::gpu
