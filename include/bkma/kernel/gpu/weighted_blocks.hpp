// The weighted sums of any line on chip. A thread sums the windows of a block of points together,
// so that each old value and each weight is loaded once for all of them. A block's points are as
// far apart as the taps, so the blocks of spaced taps interleave.
#pragma once

#include <bkma/kernel/gpu/tile.hpp>
#include <bkma/kernel/gpu/weighted_taps.hpp>

namespace bkma::detail::gpu {

template <class T, class Result, class Stride, class Op>
class weighted_blocks {
  using sum_type = typename weighted_sum<T, Op>::sum_type;
  static constexpr int rows = tuned::block_points;
  /// Points that share no old values, but are summed together to share their weights.
  static constexpr int apart = sizeof(sum_type) > 4 ? 2 : 4;
  /// The most weights that `slide` has registers for. Wider sums leave it none.
  static constexpr int held_taps = sizeof(sum_type) > 4 ? 0 : rows - 1;
  static constexpr int weights_ahead = sizeof(sum_type) > 4 ? rows / 2 : rows;

 public:
  /// `windows` is that of row 0, and `pitch` the distance to the next.
  BKMA_DETAIL_GPU weighted_blocks(const weighted_taps<T, Op>& taps, const T* windows, int pitch,
                                  const result_rows<Result, Stride>& to)
      : taps_(taps), to_(to), windows_(windows), pitch_(pitch) {}

  /// The rows that the blocks leave come first, so that nothing holds registers during the blocks.
  BKMA_DETAIL_GPU void sum() const {
    const int points = points_in_blocks();
    int row = to_.first + to_.lane + points * taps_.apart;
    BKMA_DETAIL_NO_UNROLL
    for (; row + (apart - 1) * to_.lanes < to_.last; row += apart * to_.lanes)
      sum_apart<apart>(row);
    BKMA_DETAIL_NO_UNROLL
    for (; row < to_.last; row += to_.lanes) sum_apart<1>(row);
    if (points == 0) return;
    if constexpr (held_taps > 0) {
      if (slides()) return slide_runs(points / rows);
    }
    sum_blocks(points);
  }

 private:
  /// The distance on chip between the points of a block.
  BKMA_DETAIL_GPU index gap_bytes() const { return index{pitch_} * taps_.apart * index{sizeof(T)}; }

  BKMA_DETAIL_GPU bool slides() const {
    return taps_.count <= held_taps && pitch_ * sizeof(T) >= tuned::burst_bytes;
  }

  /// How many points the blocks cover, of each series that is spaced as the taps are. In narrow
  /// rows, neighbouring lanes' stores would each write small parts of many sectors, which only a
  /// wide window repays.
  BKMA_DETAIL_GPU int points_in_blocks() const {
    const int points = (to_.last - to_.first) / taps_.apart;
    if (points < rows ||
        (gap_bytes() < tuned::sector_bytes && gap_bytes() * taps_.count < tuned::row_bytes))
      return 0;
    return slides() ? points / rows * rows : points;
  }

  BKMA_DETAIL_GPU void sum_blocks(int points) const {
    // Where whole blocks would put neighbouring lanes in the same banks, they overlap by a point.
    const bool collide = gap_bytes() < tuned::row_bytes &&
                         rows * gap_bytes() % (tuned::row_bytes / 2) == 0 &&
                         to_.lanes > taps_.apart && points > 4 * rows;
    const int kept = collide ? rows - 1 : rows;
    BKMA_DETAIL_NO_UNROLL
    for (int block = to_.lane;; block += to_.lanes) {
      const int first = block / taps_.apart * kept;
      if (first >= points) return;
      // The last block ends with the line.
      const int start = lesser(first, points - rows);
      sum_block(to_.first + start * taps_.apart + block % taps_.apart, first - start,
                start + rows - 1 < first + kept);
    }
  }

  /// Each lane takes runs of blocks that follow each other.
  BKMA_DETAIL_GPU void slide_runs(int spans) const {
    const int runs = greater(to_.lanes / taps_.apart, 1);
    const int each = (spans + runs - 1) / runs;
    BKMA_DETAIL_NO_UNROLL
    for (int run = to_.lane; run < runs * taps_.apart; run += to_.lanes) {
      const int span = run / taps_.apart * each;
      if (span < spans)
        slide(to_.first + span * rows * taps_.apart + run % taps_.apart,
              lesser(each, spans - span));
    }
  }

