// The streamed schedule for a map with a reach, for sweeps that fade, and for such sweeps followed
// by such a map. A group takes the chunks of its segment in turn, and runs every step on each:
//
//     | overlap | chunk | overlap |
//
// Each step spoils some of the overlap: a sweep what it warms up on, and a map its reach. The
// overlap after a chunk is read from the array, where it is still old. The one before it has been
// overwritten, so the group keeps it from the chunk before. A segment's first and last overlaps are
// its halos. They are read before its first store, or saved by an earlier launch if other groups
// overwrite them.
#pragma once

#include <bkma/kernel/gpu/chip_tables.hpp>
#include <bkma/kernel/gpu/combined_rows.hpp>
#include <bkma/kernel/gpu/fading_rows.hpp>
#include <bkma/kernel/gpu/small_kernels.hpp>

namespace bkma::detail::gpu {

/// The rows of a segment's halos: first those before it, and then those after it.
BKMA_DETAIL_GPU int halo_rows(const tile_layout& tile) { return tile.margin + tile.margin_after; }

template <class T>
BKMA_DETAIL_GPU span<T> saved_halos(const kernel_arguments& given, const seat& place,
                                    const tile_origin& origin) {
  const index segment = place.slab * given.tile.segments.value() + origin.segment;
  const index columns = given.lines.sizes.columns;
  const int rows = halo_rows(given.tile);
  return {reinterpret_cast<T*>(given.scratch) + segment * rows * columns + place.column, rows,
          columns};
}

/// The point of the line that has the value of a halo's row, or -1.
BKMA_DETAIL_GPU index halo_source(const kernel_arguments& given, const tile_origin& origin,
                                  int row) {
  const int before = given.tile.margin;
  return given.ends.source_of(row - before + (row < before ? origin.begin : origin.end),
                              given.lines.sizes.length);
}

/// Calls use(row, old value) for this lane's rows of the halos. `outside` is a copy: one load from
/// either the kernel's arguments or the array would put the arguments on the stack.
template <class Input, class T, class Use>
BKMA_DETAIL_GPU void read_halos(const kernel_arguments& given, const seat& place,
                                const tile_origin& origin, T outside, const Use& use) {
  span<const Input> old = line_in<const Input>(given.lines.input, place, given.lines.sizes);
  load_then_use(
      place.lane, halo_rows(given.tile), given.tile.lanes,
      [&](int row) {
        const index i = halo_source(given, origin, row);
        return i < 0 ? T(outside) : convert<T>(old[i]);
      },
      use);
}

/// What a kernel holds in place of a boundary's constant if its steps have no map.
template <class T>
BKMA_DETAIL_GPU T no_constant() {
  return __builtin_bit_cast(T, zero_bytes<sizeof(T)>{});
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
    span<T> saved = saved_halos<T>(*this, place, origin);
    read_halos<Input, T>(*this, place, origin, operators.value,
                         [&](int row, const T& value) { saved[row] = value; });
  }

  /// Only its constant is read, and only if the steps have a map.
  boundary<T> operators;
};

template <class Types, class... Steps>
struct streamed_steps_kernel : kernel_arguments {
  using T = typename Types::working;
  using Input = typename Types::input;
  using Output = typename Types::output;
  static constexpr int max_threads = tuned::most_stream_threads;
  static constexpr bool has_map = ((Steps::kind == pattern::map) || ...);
  static constexpr bool has_sweeps = ((Steps::kind == pattern::sweep) || ...);

