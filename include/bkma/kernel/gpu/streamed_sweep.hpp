// The streamed schedule for a lone sweep. A group carries the state from chunk to chunk of its
// segment. If lines are cut into several segments, each learns its entering state in one of three
// ways:
//   - by a relay among the groups, within the one launch (see relay.hpp);
//   - from a launch that warms up on the end of the segment before, if the sweep fades;
//   - from two launches, which summarise each segment and then combine the summaries. A closure
//     needs this way.
#pragma once

#include <bkma/kernel/gpu/relay.hpp>
#include <bkma/kernel/gpu/small_kernels.hpp>
#include <bkma/kernel/gpu/staged_operands.hpp>
#include <bkma/kernel/gpu/sweep_rows.hpp>

namespace bkma::detail::gpu {

/// One group's way through its segment. Unless `InPieces`, a line has one thread, and no registers
/// go to summaries.
template <class Group, class Types, class Work, bool InPieces>
class segment_sweeper {
  using T = typename Work::element;
  using Output = typename Types::output;
  using state = typename Work::state;
  using summary = typename Work::summary;
  using line_type = typename Work::line_type;
  using operands_type = staged_operands<decltype(std::declval<Work>().program.point_operands)>;
  using sweeper_type = row_sweeper<Group, Work, InPieces, typename operands_type::rows>;
  static constexpr bool can_relay =
      InPieces && waiting_group<Group> && !Work::closed && !Work::reduces;

 public:
  BKMA_DETAIL_GPU segment_sweeper(const Group& group, const kernel_arguments& given,
                                  const Work& work)
      : group_(group), given_(given), tile_(given.tile), lines_(given.lines), work_(work) {
    find_origin();
    place_ = sweep_seat<Work>(group.thread(), tile_, origin_, lines_.sizes);
    segment_ = origin_.segment;
    if (is_stacked() && place_.active) {
      segment_ += place_.tile_slab;
      place_.slab = origin_.slab;
      place_.line = place_.slab * lines_.sizes.columns + place_.column;
    }
  }

  BKMA_DETAIL_GPU void run() const {
    // No segment follows the last one, which is in a tile of its own if it is short.
    if (warms_up() && origin_.slabs * index{is_stacked()} <= 1 && is_last(origin_.segment)) return;
    index chunks = origin_.end - origin_.begin + tile_.chunk - 1;
    tile_.by_chunk.take_digit(chunks);
    auto point_of = [&](index k) { return origin_.begin + Work::place(k, chunks) * tile_.chunk; };
    line_type prepared = work_.program.prepare(lines_, place_.line);
    state carried = first_state(prepared);
    summary so_far{};
    copiers mine = make_copiers();
    // Chunk k + ahead is loaded while chunk k is swept, into the stage of chunk k - 1.
    const int ahead = greater(tile_.stages - 1, 1);
    int stage = tile_.stages > 1 ? 1 : 0;
    BKMA_DETAIL_NO_UNROLL
    for (index k = -ahead; k < chunks; ++k, stage = stage + 1 == tile_.stages ? 0 : stage + 1) {
      if (k >= 0) {
        group_.wait_copies(ahead - 1);
        group_.barrier();
      }
      if (k + ahead < chunks) {
        const int free_stage = (stage == 0 ? tile_.stages : stage) - 1;
        start_loading(mine, chunk_at(free_stage, point_of(k + ahead)), prepared);
      }
      group_.commit_copies();
      if (k < 0 && relays()) prefetch_later_chunk();
      if (k < 0) continue;

      chunk_place chunk = chunk_at(stage, point_of(k));
      sweeper_type sweeper(
          group_, prepared, mine.operands.rows_of(prepared, chunk), tile_, place_,
          {plane_of(mine, chunk) + place_.offset, tile_.row_pitch, chunk.own_point}, chunk.rows,
          given_.task == sweep_task::summarise || relays());
      if constexpr (InPieces) {
        if (given_.task == sweep_task::summarise) {
          if (place_.active && place_.lane == 0)
            so_far = k == 0 ? sweeper.whole() : prepared.op.combine(so_far, sweeper.whole());
          continue;
        }
      }
      if constexpr (can_relay) {
        if (relays()) {
          carried =
              relay<Group, Work>(group_, given_, prepared, place_, ticket_).entering(carried, [&] {
                return sweeper.whole();
              });
        }
      }
      carried = sweep_chunk(sweeper, carried, mine, chunk);
    }

    if (!place_.active || place_.lane != 0) return;
    if (given_.task == sweep_task::summarise) {
      segment_value<summary>(given_.scratch, segment_, place_.line, lines_.sizes) = so_far;
    } else {
      leave(prepared, carried);
    }
  }

