// The streamed schedule for a map with a reach. A group slides a few buffers down its segment:
//
//     | history | chunk | history | chunk | ... | history | chunk | trailing halo |
//
// Each chunk's history is copied from the end of the one before, and outputs lag half a history
// behind the loads, so every window is one plain run of rows and no point is loaded after it is
// stored. Chunks are counted back from the segment's end, so that the last is full and falls in the
// last buffer, where the trailing halo has waited since before the first store.
#pragma once

#include <bkma/schedule/gpu/map_points.hpp>

namespace bkma::detail::gpu {

/// The old values on both sides of each segment, which its neighbours are about to overwrite.
template <class T>
struct halo_store {
  /// The leading halo is rows 0 to reach - 1, and the trailing halo follows.
  BKMA_DETAIL_GPU span<T> saved_for(const seat& place, const tile_origin& origin,
                                    const tile_layout& tile, const geometry& sizes) const {
    const index segment = place.slab * tile.segments.value() + origin.segment;
    return {saved + segment * 2 * reach * sizes.columns + place.column, 2 * reach, sizes.columns};
  }

  BKMA_DETAIL_GPU index point_of(int row, const tile_origin& origin) const {
    return row - reach + (row < reach ? origin.begin : origin.end);
  }

  /// Null when nobody else writes the halos: a line is one segment, or the output is separate.
  T* saved;
  int reach;
  boundary<T> outside;
};

template <class T>
struct save_halos_kernel {
  static constexpr int max_threads = tuned::most_threads;

  template <class Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    const index id =
        group.id() * (group.size() / threads_per_tile) + group.thread() / threads_per_tile;
    if (id >= tiles || group.thread() >= group.size() / threads_per_tile * threads_per_tile) return;
    tile_origin origin = origin_of(id, tile, lines.sizes);
    seat place = seat_of(group.thread() % threads_per_tile, tile, origin, lines.sizes);
    if (!place.active) return;
    line<T> old(line_in(lines.input, place, lines.sizes), halos.outside);
    span<T> saved = halos.saved_for(place, origin, tile, lines.sizes);
    load_then_use(
        place.lane, 2 * halos.reach, tile.lanes,
        [&](int row) { return old[halos.point_of(row, origin)]; },
        [&](int row, const T& value) { saved[row] = value; });
  }

  batch<T> lines;
  /// With no more lanes than a halo has rows, so that a group can serve several tiles.
  tile_layout tile;
  halo_store<T> halos;
  index tiles;
  int threads_per_tile;
};

template <class Work>
struct streamed_map_kernel {
  using T = typename Work::element;
  static constexpr int max_threads = tuned::most_stream_threads;

  template <class Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    tile_origin origin = origin_of(group.id(), tile, lines.sizes);
    seat place = seat_of(group.thread(), tile, origin, lines.sizes);
    row_copier loader(lines.input, tile.wide_input, group.thread(), tile, origin);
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

    auto prepared = work.program.prepare(lines, place.line);

    const int lag = tile.margin / 2;
    T* output = lines.output.line(place.slab, place.column);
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
        const int first_kept = greater(tile.chunk - lag, first_row) - halos.reach;
        load_then_use(
            first_kept + place.lane, tile.chunk, tile.lanes, [&](int row) { return old[row]; },
            [&](int row, const T& value) { next[row - tile.chunk] = value; });
      }
      const index stride = lines.output.strides.point;
      const auto end = static_cast<int>(
          clamped<index>(lines.output_length - point, -lag, last ? tile.chunk : tile.chunk - lag));
      broken |= map_windows(
          group, work, prepared, old, [](int) { return window_in_place{}; }, lines.sizes.length,
          tile, place.lane, greater(first_row, -lag), end,
          line_writer<T, index>{output + point * stride, stride, false});
      first_row = greater(first_row - tile.chunk, -tile.margin - halos.reach);
    }
    if (broken) *broken_reach = 1;
  }

  template <class Group>
  BKMA_DETAIL_GPU void start_loading_halos(const Group& group, const seat& place,
                                           const tile_origin& origin, T* first_row,
                                           T* past_last_row) const {
    // Read apart from the others: one load from either address would put the kernel on the stack.
    T outside = halos.outside.value;
    BKMA_DETAIL_NO_UNROLL
    for (int row = place.lane; row < 2 * halos.reach; row += tile.lanes) {
      T* to = (row < halos.reach ? first_row : past_last_row) + place.offset +
              (row - halos.reach) * tile.row_pitch;
      if (halos.saved != nullptr) {
        group.template start_copy<1>(to, &halos.saved_for(place, origin, tile, lines.sizes)[row]);
      } else if (const index i = point_inside(halos.point_of(row, origin), lines.sizes.length,
                                              halos.outside.mode);
                 i >= 0) {
        group.template start_copy<1>(to, &line_in(lines.input, place, lines.sizes)[i]);
      } else {
        *to = outside;
      }
    }
  }

  batch<T> lines;
  tile_layout tile;
  Work work;
  halo_store<T> halos;
  unsigned* broken_reach;
};

}  // namespace bkma::detail::gpu
