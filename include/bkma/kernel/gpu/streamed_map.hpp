// The streamed schedule for a map with a reach. A group slides a few buffers down its segment:
//
//     | history | chunk | history | chunk | ... | history | chunk | trailing halo |
//
// Each chunk's history is copied from the end of the one before, and outputs lag half a history
// behind the loads, so every window is one plain run of rows and no point is loaded after it is
// stored. Chunks are counted back from the segment's end, so that the last is full and falls in the
// last buffer, where the trailing halo has waited since before the first store.
#pragma once

#include <bkma/kernel/gpu/map_points.hpp>

namespace bkma::detail::gpu {

/// A segment's halos are the old values within the reach on both sides of it. If its neighbours are
/// about to overwrite them, they are saved in the scratch: the leading halo in rows 0 to reach - 1,
/// and then the trailing one.
template <class T>
BKMA_DETAIL_GPU span<T> saved_halos(const kernel_arguments& given, const seat& place,
                                    const tile_origin& origin) {
  const index segment = place.slab * given.tile.segments.value() + origin.segment;
  const index columns = given.lines.sizes.columns;
  return {reinterpret_cast<T*>(given.scratch) + segment * 2 * given.reach * columns + place.column,
          2 * given.reach, columns};
}

BKMA_DETAIL_GPU index halo_point(int row, int reach, const tile_origin& origin) {
  return row - reach + (row < reach ? origin.begin : origin.end);
}

/// Its tile has no more lanes than the halos have rows, so that a group can serve several tiles.
/// The launch's part counts the tiles.
template <class Input, class T>
struct save_halos_kernel : kernel_arguments {
  static constexpr int max_threads = tuned::most_threads;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    const int threads_per_tile = tile.slabs * tile.columns * tile.lanes;
    const int tiles = group.size() / threads_per_tile;
    const index id = group.id() * tiles + group.thread() / threads_per_tile;
    if (id >= part.count || group.thread() >= tiles * threads_per_tile) return;
    tile_origin origin = origin_of(id, tile, lines.sizes);
    seat place = seat_of(group.thread() % threads_per_tile, tile, origin, lines.sizes);
    if (!place.active) return;
    span<const Input> old = line_in<const Input>(lines.input, place, lines.sizes);
    span<T> saved = saved_halos<T>(*this, place, origin);
    // Read apart from the others: one load from either address would put the kernel on the stack.
    T outside = operators.value;
    load_then_use(
        place.lane, 2 * reach, tile.lanes,
        [&](int row) {
          index i = halo_point(row, reach, origin);
          if (!within(i, old.size())) i = point_inside(i, old.size(), operators.mode);
          return i < 0 ? T(outside) : convert<T>(old[i]);
        },
        [&](int row, const T& value) { saved[row] = value; });
  }

  boundary<T> operators;
};

template <class Types, class Work>
struct streamed_map_kernel : kernel_arguments {
  using T = typename Work::element;
  using Input = typename Types::input;
  using Output = typename Types::output;
  static constexpr int max_threads = tuned::most_stream_threads;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    tile_origin origin = origin_of(group.id(), tile, lines.sizes);
    seat place = seat_of(group.thread(), tile, origin, lines.sizes);
    row_copier<Input, T> loader(lines.input, tile.wide_input, group.thread(), tile, origin);
    const int pitch = tile.row_pitch;
    auto buffer = [&](int stage) {
      return reinterpret_cast<T*>(group.on_chip()) +
             (stage * (tile.margin + tile.chunk) + tile.margin) * pitch;
    };
    auto after = [&](int stage) { return stage + 1 == tile.stages ? 0 : stage + 1; };

    // The first chunk is the short one: it lacks its first `missing` rows.
    index later_chunks = origin.end - origin.begin - 1;
    const int missing = tile.chunk - 1 - static_cast<int>(tile.by_chunk.take_digit(later_chunks));
    const int first_stage =
        tile.stages - 1 - static_cast<int>(tile.by_stages.take_digit(later_chunks));
    const index first_point = origin.begin - missing;

