// The inner loop of a map whose operator gives weights. A thread sums the windows of neighbouring
// points together, so that each old value and each weight is loaded once for all of them.
#pragma once

#include <bkma/kernel/gpu/row_copier.hpp>
#include <bkma/kernel/map_work.hpp>

namespace bkma::detail::gpu {

/// The results go to an array of `Result`.
template <class Group, class T, class Result, class Op>
class weighted_blocks {
  using sum_type = typename weighted_sum<T, Op>::sum_type;
  static constexpr int wide = wide_count(sizeof(T));
  /// Wide words of a contiguous line that a thread takes at once.
  static constexpr int words = wide < tuned::block_points ? 2 : 1;
  static constexpr int rows = tuned::block_points;
  /// Points that share no old values, but are summed together to share their weights.
  static constexpr int apart = sizeof(sum_type) > 4 ? 2 : 4;
  static constexpr bool is_spaced = spaces_taps<std::remove_cvref_t<Op>>;
  /// How far to each side of an aligned word `sum_near` reads.
  static constexpr int near = 3;

 public:
  BKMA_DETAIL_GPU weighted_blocks(const Group& group, const weighted_sum<T, Op>& point, int width)
      : group_(group),
        point_(point),
        spacing_(is_spaced ? static_cast<int>(lesser<index>(point.spacing(), width)) : 1),
        taps_(spacing_ == 1 ? width : (width - 1) / spacing_ + 1) {}

  /// This lane's share of rows `first` to `last`.
  template <class Stride>
  BKMA_DETAIL_GPU void sum(const T* windows, int pitch, Result* results, Stride stride, int first,
                           int last, int lane, int lanes) const {
    if constexpr (wide > 1 && wide <= 8 && alignof(T) == sizeof(T) &&
                  alignof(Result) == sizeof(Result)) {
      if (pitch == 1 && stride == 1 && spacing_ == 1)
        return sum_contiguous(windows, {results, first, last}, lane, lanes);
    }
    if (has_blocks(pitch)) {
      // A block's points are as far apart as the taps, and `spacing_` blocks interleave. Where
      // whole blocks would put neighbouring lanes in the same banks, each keeps one point fewer.
      const bool collide = spacing_ == 1 && pitch * sizeof(T) < tuned::row_bytes &&
                           rows * pitch * sizeof(T) % tuned::row_bytes == 0 && lanes > 1 &&
                           last - first > 4 * rows;
      const int kept = collide ? rows - 1 : rows;
      const int spans =
          collide ? (last - first - 1) / (rows - 1) : greater(last - first, 0) / (rows * spacing_);
      BKMA_DETAIL_NO_UNROLL
      for (int block = lane; block < spans * spacing_; block += lanes) {
        const int row = first + block * kept - block % spacing_ * (rows - 1);
        sum_rows(windows + row * pitch, pitch * spacing_, results + row * stride, stride * spacing_,
                 !collide);
      }
      first += spans * kept * spacing_;
    }
    int row = first + lane;
    BKMA_DETAIL_NO_UNROLL
    for (; row + (apart - 1) * lanes < last; row += apart * lanes)
      sum_apart<apart>(windows + row * pitch, pitch, results + row * stride, stride, lanes);
    BKMA_DETAIL_NO_UNROLL
    for (; row < last; row += lanes)
      sum_apart<1>(windows + row * pitch, pitch, results + row * stride, stride, lanes);
  }

 private:
  /// The rows of a contiguous line that are to be written.
  struct result_rows {
    Result* line;
    int first;
    int last;
  };

  /// In narrow rows, neighbouring lanes' blocks would meet in the banks, and each store would
  /// write small parts of many sectors. Only a wide window repays that.
  BKMA_DETAIL_GPU bool has_blocks(int pitch) const {
    const index adjacent_bytes = index{pitch} * spacing_ * index{sizeof(T)};
    return adjacent_bytes >= tuned::row_bytes / 2 || adjacent_bytes * taps_ >= 2 * tuned::row_bytes;
  }

