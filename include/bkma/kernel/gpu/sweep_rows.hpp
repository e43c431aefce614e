// Sweeps the rows of a tile in place. If the operator can combine, each lane takes one piece of its
// line: it summarises the piece, learns from the lanes before it what state enters, and sweeps.
#pragma once

#include <bkma/backend/ptx.hpp>
#include <bkma/kernel/gpu/map_points.hpp>
#include <bkma/kernel/gpu/sweep_steps.hpp>

namespace bkma::detail::gpu {

template <class Work>
BKMA_DETAIL_GPU seat sweep_seat(int thread, const tile_layout& tile, const tile_origin& origin,
                                const geometry& sizes) {
  seat place = seat_across_lines(thread, tile, origin, sizes);
  place.active = place.active && (Work::combines || place.lane == 0);
  return place;
}

/// Gives the operands of a whole line's rows from where they lie.
template <class Line>
struct operands_in_place {
  BKMA_DETAIL_GPU auto operator()(int row) const { return line.operands_at(row); }

  const Line& line;
};

template <class Group, class Work, bool InPieces = Work::combines,
          class Operands = operands_in_place<typename Work::line_type>>
class row_sweeper {
  using T = typename Work::element;
  using state = typename Work::state;
  using summary = typename Work::summary;
  static constexpr int radix = tuned::scan_radix;

 public:
  /// Every thread of the group must construct one: this holds two barriers. A thread that has a
  /// line to itself makes no summary, unless it is `wanted`.
  BKMA_DETAIL_GPU row_sweeper(const Group& group, const typename Work::line_type& line,
                              const Operands& operands, const tile_layout& tile, const seat& place,
                              const chip_line<T>& values, int rows, bool wanted)
      : line_(line),
        operands_(operands),
        values_(values),
        rows_(rows),
        lane_(place.lane),
        last_(place.active ? rows : 0),
        skew_(tile.lanes == 1 && tile.row_pitch == 1 ? skew_of(place, tile) : 0) {
    if constexpr (InPieces) {
      if (tile.lanes == 1 && !wanted) return;
      // In a narrow tile, lanes share the banks, and pieces of odd length start in different ones.
      const int stagger = tile.columns * sizeof(T) < tuned::row_bytes ? 1 : 0;
      const int piece = tile.by_lanes.quotient(rows + tile.lanes - 1) | stagger;
      first_ = lesser(lane_ * piece, last_);
      last_ = lesser(first_ + piece, last_);
      runs_ = tile.lanes <= radix ? 1 : (rows - 1) / (piece * radix) + 1;
      auto* pieces = reinterpret_cast<summary*>(group.on_chip() + tile.exchange_at);
      lines_ = tile.slabs * tile.columns;
      totals_ = pieces + group.size() + place.tile_slab * tile.columns + place.tile_column;
      combine_pieces(group, pieces + group.thread());
    }
  }

  /// The summary of all the rows.
  BKMA_DETAIL_GPU summary whole() const {
    summary all = total(0);
    BKMA_DETAIL_NO_UNROLL
    for (int run = 1; run < runs_; ++run) all = line_.op.combine(all, total(run));
    return all;
  }

  /// The state that enters a line of which these are all the rows.
  BKMA_DETAIL_GPU state first_state(const batch& lines, index number) const {
    return Work::first_state(line_, lines, number, runs_,
                             [&](index run) { return total(static_cast<int>(run)); });
  }

  /// For active threads. Returns the state after the rows.
  BKMA_DETAIL_GPU state sweep(state entering) const {
    return sweep(entering, line_writer<T, T, int>{values_.rows, values_.pitch, false});
  }

  template <class Writer>
  BKMA_DETAIL_GPU state sweep(state entering, const Writer& write) const {
    state mine = entering;
    if constexpr (InPieces) {
      entering = fold_quickly<Work>(line_, [&](const auto& steps) {
        state carried = entering;
        BKMA_DETAIL_NO_UNROLL
        for (int run = 0; run < runs_; ++run) {
          if (run == lane_ / radix) mine = carried;
          carried = steps.advance(carried, total(run));
        }
        return carried;
      });
      if (first_ < last_ && lane_ % radix != 0) mine = Work::advance(line_, mine, before_);
    }
    // The summaries have already given a reduce all that it wants.
    if (!Work::reduces || runs_ == 0) mine = sweep_piece(mine, write);
    return runs_ == 0 ? mine : entering;
  }