    if (place.active) {
      start_loading_halos(group, place, origin, buffer(first_stage) + missing * pitch,
                          buffer(tile.stages - 1) + tile.chunk * pitch);
    }
    auto start_load = [&](int stage, index point, int skipped) {
      if (point < origin.end) {
        loader.start_load(group, buffer(stage) + skipped * pitch, point + skipped,
                          tile.chunk - skipped);
      }
      group.commit_copies();
    };
    const int ahead = greater(tile.stages - 1, 1);
    BKMA_DETAIL_NO_UNROLL
    for (int k = 0, stage = first_stage; k < ahead; ++k, stage = after(stage))
      start_load(stage, first_point + k * tile.chunk, k == 0 ? missing : 0);

    auto prepared = operators.program.prepare(lines, place.line);

    const int lag = tile.margin / 2;
    auto* output = lines.output.line<Output>(place.slab, place.column);
    bool broken = false;
    // The loop carries as little as it can. One register too many is reloaded for every chunk,
    // from a cache that the chunks have swept.
    int stage = first_stage;
    int first_row = missing;
    for (index point = first_point; point < origin.end; point += tile.chunk, stage = after(stage)) {
      group.wait_copies(ahead - 1);
      group.barrier();
      start_load((stage == 0 ? tile.stages : stage) - 1, point + ahead * tile.chunk, 0);
      if (!place.active) continue;

      chip_line<T> old{buffer(stage) + place.offset, pitch, point};
      const bool last = point + tile.chunk == origin.end;
      if (!last) {
        chip_line<T> next{buffer(after(stage)) + place.offset, pitch, 0};
        const int first_kept = greater(tile.chunk - lag, first_row) - reach;
        load_then_use(
            first_kept + place.lane, tile.chunk, tile.lanes, [&](int row) { return old[row]; },
            [&](int row, const T& value) { next[row - tile.chunk] = value; });
      }
      const index stride = lines.output.strides.point;
      const auto end = static_cast<int>(
          clamped<index>(lines.output_length - point, -lag, last ? tile.chunk : tile.chunk - lag));
      auto finder_for = [](int) { return window_in_place{}; };
      window_mapper<Group, Work, decltype(finder_for), line_writer<T, Output, index>> mapper{
          group,      operators,  prepared,
          tile,       old,        lines.sizes.length,
          place.lane, finder_for, {output + point * stride, stride, false}};
      broken |= mapper.map(greater(first_row, -lag), end);
      first_row = greater(first_row - tile.chunk, -tile.margin - reach);
    }
    if (broken) *broken_reach = 1;
  }

  template <class Group>
  BKMA_DETAIL_GPU void start_loading_halos(const Group& group, const seat& place,
                                           const tile_origin& origin, T* first_row,
                                           T* past_last_row) const {
    // Read apart from the others: one load from either address would put the kernel on the stack.
    T outside = operators.outside.value;
    BKMA_DETAIL_NO_UNROLL
    for (int row = place.lane; row < 2 * reach; row += tile.lanes) {
      T* to =
          (row < reach ? first_row : past_last_row) + place.offset + (row - reach) * tile.row_pitch;
      if (scratch != nullptr) {
        group.template start_copy<1>(to, &saved_halos<T>(*this, place, origin)[row]);
      } else if (const index i = point_inside(halo_point(row, reach, origin), lines.sizes.length,
                                              operators.outside.mode);
                 i >= 0) {
        const Input& old = line_in<const Input>(lines.input, place, lines.sizes)[i];
        if constexpr (std::is_same_v<Input, T>) {
          group.template start_copy<1>(to, &old);
        } else {
          *to = convert<T>(old);
        }
      } else {
        *to = outside;
      }
    }
  }

  Work operators;
};

}  // namespace bkma::detail::gpu
