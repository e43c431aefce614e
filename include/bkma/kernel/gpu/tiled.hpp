// The tiled schedule: a group brings whole lines on chip, runs every step on them, and stores them.
#pragma once

#include <bkma/kernel/gpu/chip_tables.hpp>
#include <bkma/kernel/gpu/combined_rows.hpp>
#include <bkma/kernel/gpu/sweep_rows.hpp>
#include <bkma/kernel/gpu/team.hpp>

namespace bkma::detail::gpu {

template <class Types, class... Steps>
struct tiled_kernel : kernel_arguments {
  using T = typename Types::working;
  using Output = typename Types::output;
  static constexpr int max_threads = tuned::most_threads;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    using loader = row_copier<typename Types::input, T>;
    tile_origin origin = origin_of(group.id(), tile, lines.sizes, false);
    seat place = seat_of(group.thread(), tile, origin, lines.sizes);
    loader mine(lines.input, tile.loads, group.thread(), origin);
    T* plane = reinterpret_cast<T*>(group.on_chip()) + tile.front + mine.phase(0);
    mine.start_load(group, plane, 0, length());
    chip_tables<false> tables(tile, 0);
    operators.unpack(
        [&](const auto&... each) { (tables.start_load(group, each, 0, length()), ...); });
    start_loading_lookups(group, tile, element<sizeof...(Steps) - 1>(operators));
    group.commit_copies();
    if (tile.tiles_ahead > 0) {
      tile_origin later = origin_of(group.id() + tile.tiles_ahead, tile, lines.sizes, false);
      loader(lines.input, tile.loads, group.thread(), later).prefetch(group, 0, length());
    }
    progress now{plane, plane + tile.second_plane_at / static_cast<int>(sizeof(T)), {tile, 0}};
    run_steps(group, origin, place, now, std::index_sequence_for<Steps...>{});
  }

  tuple<Steps...> operators;

  struct progress {
    /// The lines' values after the steps so far, and the plane that a map writes next.
    T* plane;
    T* spare;
    chip_tables<false> tables;
  };

  BKMA_DETAIL_GPU int length() const { return tile.chunk; }

  /// Each step prepares its line first, and only then waits for the tile.
  template <class Group>
  BKMA_DETAIL_GPU static void await_tile(const Group& group) {
    group.wait_copies(0);
    group.barrier();
  }

  template <class Group>
  BKMA_DETAIL_GPU line_memory memory_of(const Group& group, const seat& place) const {
    // The planes are in device memory if other passes share them.
    if (lines.point_scratch != nullptr) return memory_in_device(lines, place.line);
    return {group.on_chip() + tile.point_scratch_at,
            round_up(tile.slabs * tile.slab_pitch, plane_alignment),
            place.active ? place.offset : 0, tile.row_pitch};
  }

  template <class Group, std::size_t... I>
  BKMA_DETAIL_GPU void run_steps(const Group& group, const tile_origin& origin, const seat& place,
                                 progress& now, std::index_sequence<I...> /*steps*/) const {
    (run_step < I + 1 == sizeof...(I) > (group, element<I>(operators), origin, place, now), ...);
  }

  /// The last step also stores the tile. If any code came after it, the values that this needs
  /// would hold registers throughout the step.
  template <bool Last, class Group, class Work>
  BKMA_DETAIL_GPU void run_step(const Group& group, const Work& work, const tile_origin& origin,
                                const seat& place, progress& now) const {
    if constexpr (is_choice<Work>) {
      if (Last && work.which < 0) return store(group, origin, now.plane);
      work.visit([&](const auto& chosen) BKMA_DETAIL_MAY_HOLD_BARRIERS {
        run_step<Last>(group, chosen, origin, place, now);
      });
    } else if constexpr (Work::kind == pattern::map && Last) {
      const auto write = writer_to_array(place, tile.paired_store);
      if constexpr (Work::has_lookups) {
        await_tile(group);
        map<true>(group, work, looking_up_on_chip(group, tile, work.program.op), origin, place,
                  now.plane, write);
      } else {
        map<true>(group, work, work.program.op, origin, place, now.plane, write);
      }
    } else if constexpr (Work::kind == pattern::map) {
      T* written = tile.round > 0 ? now.plane - tile.slide * tile.row_pitch : now.spare;
      map<false>(group, work, work.program.op, origin, place, now.plane,
                 line_writer<T, T, int>{written + place.offset, tile.row_pitch, false});
      now.spare = now.plane;
      now.plane = written;
    } else if constexpr (Work::kind == pattern::sweep) {
      const bool stores = Last && !Work::reduces && tile.stores_directly;
      sweep(group, work, origin, now, stores);
      if (Last && !stores) store(group, origin, now.plane);
    } else {
      for_each(group, work, origin, now.plane);
      if constexpr (Last) store(group, origin, now.plane);
    }
  }

  template <class Group>
  BKMA_DETAIL_GPU void store(const Group& group, const tile_origin& origin, T* plane) const {
    if (!lines.stores) return;
    group.barrier();
    row_copier<Output, T>(lines.output, tile.stores, group.thread(), origin)
        .store(group, plane, 0, length());
  }

  BKMA_DETAIL_GPU line_writer<T, Output, index> writer_to_array(const seat& place,
                                                                bool aligned_pairs) const {
    return {lines.output.line<Output>(place.slab, place.column), lines.output.strides.point,
            aligned_pairs};
  }