 private:
  BKMA_DETAIL_GPU bool relays() const { return can_relay && given_.task == sweep_task::relay; }
  BKMA_DETAIL_GPU bool warms_up() const {
    return Work::fades && given_.task == sweep_task::warm_up;
  }
  BKMA_DETAIL_GPU bool is_stacked() const { return Work::fades && tile_.stacks_segments; }
  BKMA_DETAIL_GPU index segments() const { return given_.part.count; }

  BKMA_DETAIL_GPU bool is_last(index segment) const {
    return segment == Work::place(segments() - 1, segments());
  }

  /// The position on this thread's own line of what is `point` on the tile's first.
  BKMA_DETAIL_GPU index own(index point) const {
    return is_stacked() ? point + (segment_ - origin_.segment) * tile_.segment_length : point;
  }

  BKMA_DETAIL_GPU tile_origin origin_of_ticket(index ticket) const {
    index slab = given_.part.width.take_digit(ticket);
    const index column = tile_.column_tiles.take_digit(slab) * tile_.columns;
    return origin_at(slab * tile_.slabs, column, Work::place(ticket, segments()), tile_,
                     lines_.sizes);
  }

  /// A group waits for the slowest load of all those before it, and loads from the cache are never
  /// slow.
  BKMA_DETAIL_GPU void prefetch_later_chunk() const {
    if (tile_.tiles_ahead == 0 || ticket_ + tile_.tiles_ahead > given_.last_group) return;
    tile_origin later = origin_of_ticket(ticket_ + tile_.tiles_ahead);
    const auto rows = static_cast<int>(later.end - later.begin);
    row_copier<typename Types::input, T>(lines_.input, tile_.loads, group_.thread(), later)
        .prefetch(group_, later.begin, rows);
    operands_type(group_.thread(), given_, work_.program.point_operands, later, place_)
        .prefetch(group_, later.begin, rows);
  }

  BKMA_DETAIL_GPU void find_origin() {
    index id = group_.id();
    if constexpr (can_relay) {
      if (relays()) id = ticket_ = take_relay_ticket(group_, given_);
    }
    if (relays()) {
      origin_ = origin_of_ticket(id);
    } else if (is_stacked()) {
      // The line's last segment may be short, so it has a tile to itself.
      const index column = tile_.column_tiles.take_digit(id) * tile_.columns;
      const index first = lesser(tile_.segments.take_digit(id) * tile_.slabs, segments() - 1);
      origin_ = origin_at(id, column, first, tile_, lines_.sizes);
      origin_.slabs = static_cast<int>(clamped<index>(segments() - 1 - first, 1, tile_.slabs));
    } else {
      origin_ = origin_of(id, tile_, lines_.sizes);
    }
    if (warms_up() && Work::is_backward)
      origin_.end = lesser(origin_.end, origin_.begin + given_.part.first);
    if (warms_up() && !Work::is_backward)
      origin_.begin = greater(origin_.begin, origin_.end - given_.part.first);
  }

  BKMA_DETAIL_GPU state first_state(const line_type& prepared) const {
    const bool is_first = segment_ == Work::place(index{0}, segments());
    if (given_.entering == nullptr || warms_up() || (is_first && given_.spoiled.any != nullptr))
      return Work::start(prepared, lines_, place_.line);
    return segment_value<state>(given_.entering, segment_, place_.line, lines_.sizes);
  }