  /// The weights stay in registers, in the last of the slots, and so do the old values that a block
  /// shares with the next.
  BKMA_DETAIL_GPU void slide(int row, int blocks) const {
    constexpr int shared = held_taps - 1;
    const int lead = held_taps - taps_.count;
    const int pitch = pitch_ * taps_.apart;
    const Stride stride = to_.stride * taps_.apart;
    const T* next = windows_ + row * pitch_;
    sum_type weights[held_taps] = {};
    sum_type held[shared + rows] = {};
    BKMA_UNROLL
    for (int slot = 0; slot < held_taps; ++slot) {
      if (slot < lead) continue;
      weights[slot] = taps_.op.weight(slot - lead);
      if (slot < shared) held[rows + slot] = static_cast<sum_type>(next[(slot - lead) * pitch]);
    }
    next += (taps_.count - 1) * pitch;
    Result* results = to_.line + row * to_.stride;
    BKMA_DETAIL_NO_UNROLL
    for (; blocks > 0; --blocks) {
      BKMA_UNROLL
      for (int k = 0; k < shared; ++k) held[k] = held[rows + k];
      sum_type sums[rows];
      BKMA_UNROLL
      for (int k = 0; k < rows; ++k, next += pitch) {
        held[shared + k] = static_cast<sum_type>(*next);
        sums[k] = taps_.start();
      }
      each_from(lead, [&](int slot) {
        if (slot >= held_taps) return false;
        BKMA_UNROLL
        for (int k = 0; k < rows; ++k) sums[k] += weights[slot] * held[slot + k];
        return true;
      });
      T finished[rows];
      taps_.finish_block(sums, finished);
      BKMA_UNROLL
      for (int k = 0; k < rows; ++k, results += stride) *results = convert<Result>(finished[k]);
    }
  }

  /// The old values rotate through `held`: after `rows` taps they are back in place. Other blocks
  /// store the `skipped` first results.
  BKMA_DETAIL_GPU void sum_block(int row, int skipped, bool keeps_last) const {
    int next = afresh(row * pitch_);
    sum_type sums[rows];
    BKMA_UNROLL
    for (sum_type& sum : sums) sum = taps_.start();
    sum_type held[rows] = {};
    auto load = [&](int at) {
      held[at % rows] = static_cast<sum_type>(windows_[next]);
      next += pitch_ * taps_.apart;
    };
    auto add = [&](sum_type weight, int at) {
      load(at + rows - 1);
      BKMA_UNROLL
      for (int k = 0; k < rows; ++k) sums[k] += weight * held[(at + k) % rows];
    };
    BKMA_UNROLL
    for (int at = 0; at + 1 < rows; ++at) load(at);
    int tap = 0;
    BKMA_DETAIL_NO_UNROLL
    for (; tap + rows <= taps_.count; tap += rows, next = afresh(next)) {
      BKMA_UNROLL
      for (int at = 0; at < rows; ++at) add(taps_.op.weight(tap + at), at);
    }
    // Each remaining tap is behind a branch. Their weights are loaded several at a time, or each
    // tap would wait for its own load.
    sum_type weights[weights_ahead] = {};
    BKMA_UNROLL
    for (int at = 0; at + 1 < rows; ++at) {
      if (tap + at >= taps_.count) break;
      BKMA_UNROLL
      for (int k = 0; k < weights_ahead; ++k) {
        if (at % weights_ahead == 0 && at + k + 1 < rows && tap + at + k < taps_.count)
          weights[k] = taps_.op.weight(tap + at + k);
      }
      add(weights[at % weights_ahead], at);
    }
    T finished[rows];
    taps_.finish_block(sums, finished);
    Result* results = to_.line + afresh(row) * to_.stride;
    BKMA_UNROLL
    for (int k = 0; k < rows; ++k, results += to_.stride * taps_.apart) {
      if (k >= skipped && (k + 1 < rows || keeps_last)) *results = convert<Result>(finished[k]);
    }
  }

  template <int Count>
  BKMA_DETAIL_GPU void sum_apart(int row) const {
    const T* next = windows_ + row * pitch_;
    sum_type sums[Count];
    BKMA_UNROLL
    for (sum_type& sum : sums) sum = taps_.start();
    BKMA_DETAIL_UNROLL_TWICE
    for (int tap = 0; tap < taps_.count; ++tap, next += pitch_ * taps_.apart) {
      const sum_type weight = taps_.op.weight(tap);
      BKMA_UNROLL
      for (int k = 0; k < Count; ++k)
        sums[k] += weight * static_cast<sum_type>(next[k * to_.lanes * pitch_]);
    }
    T finished[Count];
    taps_.finish_block(sums, finished);
    Result* results = to_.line + row * to_.stride;
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k, results += to_.lanes * to_.stride)
      *results = convert<Result>(finished[k]);
  }

  const weighted_taps<T, Op>& taps_;
  const result_rows<Result, Stride>& to_;
  const T* windows_;
  int pitch_;
};

}  // namespace bkma::detail::gpu