  template <bool Last, class Group, class Work, class Writer>
  BKMA_DETAIL_GPU void map(const Group& group, const Work& work, const typename Work::op_type& op,
                           [[maybe_unused]] const tile_origin& origin, const seat& place, T* plane,
                           [[maybe_unused]] Writer write) const {
    auto prepared = work.program.prepare_from(op, lines, place.line, memory_of(group, place));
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
    }
    if constexpr (Work::combined) {
      combined_rows<Group, Work> rows(group, work, prepared, tile, place, values, points);
      if (rows.breaks_reach()) *broken_reach = 1;
      if constexpr (Last) {
        rows.template map_to_array<Output>(lines, origin, plane, 0);
      } else {
        rows.map(write);
      }
    } else if constexpr (Work::windowed) {
      auto finder_for = [&](int width) {
        return window_finder<int>(length(), tile.margin, width, work.outside.mode);
      };
      const int round = Last || tile.round == 0 ? points : tile.round;
      BKMA_DETAIL_NO_UNROLL
      for (int first = 0;; first += round) {
        window_mapper<Group, Work, decltype(finder_for), Writer> mapper{
            group,    work,       prepared,   tile, {&values[first], values.pitch, first},
            length(), place.lane, finder_for, write};
        if (place.active && mapper.map(0, lesser(round, points - first))) *broken_reach = 1;
        if (Last || first + round >= points) break;
        group.barrier();
        write.rows += round * write.stride;
      }
    } else if (place.active) {
      line<T> old({values.rows, length(), values.pitch}, work.outside);
      map_from_whole_line<Work>(group, prepared, old, place.lane, write);
    }
  }

  template <class Work, class Group, class Writer>
  BKMA_DETAIL_GPU void map_from_whole_line(const Group& group,
                                           const typename Work::line_type& prepared,
                                           const line<T>& old, int lane, Writer write) const {
    const int ahead = tuned::operands_ahead * tile.lanes;
    // Counted in 64 bits, so that addresses advance by additions. A product for each would cost a
    // GPU as much as a light operator does.
    const index step = tile.lanes;
    write.rows += lane * write.stride;
    load_then_use(
        index{lane}, lines.output_length, step,
        [&](index i) {
          if (static_cast<int>(i) < length() - ahead) prefetch_operands(group, prepared, i, ahead);
          return prepared.operands_at(i);
        },
        [&](index i, const auto& operands) {
          write(0, Work::at(prepared, i, operands)(old, i));
          write.rows += step * write.stride;
        });
  }

  BKMA_DETAIL_GPU void fill_margins(const chip_line<T>& values, int lane,
                                    const boundary<T>& outside) const {
    const int last = length() - 1;
    if (outside.mode == boundary_mode::constant || outside.mode == nearest) {
      // All three are read before the choice. Otherwise clang chooses between their addresses, and
      // to give `outside` an address, each thread copies all the kernel's arguments to its stack.
      const T fill = outside.value;
      T before = values[0];
      T after = values[last];
      if (outside.mode != nearest) before = after = fill;
      BKMA_DETAIL_NO_UNROLL
      for (int k = lane + 1; k <= tile.margin; k += tile.lanes) {
        values[-k] = before;
        values[last + k] = after;
      }
      return;
    }
    BKMA_DETAIL_NO_UNROLL
    for (int k = lane; k < tile.margin; k += tile.lanes) {
      // Counted from the line's first point for one margin, and from its last for the other.
      int inside = k + (outside.mode == mirror ? 1 : 0);
      if (inside > last) inside = static_cast<int>(point_inside(inside, length(), outside.mode));
      if (outside.mode == periodic) inside = last - inside;
      const T before = values[inside];
      const T after = values[last - inside];
      values[-1 - k] = before;
      values[length() + k] = after;
    }
  }

  template <class Group, class Work>
  BKMA_DETAIL_GPU void sweep(const Group& group, const Work& work, const tile_origin& origin,
                             progress& now, bool stores) const {
    seat place = sweep_seat<Work>(group.thread(), tile, origin, lines.sizes);
    now.tables.with_line(
        group, work.program.prepare(lines, place.line, memory_of(group, place)), work,
        [&](const typename Work::line_type& prepared) BKMA_DETAIL_MAY_HOLD_BARRIERS {
          await_tile(group);
          row_sweeper<Group, Work> sweeper(group, prepared, {prepared, 0}, tile, place,
                                           {now.plane + place.offset, tile.row_pitch, 0}, length(),
                                           Work::closed);
          if (!place.active) return;
          auto first = sweeper.first_state(lines, place.line);
          line_writer<T, T, int> in_place{now.plane + place.offset, tile.row_pitch, false};
          auto last = stores ? sweeper.sweep(first, writer_to_array(place, false))
                             : sweeper.sweep(first, in_place);
          if (place.lane == 0) work.finish(prepared, lines, place.line, last);
        });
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
                          info_of(lines, place.line));
      line_memory memory = memory_of(group, place);
      memory.team_scratch =
          group.on_chip() + tile.scratch_at + mine.number * tile.team_scratch_bytes;
      work.run(members, {plane + place.offset, length(), tile.row_pitch}, lines, place.line,
               memory);
    }
  }
};

}  // namespace bkma::detail::gpu
