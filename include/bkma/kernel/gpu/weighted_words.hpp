// The weighted sums of a contiguous line. A thread makes whole wide words of results, because only
// aligned, wide loads keep neighbouring threads off each other's banks.
#pragma once

#include <bkma/kernel/gpu/weighted_taps.hpp>

namespace bkma::detail::gpu {

/// The first and last words may hang over the rows: their other points are summed from whatever
/// lies there on chip, and are not stored.
template <class Group, class T, class Result, class Stride, class Op>
class weighted_words {
  using sum_type = typename weighted_sum<T, Op>::sum_type;
  static constexpr int wide = wide_count(sizeof(T));
  /// Words that a thread makes at once, to share their weights.
  static constexpr int words = wide < tuned::block_points ? 2 : 1;
  /// The distance between taps that share a word. Others must be whole words apart.
  static constexpr int close_taps = weighted_taps<T, Op>::is_spaced() ? 2 : 1;
  /// The least that `sum_near` reads to each side of an aligned word. The most is a whole word.
  static constexpr int nearest_side = 3;

 public:
  /// `windows` is that of row 0.
  BKMA_DETAIL_GPU weighted_words(const Group& group, const weighted_taps<T, Op>& taps,
                                 const T* windows, const result_rows<Result, Stride>& to)
      : group_(group),
        taps_(taps),
        to_(to),
        windows_(windows),
        first_(to.first - phase_of<wide>(to.line + to.first)),
        phase_(phase_of<wide>(windows + first_)) {}

  BKMA_DETAIL_GPU bool suits_taps() const {
    return (taps_.apart == close_taps && phase_ % close_taps == 0) || are_words_apart();
  }

  BKMA_DETAIL_GPU void sum() const {
    const int gap = to_.lanes * wide;
    int row = first_ + to_.lane * wide;
    if constexpr (words == 1 && close_taps == 1) {
      if (is_within(nearest_side)) return sum_near<nearest_side>(row, gap);
    }
    if constexpr (words == 1) {
      if (taps_.apart == close_taps && is_within(wide)) return sum_near<wide>(row, gap);
    }
    BKMA_DETAIL_NO_UNROLL
    for (; row < to_.last; row += words * gap) {
      const int next = row + gap < to_.last ? gap : 0;
      block sums;
      BKMA_UNROLL
      for (int k = 0; k < words * wide; ++k) sums[k / wide][k % wide] = taps_.start();
      if (are_words_apart()) {
        add_distant_taps(sums, windows_ + row, next);
      } else {
        add_close_taps(sums, windows_ + row - phase_, next);
      }
      store(row, sums[0]);
      if (words > 1 && next > 0) store(row + next, sums[words - 1]);
    }
  }

 private:
  using block = sum_type[words][wide];

  BKMA_DETAIL_GPU bool are_words_apart() const {
    return close_taps > 1 && taps_.apart % wide == 0 && phase_ == 0;
  }

  /// How far the window starts into the `side` points before an aligned word.
  BKMA_DETAIL_GPU int lead_of(int side) const { return (phase_ + side) % wide; }
  BKMA_DETAIL_GPU int span() const { return (taps_.count - 1) * close_taps + 1; }
  BKMA_DETAIL_GPU bool is_within(int side) const { return lead_of(side) + span() <= 2 * side + 1; }

  struct alignas(tuned::wide_bytes) word {
    T values[wide];
  };

  BKMA_DETAIL_GPU void store(int row, const sum_type (&sums)[wide]) const {
    word finished;
    taps_.finish_block(sums, finished.values);
    Result* to = to_.line + row;
    if (row < to_.first || row + wide > to_.last) {
      BKMA_UNROLL
      for (int k = 0; k < wide; ++k) {
        if (row + k >= to_.first && row + k < to_.last) to[k] = convert<Result>(finished.values[k]);
      }
    } else if constexpr (!std::is_same_v<Result, T>) {
      store_converted<wide>(to, finished.values);
    } else if constexpr (std::is_same_v<T, double>) {
      // GCC 12 writes invalid PTX when it moves two doubles into a wide word.
      group_.store_pair(to, finished.values[0], finished.values[1]);
    } else {
      group_.template copy<wide>(to, finished.values);
    }
  }

