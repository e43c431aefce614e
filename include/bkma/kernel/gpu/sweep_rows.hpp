// Sweeps the rows of a tile in place. If the operator can combine, each lane takes one piece of its
// line: it summarises the piece, learns from the lanes before it what state enters, and sweeps.
#pragma once

#include <bkma/kernel/gpu/row_walk.hpp>
#include <bkma/kernel/gpu/sweep_steps.hpp>

namespace bkma::detail::gpu {

template <class Work>
BKMA_DETAIL_GPU seat sweep_seat(int thread, const tile_layout& tile, const tile_origin& origin,
                                const geometry& sizes) {
  seat place = seat_across_lines(thread, tile, origin, sizes);
  place.active = place.active && (Work::combines || place.lane == 0);
  return place;
}

template <class Group, class Work, bool InPieces = Work::combines,
          class Operands = operands_in_place<typename Work::line_type>>
class row_sweeper {
  using T = typename Work::element;
  using state = typename Work::state;
  using summary = typename Work::summary;
  using walk = row_walk<Work, Operands>;

 public:
  /// Every thread of the group must construct one: this holds a barrier. A thread that has a line
  /// to itself makes no summary, unless it is `wanted`.
  BKMA_DETAIL_GPU row_sweeper(const Group& group, const typename Work::line_type& line,
                              const Operands& operands, const tile_layout& tile, const seat& place,
                              const chip_line<T>& values, int rows, bool wanted)
      : line_(line), rows_(values, operands, rows), last_(place.active ? rows : 0) {
    if constexpr (InPieces) {
      if (tile.lanes == 1 && !wanted) return;
      const int piece = piece_points(rows, tile);
      first_ = lesser(place.lane * piece, last_);
      last_ = lesser(first_ + piece, last_);
      lines_ = tile.slabs * tile.columns;
      const int own_line = place.tile_slab * tile.columns + place.tile_column;
      const auto run_of = [&](int lane) {
        return lines_ >> tile.run_bits == 0 ? (lane * lines_ + own_line) >> tile.run_bits : lane;
      };
      run_ = run_of(place.lane);
      runs_ = run_of((rows - 1) / piece) + 1;
      totals_ = reinterpret_cast<summary*>(group.on_chip() + tile.exchange_at) + own_line;
      combine_pieces(group, 1 << tile.run_bits, last_ == rows);
    }
  }

  /// The summary of all the rows.
  BKMA_DETAIL_GPU summary whole() const {
    summary all = total(0);
    BKMA_DETAIL_NO_UNROLL
    for (int run = 1; run < runs_; ++run) all = combined(line_, all, total(run));
    return all;
  }

  /// The state that enters a line of which these are all the rows.
  BKMA_DETAIL_GPU state first_state(const batch& lines, index number) const {
    return Work::first_state(line_, lines, number, runs_,
                             [&](index run) { return total(static_cast<int>(run)); });
  }

  /// For active threads. Returns the state after the rows.
  template <class Writer>
  BKMA_DETAIL_GPU state sweep(state entering, const Writer& write) const {
    state mine = entering;
    if constexpr (InPieces) {
      BKMA_DETAIL_NO_UNROLL
      for (int run = 0; run < runs_; ++run) {
        if (run == run_) mine = entering;
        entering = advanced<Work>(line_, entering, total(run));
      }
      if (follows_piece_) mine = advanced<Work>(line_, mine, before_);
    }
    // The summaries have already given a reduce all that it wants.
    if (Work::reduces && runs_ > 0) return entering;
    auto step = [&](const T& value, index i, const auto& operands) {
      return Work::step(line_, mine, value, i, operands);
    };
    if constexpr (Work::reduces) {
      rows_.read(first_, last_, step);
    } else {
      rows_.update(first_, last_, step, write);
    }
    return runs_ == 0 ? mine : entering;
  }

 private:
  /// A summary starts from one point and takes the rest in batches, so a piece of whole batches
  /// would end with seven single points. With eight lanes the last piece gains from this too.
  BKMA_DETAIL_GPU static int piece_points(int rows, const tile_layout& tile) {
    const int piece = walk::staggered(tile.by_lanes.quotient(rows + tile.lanes - 1), tile);
    return piece + (piece % 8 == 0 && tile.lanes >= 8 && tile.row_pitch > 1 ? 1 : 0);
  }

  BKMA_DETAIL_GPU summary total(int run) const { return totals_[run * lines_]; }

  BKMA_DETAIL_GPU summary summarise_point(int k) const {
    return rows_.at(k, [&](const T& value, index i, const auto& operands) {
      return Work::summarise(line_, value, i, operands);
    });
  }

  /// For where a shortcut has gone wrong, which is too rare to be worth more code.
  BKMA_DETAIL_GPU summary summarise_slowly(int first, int last) const {
    summary piece = summarise_point(first);
    BKMA_DETAIL_NO_UNROLL
    for (int k = first + 1; k < last; ++k) piece = line_.op.combine(piece, summarise_point(k));
    return piece;
  }

  BKMA_DETAIL_GPU summary summarise_piece() const {
    if constexpr (has_shortcut<summary>) {
      using shortcut = typename summary::detail_shortcut;
      summary piece{};
      BKMA_DETAIL_NO_UNROLL
      for (int first = first_; first < last_; first += shortcut::block_points) {
        const int last = lesser(first + shortcut::block_points, last_);
        typename shortcut::block quick;
        rows_.read(first, last, [&](const T& value, index i, const auto& operands) {
          quick.extend(Work::summarise(line_, value, i, operands));
        });
        summary block = quick.is_right() ? quick.summary() : summarise_slowly(first, last);
        piece = first == first_ ? block : combined(line_, piece, block);
      }
      return piece;
    } else {
      summary piece = summarise_point(first_);
      rows_.read(first_ + 1, last_, [&](const T& value, index i, const auto& operands) {
        Work::extend(line_, piece, value, i, operands);
      });
      return piece;
    }
  }

  /// A line's lanes among `width` neighbouring threads are a run. They scan their pieces by
  /// shuffles, and the last publishes the run's total.
  BKMA_DETAIL_GPU void combine_pieces(const Group& group, int width, bool ends_line) {
    const bool has_piece = first_ < last_;
    const int place = group.thread() & (width - 1);
    const auto source = [&](int distance) {
      return group.thread() % group.subgroup_size() - lesser(distance, place);
    };
    summary mine{};
    if (has_piece) mine = summarise_piece();
    BKMA_DETAIL_NO_UNROLL
    for (int distance = lines_; distance < width; distance *= 2) {
      summary earlier = group.shuffle(mine, source(distance));
      if (has_piece && place >= distance) mine = combined(line_, earlier, mine);
    }
    if (lines_ < width) before_ = group.shuffle(mine, source(lines_));
    follows_piece_ = has_piece && place >= lines_;
    if (has_piece && (ends_line || place + lines_ >= width)) totals_[run_ * lines_] = mine;
    group.barrier();
  }

  const typename Work::line_type& line_;
  walk rows_;
  /// This thread's piece, counted in the sweep's order.
  int first_ = 0;
  int last_;
  int run_ = 0;
  int runs_ = 0;
  int lines_ = 0;
  summary* totals_ = nullptr;
  /// The pieces before this thread's in its run, if there are any.
  bool follows_piece_ = false;
  summary before_{};
};

}  // namespace bkma::detail::gpu
