// The streamed schedule for a sweep. A group carries the state from chunk to chunk of its segment.
// With several segments, or a closure, two launches go first: one summarises each segment, and one
// turns the summaries into the state that enters each. No group ever waits for another.
#pragma once

#include <bkma/kernel/gpu/sweep_rows.hpp>

namespace bkma::detail::gpu {

/// One value for each segment of each line.
template <class V>
BKMA_DETAIL_GPU V& segment_value(std::byte* table, index segment, index line,
                                 const geometry& sizes) {
  return reinterpret_cast<V*>(table)[segment * sizes.lines() + line];
}

/// If it is given scratch, it writes the segments' summaries there instead of sweeping them.
/// Unless `InPieces`, a line has one thread, and no registers go to summaries.
template <class Types, class Work, bool InPieces = Work::combines>
struct streamed_sweep_kernel : kernel_arguments {
  using T = typename Work::element;
  using Output = typename Types::output;
  using state = typename Work::state;
  using summary = typename Work::summary;
  static constexpr int max_threads = tuned::most_stream_threads;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    tile_origin origin = origin_of(group.id(), tile, lines.sizes);
    row_copier<typename Types::input, T> loader(lines.input, tile.wide_input, group.thread(), tile,
                                                origin);
    row_copier<Output, T> storer(lines.output, tile.wide_output, group.thread(), tile, origin);
    const index chunks = divide_up(origin.end - origin.begin, tile.chunk);
    auto buffer = [&](int stage) {
      return reinterpret_cast<T*>(group.on_chip()) + stage * tile.chunk * tile.row_pitch;
    };
    auto after = [&](int stage) { return stage + 1 == tile.stages ? 0 : stage + 1; };
    auto point_of = [&](index k) { return origin.begin + Work::place(k, chunks) * tile.chunk; };
    auto rows_of = [&](index k) {
      return static_cast<int>(lesser<index>(tile.chunk, origin.end - point_of(k)));
    };

    int next_stage = 0;
    auto start_load = [&](index k) {
      if (k < chunks) loader.start_load(group, buffer(next_stage), point_of(k), rows_of(k));
      group.commit_copies();
      next_stage = after(next_stage);
    };
    const int ahead = greater(tile.stages - 1, 1);
    BKMA_DETAIL_NO_UNROLL
    for (int k = 0; k < ahead; ++k) start_load(k);

    seat place = sweep_seat<Work>(group.thread(), tile, origin, lines.sizes);
    auto prepared = operators.program.prepare(lines, place.line);
    auto carried = entering != nullptr
                       ? segment_value<state>(entering, origin.segment, place.line, lines.sizes)
                       : Work::start(prepared, lines, place.line);
    summary so_far{};
    const bool summarising = scratch != nullptr;

    int stage = 0;
    for (index k = 0; k < chunks; ++k, stage = after(stage)) {
      group.wait_copies(ahead - 1);
      group.barrier();
      start_load(k + ahead);
      row_sweeper<Group, Work, InPieces> sweeper(
          group, prepared, tile, place, {buffer(stage) + place.offset, tile.row_pitch, point_of(k)},
          rows_of(k), summarising);
      if constexpr (!InPieces) {
        // Rows of a wide tile can go straight to the array.
        if (!Work::reduces && tile.columns * sizeof(T) >= tuned::row_bytes) {
          span<Output> output = line_in<Output>(lines.output, place, lines.sizes);
          if (place.active)
            carried = sweeper.sweep(carried, line_writer<T, Output, index>{&output[point_of(k)],
                                                                           output.stride(), false});
          continue;
        }
      } else {
        if (summarising) {
          if (place.active && place.lane == 0)
            so_far = k == 0 ? sweeper.whole() : prepared.op.combine(so_far, sweeper.whole());
          continue;
        }
      }
      if (place.active) carried = sweeper.sweep(carried);
      if (Work::reduces && !lines.stores) continue;
      group.barrier();
      storer.store(group, buffer(stage), point_of(k), rows_of(k));
    }

    if (!place.active || place.lane != 0) return;
    if (summarising) {
      segment_value<summary>(scratch, origin.segment, place.line, lines.sizes) = so_far;
    } else if (origin.segment == Work::place(tile.segments.value() - 1, tile.segments.value())) {
      operators.finish(prepared, lines, place.line, carried);
    }
  }

  Work operators;
};

/// Turns the summaries in the scratch into the state that enters each segment, with one thread for
/// each line. The launch's part counts a line's segments. A reduce ends here: it wants only the
/// last state, and its lines may have no segments at all.
template <class Work>
struct enter_segments_kernel : kernel_arguments {
  using summary = typename Work::summary;
  static constexpr int max_threads = tuned::most_threads;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    const index number = group.id() * group.size() + group.thread();
    if (number >= lines.sizes.lines()) return;
    const index segments = part.count;
    auto prepared = operators.program.prepare(lines, number);
    auto piece = [&](index k) {
      return segment_value<summary>(scratch, Work::place(k, segments), number, lines.sizes);
    };
    auto carried = Work::first_state(prepared, lines, number, segments, piece);
    if constexpr (Work::combines) {
      load_then_use<(sizeof(summary) <= 8 ? 16 : 4)>(
          index{0}, segments, index{1}, piece, [&](index k, const summary& segment) {
            if (entering != nullptr)
              segment_value<typename Work::state>(entering, Work::place(k, segments), number,
                                                  lines.sizes) = carried;
            carried = Work::advance(prepared, carried, segment);
          });
    }
    if (Work::reduces && entering == nullptr) operators.finish(prepared, lines, number, carried);
  }

  Work operators;
};

}  // namespace bkma::detail::gpu