  /// Sums whole words of results. The first and last may hang over the rows: their other points
  /// are summed from whatever lies there on chip, and are not stored.
  BKMA_DETAIL_GPU void sum_contiguous(const T* windows, const result_rows& to, int lane,
                                      int lanes) const {
    const int first = to.first - phase_of<wide>(to.line + to.first);
    const int phase = phase_of<wide>(windows + first);
    const int gap = lanes * wide;
    if constexpr (words == 1) {
      if (const int lead = (phase + near) % wide; lead + taps_ <= 2 * near + 1)
        return sum_near(windows + near - lead, to, lead, first + lane * wide, gap);
    }
    BKMA_DETAIL_NO_UNROLL
    for (int row = first + lane * wide; row < to.last; row += words * gap)
      sum_words(windows + row - phase, phase, to, row, row + gap < to.last ? gap : 0);
  }

  struct alignas(tuned::wide_bytes) word {
    T values[wide];
  };

  BKMA_DETAIL_GPU void store(const result_rows& results, int row, const word& finished) const {
    Result* to = results.line + row;
    if (row < results.first || row + wide > results.last) {
      BKMA_UNROLL
      for (int k = 0; k < wide; ++k) {
        if (row + k >= results.first && row + k < results.last)
          to[k] = convert<Result>(finished.values[k]);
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

  /// Calls step(first), step(first + 1), ... while that returns true, each with a constant. This
  /// jumps into the sequence because a step that an `if` disables still costs issue slots on a GPU.
  template <class Step>
  BKMA_DETAIL_GPU static void each_from(int first, const Step& step) {
    // clang-format off
    switch (first) {
      case 0: if (!step(0)) return; [[fallthrough]];
      case 1: if (!step(1)) return; [[fallthrough]];
      case 2: if (!step(2)) return; [[fallthrough]];
      case 3: if (!step(3)) return; [[fallthrough]];
      case 4: if (!step(4)) return; [[fallthrough]];
      case 5: if (!step(5)) return; [[fallthrough]];
      case 6: if (!step(6)) return; [[fallthrough]];
      default: step(7);
    }
    // clang-format on
  }

  /// Only aligned, wide loads keep neighbouring threads off each other's banks. So the windows
  /// start `phase` values past `aligned`, and the weights are moved to meet them.
  BKMA_DETAIL_GPU void sum_words(const T* aligned, int phase, const result_rows& results, int row,
                                 int gap) const {
    sum_type sums[words][wide];
    BKMA_UNROLL
    for (int k = 0; k < words * wide; ++k) sums[k / wide][k % wide] = point_.start();
    sum_type held[words][2 * wide] = {};
    auto load_ahead = [&] {
      BKMA_UNROLL
      for (int p = 0; p < words; ++p) {
        word loaded;
        group_.template copy<wide>(loaded.values, aligned + p * gap);
        BKMA_UNROLL
        for (int k = 0; k < wide; ++k) held[p][wide + k] = static_cast<sum_type>(loaded.values[k]);
      }
      aligned += wide;
    };
    auto add = [&](int tap, int at) {
      const sum_type weight = point_.op.weight(tap);
      BKMA_UNROLL
      for (int k = 0; k < words * wide; ++k)
        sums[k / wide][k % wide] += weight * held[k / wide][at + k % wide];
    };
    load_ahead();
    BKMA_DETAIL_NO_UNROLL
    for (int tap = -phase; tap < taps_; tap += wide) {
      BKMA_UNROLL
      for (int k = 0; k < words * wide; ++k)
        held[k / wide][k % wide] = held[k / wide][wide + k % wide];
      if (tap + 1 < taps_) load_ahead();
      if (tap >= 0 && tap + wide <= taps_) {
        BKMA_UNROLL
        for (int at = 0; at < wide; ++at) add(tap + at, at);
      } else {
        each_from(greater(-tap, 0), [&](int at) {
          if (at >= wide) return false;
          add(tap + at, at);
          return tap + at + 1 < taps_;
        });
      }
    }
    BKMA_UNROLL
    for (int p = 0; p < words; ++p) {
      word finished;
      BKMA_UNROLL
      for (int k = 0; k < wide; ++k) finished.values[k] = point_.finish(sums[p][k]);
      if (p == 0 || gap > 0) store(results, row + p * gap, finished);
    }
  }

  /// Points of 16 bits leave time for few instructions each. So a short window's weights stay in
  /// registers, in slots at fixed distances from an aligned word. The first is in slot `lead`.
  BKMA_DETAIL_GPU void sum_near(const T* centres, const result_rows& results, int lead, int row,
                                int gap) const {
    constexpr int slots = 2 * near + 1;
    const int end = lead + taps_;
    sum_type weights[slots] = {};
    BKMA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      if (lead <= slot && slot < end) weights[slot] = point_.op.weight(slot - lead);
    }
    BKMA_DETAIL_NO_UNROLL
    for (; row < results.last; row += gap) {
      word loaded[3];
      group_.template copy<wide>(loaded[1].values, centres + row);
      group_.template copy<wide>(loaded[0].values, centres + row - (lead < near ? wide : 0));
      group_.template copy<wide>(loaded[2].values, centres + row + (end > near + 1 ? wide : 0));
      sum_type held[wide + 2 * near];
      BKMA_UNROLL
      for (int k = wide - near; k < 2 * wide + near; ++k) {
        const auto stored = loaded[k / wide].values[k % wide];
        held[k - wide + near] = static_cast<sum_type>(stored);
      }
      sum_type sums[wide];
      BKMA_UNROLL
      for (sum_type& sum : sums) sum = point_.start();
      each_from(lead, [&](int slot) {
        if (slot >= slots) return false;
        BKMA_UNROLL
        for (int k = 0; k < wide; ++k) sums[k] += weights[slot] * held[slot + k];
        return slot + 1 < end;
      });
      word finished;
      BKMA_UNROLL
      for (int k = 0; k < wide; ++k) finished.values[k] = point_.finish(sums[k]);
      store(results, row, finished);
    }
  }

  /// The old values rotate through `held`: after `rows` taps they are back in place.
  template <class Stride>
  BKMA_DETAIL_GPU void sum_rows(const T* next, int pitch, Result* results, Stride stride,
                                bool keeps_last) const {
    sum_type sums[rows];
    BKMA_UNROLL
    for (sum_type& sum : sums) sum = point_.start();
    sum_type held[rows] = {};
    auto load = [&](int at) {
      held[at % rows] = static_cast<sum_type>(*next);
      next += pitch;
    };
    auto add = [&](int tap, int at) {
      load(at + rows - 1);
      const sum_type weight = point_.op.weight(tap);
      BKMA_UNROLL
      for (int k = 0; k < rows; ++k) sums[k] += weight * held[(at + k) % rows];
    };
    BKMA_UNROLL
    for (int at = 0; at + 1 < rows; ++at) load(at);
    int tap = 0;
    BKMA_DETAIL_NO_UNROLL
    for (; tap + rows <= taps_; tap += rows) {
      BKMA_UNROLL
      for (int at = 0; at < rows; ++at) add(tap + at, at);
    }
    BKMA_UNROLL
    for (int at = 0; at + 1 < rows; ++at) {
      if (tap + at >= taps_) break;
      add(tap + at, at);
    }
    BKMA_UNROLL
    for (int k = 0; k < rows; ++k, results += stride) {
      if (k + 1 < rows || keeps_last) *results = convert<Result>(point_.finish(sums[k]));
    }
  }

  template <int Count, class Stride>
  BKMA_DETAIL_GPU void sum_apart(const T* next, int pitch, Result* results, Stride stride,
                                 int rows_apart) const {
    sum_type sums[Count];
    BKMA_UNROLL
    for (sum_type& sum : sums) sum = point_.start();
    BKMA_DETAIL_UNROLL_TWICE
    for (int tap = 0; tap < taps_; ++tap, next += pitch * spacing_) {
      const sum_type weight = point_.op.weight(tap);
      BKMA_UNROLL
      for (int k = 0; k < Count; ++k)
        sums[k] += weight * static_cast<sum_type>(next[k * rows_apart * pitch]);
    }
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k, results += rows_apart * stride)
      *results = convert<Result>(point_.finish(sums[k]));
  }

  const Group& group_;
  weighted_sum<T, Op> point_;
  int spacing_;
  int taps_;
};

}  // namespace bkma::detail::gpu