  BKMA_DETAIL_GPU void add_distant_taps(block& sums, const T* aligned, int gap) const {
    BKMA_DETAIL_UNROLL_TWICE
    for (int tap = 0; tap < taps_.count; ++tap, aligned += taps_.apart) {
      const sum_type weight = taps_.op.weight(tap);
      BKMA_UNROLL
      for (int p = 0; p < words; ++p) {
        loaded_run<T, wide> loaded(aligned + p * gap);
        BKMA_UNROLL
        for (int k = 0; k < wide; ++k) sums[p][k] += weight * static_cast<sum_type>(loaded[k]);
      }
    }
  }

  /// The windows start `phase_` values past `aligned`, and the weights are moved to meet them.
  BKMA_DETAIL_GPU void add_close_taps(block& sums, const T* aligned, int gap) const {
    sum_type held[words][2 * wide] = {};
    auto advance = [&] {
      BKMA_UNROLL
      for (int p = 0; p < words; ++p) {
        loaded_run<T, wide> loaded(aligned + p * gap);
        BKMA_UNROLL
        for (int k = 0; k < wide; ++k) {
          held[p][k] = held[p][wide + k];
          held[p][wide + k] = static_cast<sum_type>(loaded[k]);
        }
      }
      aligned += wide;
    };
    index tap = -phase_ / close_taps;
    auto add = [&](int at) {
      if (at % close_taps != 0) return;
      const sum_type weight = taps_.op.weight(tap + at / close_taps);
      BKMA_UNROLL
      for (int k = 0; k < words * wide; ++k)
        sums[k / wide][k % wide] += weight * held[k / wide][at + k % wide];
    };
    advance();
    // The first and the last word may have only some of the window, and the whole ones lie between.
    int left = phase_ + span();
    BKMA_DETAIL_NO_UNROLL
    for (int skipped = phase_; left > 0; skipped = 0) {
      advance();
      each_from(skipped, [&](int at) {
        if (at >= wide) return false;
        add(at);
        return at + 1 < left;
      });
      tap += wide / close_taps;
      BKMA_DETAIL_UNROLL_TWICE
      for (left -= wide; left >= wide; left -= wide, tap += wide / close_taps) {
        advance();
        BKMA_UNROLL
        for (int at = 0; at < wide; ++at) add(at);
      }
    }
  }

  /// Points of 16 bits leave time for few instructions each. So a short window's weights stay in
  /// registers, in slots at fixed distances from an aligned word, up to `Side` each way.
  template <int Side>
  BKMA_DETAIL_GPU void sum_near(int row, int gap) const {
    constexpr int slots = 2 * Side + 1;
    const int lead = lead_of(Side);
    const int end = lead + span();
    const T* centres = windows_ + Side - lead;
    sum_type weights[slots] = {};
    BKMA_UNROLL
    for (int slot = 0; slot < slots; slot += close_taps) {
      if (lead <= slot && slot < end)
        weights[slot] = taps_.op.weight(slot / close_taps - lead / close_taps);
    }
    BKMA_DETAIL_NO_UNROLL
    for (; row < to_.last; row += gap) {
      loaded_run<T, wide> loaded[] = {
          loaded_run<T, wide>(centres + row - (lead < Side ? wide : 0)),
          loaded_run<T, wide>(centres + row),
          loaded_run<T, wide>(centres + row + (end > Side + 1 ? wide : 0))};
      sum_type held[wide + 2 * Side];
      BKMA_UNROLL
      for (int k = wide - Side; k < 2 * wide + Side; ++k)
        held[k - wide + Side] = static_cast<sum_type>(loaded[k / wide][k % wide]);
      sum_type sums[wide];
      BKMA_UNROLL
      for (sum_type& sum : sums) sum = taps_.start();
      auto add = [&](int slot) {
        if (slot >= slots) return false;
        if (slot % close_taps != 0) return true;
        BKMA_UNROLL
        for (int k = 0; k < wide; ++k) sums[k] += weights[slot] * held[slot + k];
        return slot + 1 < end;
      };
      each_from(lead, add);
      BKMA_UNROLL
      for (int slot = wide; slot < slots; slot += close_taps) {
        if (slot >= end) break;
        add(slot);
      }
      store(row, sums);
    }
  }

  const Group& group_;
  const weighted_taps<T, Op>& taps_;
  const result_rows<Result, Stride>& to_;
  const T* windows_;
  /// The row that starts the first word of results, and how far into a word its window starts.
  int first_;
  int phase_;
};

}  // namespace bkma::detail::gpu
