// The inner loop of a map whose operator gives weights. A thread sums the windows of neighbouring
// points together, so that each old value and each weight is loaded once for all of them.
#pragma once

#include <bkma/kernel/gpu/row_copier.hpp>
#include <bkma/kernel/map_work.hpp>

namespace bkma::detail::gpu {

struct row_range {
  int first;
  int count;
};

/// The results go to an array of `Result`.
template <class Group, class T, class Result, class Op>
class weighted_blocks {
  using sum_type = typename weighted_sum<T, Op>::sum_type;
  static constexpr int wide = wide_count(sizeof(T));
  /// Wide words of a contiguous line that a thread takes at once.
  static constexpr int words = wide < tuned::block_points ? 2 : 1;
  static constexpr int rows = tuned::block_points;
  /// How far to each side of an aligned word `sum_near` reads.
  static constexpr int near = 3;

 public:
  BKMA_DETAIL_GPU weighted_blocks(const Group& group, const weighted_sum<T, Op>& point, int width)
      : group_(group), point_(point), width_(width) {}

  /// This lane's share of the whole blocks among rows `first` to `last`. Returns the rows that the
  /// blocks of all lanes cover.
  template <class Stride>
  BKMA_DETAIL_GPU row_range sum(const T* windows, int pitch, Result* results, Stride stride,
                                int first, int last, int lane, int lanes) const {
    if constexpr (wide > 1 && wide <= 8 && alignof(T) == sizeof(T) &&
                  alignof(Result) == sizeof(Result)) {
      if (pitch == 1 && stride == 1) {
        first += (wide - phase_of(results + first)) % wide;
        const int count = greater(last - first, 0) / wide * wide;
        const int phase = phase_of(windows + first);
        const int gap = lanes * wide;
        if constexpr (words == 1) {
          if (const int lead = (phase + near) % wide; lead + width_ <= 2 * near + 1) {
            const T* centres = windows + near - lead;
            sum_near(centres, results, lead, first + lane * wide, first + count, gap);
            return {first, count};
          }
        }
        BKMA_DETAIL_NO_UNROLL
        for (int row = first + lane * wide; row < first + count; row += words * gap) {
          sum_words(windows + row - phase, phase, results + row,
                    row + gap < first + count ? gap : 0);
        }
        return {first, count};
      }
    }
    const int count = greater(last - first, 0) / rows * rows;
    BKMA_DETAIL_NO_UNROLL
    for (int row = first + lane * rows; row < first + count; row += lanes * rows)
      sum_rows(windows + row * pitch, pitch, results + row * stride, stride);
    return {first, count};
  }

 private:
  struct alignas(tuned::wide_bytes) word {
    T values[wide];
  };

  BKMA_DETAIL_GPU void store(Result* to, const word& finished) const {
    if constexpr (!std::is_same_v<Result, T>) {
      store_converted<wide>(to, finished.values);
    } else if constexpr (std::is_same_v<T, double>) {
      // GCC 12 writes invalid PTX when it moves two doubles into a wide word.
      group_.store_pair(to, finished.values[0], finished.values[1]);
    } else {
      group_.template copy<wide>(to, finished.values);
    }
  }

  template <class V>
  BKMA_DETAIL_GPU static int phase_of(const V* address) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) / sizeof(V) % wide);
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
  BKMA_DETAIL_GPU void sum_words(const T* aligned, int phase, Result* results, int gap) const {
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
    for (int tap = -phase; tap < width_; tap += wide) {
      BKMA_UNROLL
      for (int k = 0; k < words * wide; ++k)
        held[k / wide][k % wide] = held[k / wide][wide + k % wide];
      if (tap + 1 < width_) load_ahead();
      if (tap >= 0 && tap + wide <= width_) {
        BKMA_UNROLL
        for (int at = 0; at < wide; ++at) add(tap + at, at);
      } else {
        each_from(greater(-tap, 0), [&](int at) {
          if (at >= wide) return false;
          add(tap + at, at);
          return tap + at + 1 < width_;
        });
      }
    }
    BKMA_UNROLL
    for (int p = 0; p < words; ++p) {
      word finished;
      BKMA_UNROLL
      for (int k = 0; k < wide; ++k) finished.values[k] = point_.finish(sums[p][k]);
      if (p == 0 || gap > 0) store(results + p * gap, finished);
    }
  }

  /// Points of 16 bits leave time for few instructions each. So a short window's weights stay in
  /// registers, in slots at fixed distances from an aligned word. The first is in slot `lead`.
  BKMA_DETAIL_GPU void sum_near(const T* centres, Result* results, int lead, int row, int last,
                                int gap) const {
    constexpr int slots = 2 * near + 1;
    const int end = lead + width_;
    sum_type weights[slots] = {};
    BKMA_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      if (lead <= slot && slot < end) weights[slot] = point_.op.weight(slot - lead);
    }
    BKMA_DETAIL_NO_UNROLL
    for (; row < last; row += gap) {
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
      store(results + row, finished);
    }
  }

  /// The old values rotate through `held`: after `rows` taps they are back in place.
  template <class Stride>
  BKMA_DETAIL_GPU void sum_rows(const T* next, int pitch, Result* results, Stride stride) const {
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
    for (; tap + rows <= width_; tap += rows) {
      BKMA_UNROLL
      for (int at = 0; at < rows; ++at) add(tap + at, at);
    }
    BKMA_UNROLL
    for (int at = 0; at + 1 < rows; ++at) {
      if (tap + at >= width_) break;
      add(tap + at, at);
    }
    BKMA_UNROLL
    for (int k = 0; k < rows; ++k, results += stride)
      *results = convert<Result>(point_.finish(sums[k]));
  }

  const Group& group_;
  weighted_sum<T, Op> point_;
  int width_;
};

}  // namespace bkma::detail::gpu