 private:
  struct point {
    T value;
    typename Work::operands_type operands;
  };
  static constexpr int points_in_flight = sizeof(point) <= 16 ? 8 : 4;

  /// Contiguous lines that all start on a word would have every eighth thread in the same bank. So
  /// those go ahead of each other by a few points.
  BKMA_DETAIL_GPU static int skew_of(const seat& place, const tile_layout& tile) {
    constexpr int wide = wide_count(sizeof(T));
    if (tile.slab_pitch % wide != 0 || tile.chunk < tuned::points_per_thread) return 0;
    return place.tile_slab / 8 * greater(1, wide / 4) % wide;
  }

  BKMA_DETAIL_GPU int row_of(int k) const { return Work::place(k, rows_); }
  BKMA_DETAIL_GPU index position_of(int k) const { return values_.origin + row_of(k); }
  BKMA_DETAIL_GPU point load(int k) const { return {values_[row_of(k)], operands_(row_of(k))}; }
  BKMA_DETAIL_GPU summary total(int run) const { return totals_[run * lines_]; }

  template <class Steps>
  BKMA_DETAIL_GPU void extend(const Steps& steps, summary& piece, int first, int last) const {
    load_then_use<points_in_flight>(
        first, last, 1, [&](int k) { return load(k); },
        [&](int k, const point& p) { steps.extend(piece, p.value, position_of(k), p.operands); });
  }

  BKMA_DETAIL_GPU summary summarise_rows(int first, int last) const {
    return fold_quickly<Work>(line_, [&](const auto& steps) {
      point head = load(first);
      summary piece = Work::summarise(line_, head.value, position_of(first), head.operands);
      extend(steps, piece, first + 1, last);
      return piece;
    });
  }

  BKMA_DETAIL_GPU summary summarise_piece() const {
    if constexpr (has_shortcut_for_blocks<summary>) {
      shortcut_steps<Work> steps{{}, line_};
      summary piece{};
      BKMA_DETAIL_NO_UNROLL
      for (int first = first_; first < last_; first += tuned::shortcut_points) {
        const int last = lesser(first + tuned::shortcut_points, last_);
        summary block = steps.nothing();
        extend(steps, block, first, last);
        if (!steps.is_right(block)) block = summarise_rows(first, last);
        piece = first == first_ ? block : line_.op.combine(piece, block);
      }
      return piece;
    } else {
      return summarise_rows(first_, last_);
    }
  }

  /// Lanes form runs of `radix`. Each lane gathers what precedes it in its run; the run's last
  /// publishes the run's total.
  BKMA_DETAIL_GPU void combine_pieces(const Group& group, summary* mine) {
    const bool has_piece = first_ < last_;
    if (has_piece) *mine = summarise_piece();
    group.barrier();
    if (has_piece) {
      const int earlier = lane_ % radix;
      before_ = fold_quickly<Work>(line_, [&](const auto& steps) {
        summary all = mine[-earlier * lines_];
#if defined(__clang__) && BKMA_DETAIL_PTX_ARCH > 0
        // With no count given, ptxas unrolls what clang has unrolled, and runs past the loop's end.
        BKMA_DETAIL_UNROLL_TWICE
#endif
        for (int k = earlier - 1; k > 0; --k) all = steps.combine(all, mine[-k * lines_]);
        return all;
      });
      if (earlier == radix - 1 || last_ == rows_) {
        totals_[lane_ / radix * lines_] = earlier == 0 ? *mine : line_.op.combine(before_, *mine);
      }
    }
    group.barrier();
  }

  template <class Writer>
  BKMA_DETAIL_GPU state sweep_piece(state carried, const Writer& write) const {
    auto step = [&](int k, const point& p) {
      T result = Work::step(line_, carried, p.value, position_of(k), p.operands);
      if (!Work::reduces) write(row_of(k), result);
    };
    const int skewed = lesser(first_ + skew_, last_);
    BKMA_DETAIL_NO_UNROLL
    for (int k = first_; k < skewed; ++k) step(k, load(k));
    load_then_use<points_in_flight>(skewed, last_, 1, [&](int k) { return load(k); }, step);
    return carried;
  }

  const typename Work::line_type& line_;
  Operands operands_;
  chip_line<T> values_;
  int rows_;
  int lane_;
  /// This thread's piece, counted in the sweep's order.
  int first_ = 0;
  int last_;
  int skew_;
  int runs_ = 0;
  int lines_ = 0;
  summary* totals_ = nullptr;
  summary before_{};
};

}  // namespace bkma::detail::gpu