  /// What each chunk needs, worked out once for all of them.
  struct copiers {
    row_copier<typename Types::input, T> input;
    operands_type operands;
    row_copier<Output, T> output;
    /// This thread's line.
    Output* results;
  };

  BKMA_DETAIL_GPU copiers make_copiers() const {
    const int thread = group_.thread();
    return {{lines_.input, tile_.loads, thread, origin_},
            {thread, given_, work_.program.point_operands, origin_, place_},
            {lines_.output, tile_.stores, thread, origin_},
            lines_.output.line<Output>(place_.slab, place_.column)};
  }

  BKMA_DETAIL_GPU chunk_place chunk_at(int stage, index point) const {
    return {group_.on_chip() + stage * tile_.second_plane_at, point, own(point),
            static_cast<int>(lesser<index>(tile_.chunk, origin_.end - point))};
  }

  BKMA_DETAIL_GPU T* plane_of(const copiers& mine, const chunk_place& chunk) const {
    return reinterpret_cast<T*>(chunk.stage) + tile_.front + mine.input.phase(chunk.point);
  }

  BKMA_DETAIL_GPU void start_loading(const copiers& mine, const chunk_place& chunk,
                                     const line_type& prepared) const {
    mine.input.start_load(group_, plane_of(mine, chunk), chunk.point, chunk.rows);
    mine.operands.start_load(group_, prepared, chunk);
  }

  BKMA_DETAIL_GPU state sweep_chunk(const sweeper_type& sweeper, state carried, const copiers& mine,
                                    const chunk_place& chunk) const {
    T* plane = plane_of(mine, chunk);
    // One writer for both places halves the kernel's code.
    line_writer<T, T, index> write{plane + place_.offset, tile_.row_pitch, false};
    bool stores = !warms_up() && (!Work::reduces || lines_.stores);
    if constexpr (std::is_same_v<Output, T> && !Work::reduces) {
      if (stores && tile_.stores_directly) {
        write.stride = lines_.output.strides.point;
        write.rows = mine.results + chunk.own_point * write.stride;
        stores = false;
      }
    }
    if (place_.active) carried = sweeper.sweep(carried, write);
    if (!stores) return carried;
    group_.barrier();
    mine.output.store(group_, plane, chunk.point, chunk.rows);
    return carried;
  }

  /// For one thread of each line.
  BKMA_DETAIL_GPU void leave(const line_type& prepared, const state& last) const {
    if constexpr (Work::fades) {
      if (warms_up() && !is_last(segment_)) {
        const index next = segment_ + (Work::is_backward ? -1 : 1);
        segment_value<state>(given_.entering, next, place_.line, lines_.sizes) = last;
      } else if (!warms_up() && given_.spoiled.any != nullptr) {
        const bool finite = Work::is_finite(prepared, last);
        if (!finite) *given_.spoiled.any = 1;
        spoiled_by(given_, segment_, place_.line) =
            finite ? spoiled_points::none()
                   : spoiled_points::past(own(origin_.begin), own(origin_.end), Work::is_backward);
      }
    } else if (is_last(segment_)) {
      work_.finish(prepared, lines_, place_.line, last);
    }
  }

  const Group& group_;
  const kernel_arguments& given_;
  const tile_layout& tile_;
  const batch& lines_;
  const Work& work_;
  tile_origin origin_;
  seat place_;
  /// This thread's, which is the tile's unless that stacks segments.
  index segment_;
  index ticket_ = 0;
};

/// The launch's part counts a line's segments. In a warm-up, its `first` is the number of points
/// that each segment sweeps.
template <class Types, class Work, bool InPieces = Work::combines>
struct streamed_sweep_kernel : kernel_arguments {
  static constexpr int max_threads = tuned::most_sweep_threads(
      Work::combines ? sizeof(typename Work::summary) : 0, sizeof(typename Work::state));
  /// One thread for each line is too few to hide spilled registers.
  static constexpr bool avoids_spills = !InPieces;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    if (gate.is_shut()) return;
    segment_sweeper<Group, Types, Work, InPieces>(group, *this, operators).run();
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
    if (number >= lines.sizes.lines() || gate.is_shut()) return;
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