  /// A chunk on chip, and how many rows on each side of it are still right.
  struct chunk {
    T* plane;
    index point;
    int rows;
    bool last;
    int before;
    int after;
    chip_tables<true> tables;
  };

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    if (has_sweeps && gate.is_shut()) return;
    tile_origin origin = origin_of(group.id(), tile, lines.sizes);
    // The first chunk is the short one, so that every other is as long as the overlap before it.
    index later_chunks = origin.end - origin.begin - 1;
    int rows = 1 + static_cast<int>(tile.by_chunk.take_digit(later_chunks));
    for (index point = origin.begin; point < origin.end; point += rows, rows = tile.chunk) {
      const int thread = afresh(group.thread());
      const bool last = point + rows == origin.end;
      row_copier<Input, T> loader(lines.input, tile.loads, thread, origin);
      T* plane = reinterpret_cast<T*>(group.on_chip()) + tile.front + loader.phase(point);
      if (point > origin.begin) group.barrier();
      loader.start_load(group, plane, point, rows + (last ? 0 : rows_ahead()));
      chip_tables<true> tables(tile, point - tile.margin);
      operators.unpack([&](const auto&... each) {
        (tables.start_load(group, each, greater<index>(point - tile.margin, 0),
                           lesser(point + rows + tile.margin_after, lines.sizes.length)),
         ...);
      });
      group.commit_copies();
      seat place = seat_of(thread, tile, origin, lines.sizes);
      if (point == origin.begin) begin_segment(group, origin, place);
      chunk now{
          plane, point, rows, last, tile.margin, tile.margin_after, {tile, point - tile.margin}};
      run_steps(group, origin, place, now, std::index_sequence_for<Steps...>{});
    }
  }

  tuple<Steps...> operators;

  /// Loads of whole words take a little more than the overlap.
  BKMA_DETAIL_GPU int rows_ahead() const {
    constexpr int wide = wide_count(sizeof(T));
    const bool by_words =
        tile.loads.unit == copy_unit::word && tile.loads.steps != copy_steps::rows;
    return by_words ? lesser((tile.margin_after + wide - 1) / wide * wide, tile.chunk)
                    : tile.margin_after;
  }

  /// The halos are then copies of rows on chip.
  BKMA_DETAIL_GPU bool holds_whole_lines() const {
    return has_sweeps && tile.chunk == lines.sizes.length;
  }

  BKMA_DETAIL_GPU T constant() const {
    if constexpr (has_map) {
      return element<sizeof...(Steps) - 1>(operators).outside.value;
    } else {
      return no_constant<T>();
    }
  }

  /// A line's halos while they wait on chip. Once the leading one has been used, its rows keep the
  /// end of each chunk for the next. Only one thread ever touches a row.
  template <class Group>
  BKMA_DETAIL_GPU chip_line<T> waiting_rows(const Group& group, const seat& place) const {
    return {reinterpret_cast<T*>(group.on_chip() + tile.overlap_at) +
                place.tile_slab * tile.columns + place.tile_column,
            tile.slabs * tile.columns, 0};
  }

  /// For whole lines, what waits there is each row's `halo_source`.
  template <class Group>
  BKMA_DETAIL_GPU int* halo_sources(const Group& group) const {
    return reinterpret_cast<int*>(group.on_chip() + tile.overlap_at);
  }

  template <class Group>
  BKMA_DETAIL_GPU void begin_segment(const Group& group, const tile_origin& origin,
                                     const seat& place) const {
    if (has_sweeps && group.thread() == 0) spoiled_pieces<Group>{group, tile}.any() = false;
    if (holds_whole_lines()) {
      BKMA_DETAIL_NO_UNROLL
      for (int row = group.thread(); row < halo_rows(tile); row += group.size())
        halo_sources(group)[row] = static_cast<int>(halo_source(*this, origin, row));
    }
    if (!place.active) return;
    if (has_sweeps && spoiled.any != nullptr && place.lane == 0)
      spoiled_by(*this, origin.segment, place.line) = spoiled_points::none();
    if (holds_whole_lines()) return;
    chip_line<T> waiting = waiting_rows(group, place);
    auto keep = [&](int row, const T& value) { waiting[row] = value; };
    if (scratch == nullptr) return read_halos<Input, T>(*this, place, origin, constant(), keep);
    span<T> saved = saved_halos<T>(*this, place, origin);
    load_then_use(
        place.lane, halo_rows(tile), tile.lanes, [&](int row) { return saved[row]; }, keep);
  }

  /// For all threads of the group. Waits for the chunk, and completes its overlaps.
  template <class Group>
  BKMA_DETAIL_GPU void await_chunk(const Group& group, const seat& place, const chunk& now) const {
    group.wait_copies(0);
    group.barrier();
    chip_line<T> values{now.plane + place.offset, tile.row_pitch, now.point};
    chip_line<T> waiting = waiting_rows(group, place);
    const int rows = now.rows;
    const int missing = !place.active ? 0 : (now.last ? halo_rows(tile) : tile.margin);
    auto put = [&](int row, const T& value) {
      values[row - tile.margin + (row < tile.margin ? 0 : rows)] = value;
    };
    if (holds_whole_lines()) {
      T outside = constant();
      load_then_use(
          place.lane, missing, tile.lanes,
          [&](int row) {
            const int source = halo_sources(group)[row];
            return source < 0 ? T(outside) : T(values[source]);
          },
          put);
    } else {
      load_then_use(place.lane, missing, tile.lanes, [&](int row) { return waiting[row]; }, put);
    }
    group.barrier();
    if (now.last || !place.active) return;
    load_then_use(
        place.lane, tile.margin, tile.lanes,
        [&](int row) { return values[rows - tile.margin + row]; },
        [&](int row, const T& value) { waiting[row] = value; });
  }

  template <class Group, std::size_t... I>
  BKMA_DETAIL_GPU void run_steps(const Group& group, const tile_origin& origin, const seat& place,
                                 chunk& now, std::index_sequence<I...> /*steps*/) const {
    if constexpr (has_sweeps) await_chunk(group, place, now);
    // A sweep's first barrier comes before it changes the rows that are being kept.
    seat across = has_sweeps && tile.slabs > 1
                      ? seat_across_lines(group.thread(), tile, origin, lines.sizes)
                      : place;
    (run_step<I>(group, element<I>(operators), origin, Steps::kind == pattern::map ? place : across,
                 now),
     ...);
    if constexpr (!has_map) {
      // The next chunk's load waits for these stores' reads, as it does for any step's.
      row_copier<Output, T>(lines.output, tile.stores, group.thread(), origin)
          .store(group, now.plane, now.point, now.rows);
    }
  }

  template <std::size_t I, class Group, class Work>
  BKMA_DETAIL_GPU void run_step(const Group& group, const Work& work, const tile_origin& origin,
                                const seat& place, chunk& now) const {
    if constexpr (Work::kind == pattern::map) {
      map(group, work, origin, place, now);
    } else {
      sweep(group, work, origin, place, now,
            turns_back<I, Work>(std::index_sequence_for<Steps...>{}));
    }
  }

  template <class Work, class Later>
  BKMA_DETAIL_GPU static constexpr bool opposes() {
    if constexpr (Later::kind == pattern::sweep) {
      return Later::is_backward != Work::is_backward;
    } else {
      return false;
    }
  }

  /// Whether a later sweep goes the other way.
  template <std::size_t Own, class Work, std::size_t... I>
  BKMA_DETAIL_GPU static constexpr bool turns_back(std::index_sequence<I...> /*steps*/) {
    return ((I > Own && opposes<Work, Steps>()) || ...);
  }

  /// Ends with a barrier.
  template <class Group, class Work>
  BKMA_DETAIL_GPU void sweep(const Group& group, const Work& work, const tile_origin& origin,
                             const seat& place, chunk& now, bool turned_back) const {
    int before = now.before;
    int after = now.after;
    if (!ends.extended) {
      before = static_cast<int>(lesser<index>(before, now.point));
      after = static_cast<int>(lesser<index>(after, lines.sizes.length - now.point - now.rows));
    }
    const auto fade = static_cast<int>(work.program.op.fades.points);
    (Work::is_backward ? now.after : now.before) -= fade;
    const int rows = before + now.rows + after;
    chip_line<T> values{now.plane + place.offset - before * tile.row_pitch, tile.row_pitch,
                        now.point - before};

    now.tables.with_line(
        group, work.program.prepare(lines, place.line), work,
        [&](const typename Work::line_type& prepared) BKMA_DETAIL_MAY_HOLD_BARRIERS {
          fading_sweeper<Group, Work> sweeper(group, prepared, tile, place, values, rows);
          if (!sweeper.sweep(Work::start(prepared, lines, place.line), fade)) return;
          if (!sweeper.spread() || place.lane != 0 || spoiled.any == nullptr) return;
          // A NaN that came after this row is in the next chunk's overlap, and is left to that.
          const int row = before + (Work::is_backward ? now.after : now.rows - 1 - now.before);
          const bool everywhere = turned_back || ends.extended;
          if (!everywhere &&
              (!within(row, rows) || std::isfinite(static_cast<accumulator_t<T>>(values[row]))))
            return;
          *spoiled.any = 1;
          spoiled_by(*this, origin.segment, place.line)
              .add(everywhere
                       ? spoiled_points::all()
                       : spoiled_points::past(now.point, now.point + now.rows, Work::is_backward));
        });
  }

  template <class Group, class Work>
  BKMA_DETAIL_GPU void map(const Group& group, const Work& work,
                           [[maybe_unused]] const tile_origin& origin, const seat& place,
                           const chunk& now) const {
    chip_line<T> old{now.plane + place.offset, tile.row_pitch, now.point};
    // This comes before the wait, so that the loads of the line's operands overlap it.
    auto prepared = work.program.prepare(lines, place.line);
    if constexpr (!has_sweeps) {
      await_chunk(group, place, now);
    } else if (!ends.extended) {
      if (place.active) apply_boundary(old, now, place.lane, work.outside.mode);
      group.barrier();
    }
    const auto rows =
        static_cast<int>(clamped<index>(lines.output_length - now.point, 0, now.rows));
    if constexpr (Work::combined) {
      combined_rows<Group, Work> combined(group, work, prepared, tile, place, old, rows);
      if (combined.breaks_reach()) *broken_reach = 1;
      combined.template map_to_array<Output>(lines, origin, now.plane, now.point);
    } else if (place.active) {
      const index stride = lines.output.strides.point;
      auto finder_for = [](int) { return window_in_place{}; };
      window_mapper<Group, Work, decltype(finder_for), line_writer<T, Output, index>> mapper{
          group,
          work,
          prepared,
          tile,
          old,
          lines.sizes.length,
          place.lane,
          finder_for,
          {lines.output.line<Output>(place.slab, place.column) + now.point * stride, stride,
           tile.paired_store}};
      if (mapper.map(0, rows)) *broken_reach = 1;
    }
  }

  /// To the sweeps' results, for the rows of the overlap that lie beyond the line. The boundary is
  /// not periodic, so their values are on chip.
  BKMA_DETAIL_GPU void apply_boundary(const chip_line<T>& values, const chunk& now, int lane,
                                      boundary_mode mode) const {
    const index length = lines.sizes.length;
    if (now.point >= now.before && now.point + now.rows + now.after <= length) return;
    T outside = constant();
    BKMA_DETAIL_NO_UNROLL
    for (int k = lane; k < now.before + now.after; k += tile.lanes) {
      const int row = k - now.before + (k < now.before ? 0 : now.rows);
      if (within(now.point + row, length)) continue;
      const index source = point_inside(now.point + row, length, mode);
      values[row] = source < 0 ? T(outside) : T(values[static_cast<int>(source - now.point)]);
    }
  }
};

}  // namespace bkma::detail::gpu
