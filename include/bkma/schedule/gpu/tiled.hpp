// The tiled schedule: a group brings whole lines on chip, runs every step on them, and stores them.
#pragma once

#include <bkma/schedule/gpu/sweep_rows.hpp>
#include <bkma/schedule/gpu/team.hpp>

namespace bkma::detail::gpu {

template <class T, class... Steps>
struct tiled_kernel {
  static constexpr int max_threads = tuned::most_threads;

  template <class Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    tile_origin origin = origin_of(group.id(), tile, lines.sizes, false);
    seat place = seat_of(group.thread(), tile, origin, lines.sizes);
    T* plane = point_zero(group, 0);
    row_copier(lines.input, tile.wide_input, group.thread(), tile, origin)
        .start_load(group, plane, 0, length());
    group.commit_copies();
    if (tile.tiles_ahead > 0) {
      tile_origin later = origin_of(group.id() + tile.tiles_ahead, tile, lines.sizes, false);
      row_copier(lines.input, tile.wide_input, group.thread(), tile, later)
          .prefetch(group, plane, length());
    }
    run_from<0>(group, origin, place, plane, point_zero(group, tile.second_plane_at));
  }

  batch<T> lines;
  tile_layout tile;
  tuple<Steps...> steps;
  unsigned* broken_reach = nullptr;

  BKMA_DETAIL_GPU int length() const { return tile.chunk; }

  template <class Group>
  BKMA_DETAIL_GPU T* point_zero(const Group& group, int plane_at) const {
    return reinterpret_cast<T*>(group.on_chip() + plane_at) + tile.margin * tile.row_pitch;
  }

  /// Each step prepares its line first, and only then waits for the tile.
  template <class Group>
  BKMA_DETAIL_GPU static void await_tile(const Group& group) {
    group.wait_copies(0);
    group.barrier();
  }

  template <std::size_t I, class Group>
  BKMA_DETAIL_GPU void run_from(const Group& group, const tile_origin& origin, const seat& place,
                                T* plane, [[maybe_unused]] T* spare) const {
    if constexpr (I == sizeof...(Steps)) {
      group.barrier();
      row_copier(lines.output, tile.wide_output, group.thread(), tile, origin)
          .store(group, plane, 0, length());
    } else {
      const auto& work = element<I>(steps);
      constexpr pattern kind = std::remove_cvref_t<decltype(work)>::kind;
      if constexpr (kind == pattern::map && I + 1 == sizeof...(Steps)) {
        T* output = lines.output.line(place.slab, place.column);
        map(group, work, place, plane,
            line_writer<T, index>{output, lines.output.strides.point, tile.paired_store});
      } else if constexpr (kind == pattern::map) {
        map(group, work, place, plane,
            line_writer<T, int>{spare + place.offset, tile.row_pitch, false});
        run_from<I + 1>(group, origin, place, spare, plane);
      } else {
        if constexpr (kind == pattern::sweep) {
          // Rows of a wide tile can go straight to the array, as a map's do.
          const bool stores =
              I + 1 == sizeof...(Steps) && tile.columns * sizeof(T) >= tuned::row_bytes;
          sweep(group, work, origin, plane, stores);
          if (stores) return;
        } else {
          for_each(group, work, origin, plane);
        }
        run_from<I + 1>(group, origin, place, plane, spare);
      }
    }
  }

  template <class Group, class Work, class Writer>
  BKMA_DETAIL_GPU void map(const Group& group, const Work& work, const seat& place, T* plane,
                           const Writer& write) const {
    auto prepared = work.program.prepare(lines, place.line);
    chip_line<T> values{plane + place.offset, tile.row_pitch, 0};
    const int sector = tile.columns == 1 ? greater<int>(1, tuned::sector_bytes / sizeof(T)) : 1;
    BKMA_DETAIL_NO_UNROLL
    for (int i = place.lane * sector; i < lesser(length(), tuned::operands_ahead * tile.lanes);
         i += tile.lanes * sector) {
      prefetch_operands(group, prepared, 0, i);
    }
    const auto points = static_cast<int>(lines.output_length);
    await_tile(group);
    if constexpr (Work::windowed) {
      if (place.active) fill_margins(values, place.lane, work.outside);
      group.barrier();
      auto finder_for = [&](int width) {
        return window_finder<int>(length(), tile.margin, width, work.outside.mode);
      };
      if (place.active && map_windows(group, work, prepared, values, finder_for, length(), tile,
                                      place.lane, 0, points, write)) {
        *broken_reach = 1;
      }
    } else if (place.active) {
      line<T> old({values.rows, length(), values.pitch}, work.outside);
      load_then_use(
          place.lane, points, tile.lanes,
          [&](int i) { return stream_operands(group, prepared, 0, i, length(), tile); },
          [&](int i, const auto& operands) { write(i, Work::at(prepared, i, operands)(old, i)); });
    }
  }

  BKMA_DETAIL_GPU void fill_margins(const chip_line<T>& values, int lane,
                                    const boundary<T>& outside) const {
    const bool constant = outside.mode == boundary_mode::constant;
    const bool flat = constant || outside.mode == nearest;
    BKMA_DETAIL_NO_UNROLL
    for (int k = lane; k < tile.margin; k += tile.lanes) {
      // Counted from the end that the value comes from.
      int inside = flat ? 0 : k + (outside.mode == mirror ? 1 : 0);
      if (inside >= length())
        inside = static_cast<int>(point_inside(inside, length(), outside.mode));
      const int last = length() - 1 - inside;
      const T before = values[outside.mode == periodic ? last : inside];
      const T after = values[outside.mode == periodic ? inside : last];
      values[-1 - k] = constant ? outside.value : before;
      values[length() + k] = constant ? outside.value : after;
    }
  }

  template <class Group, class Work>
  BKMA_DETAIL_GPU void sweep(const Group& group, const Work& work, const tile_origin& origin,
                             T* plane, bool stores) const {
    seat place = sweep_seat<Work>(group.thread(), tile, origin, lines.sizes);
    auto prepared = work.program.prepare(lines, place.line);
    await_tile(group);
    row_sweeper<Group, Work> sweeper(group, prepared, tile, place,
                                     {plane + place.offset, tile.row_pitch, 0}, length(),
                                     Work::closed);
    if (!place.active) return;
    line_writer<T, index> output{lines.output.line(place.slab, place.column),
                                 lines.output.strides.point, false};
    auto entering = sweeper.first_state(lines, place.line);
    auto last = stores ? sweeper.sweep(entering, output) : sweeper.sweep(entering);
    if (place.lane == 0) work.finish(prepared, lines, place.line, last);
  }

  template <class Group, class Work>
  BKMA_DETAIL_GPU void for_each(const Group& group, const Work& work, const tile_origin& origin,
                                T* plane) const {
    await_tile(group);
    team_seat mine(group, tile.team_size);
    if (mine.idle()) return;
    for (int k = mine.number; k < tile.slabs * tile.columns; k += mine.teams) {
      seat place = seat_across_lines(k, tile, origin, lines.sizes);
      if (!place.active) continue;
      team<Group> members(group, mine.size, group.on_chip() + tile.exchange_at,
                          {lines.numbering, length(), place.line});
      work.run(members, {plane + place.offset, length(), tile.row_pitch}, place.line,
               group.on_chip() + tile.scratch_at + mine.number * tile.team_scratch_bytes);
    }
  }
};

}  // namespace bkma::detail::gpu
