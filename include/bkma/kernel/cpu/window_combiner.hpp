// Combines sliding windows in about four operations for each, whatever their width. Neighbouring
// windows all hold some middle points. Each is then a tail that ends with those, and a head after
// them (van Herk; Gil and Werman). Nothing is subtracted, so a value that has left leaves no trace.
#pragma once

#include <bkma/kernel/cpu/lane_values.hpp>
#include <bkma/kernel/cpu/task.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail::cpu {

/// Each operation waits for the one before, so vectors run across `Lanes` lines that lie side by
/// side. The stack holds a tail for each block of windows, which limits how many share their
/// middle.
template <class T, class Op, index Lanes>
class window_combiner {
  using summary = std::remove_cvref_t<decltype(std::declval<const Op&>().start())>;
  using summaries = lane_values<summary, Lanes>;
  static constexpr int block = tuned::combined_windows;
  static constexpr index most_marks =
      clamped<index>(tuned::window_mark_bytes / sizeof(summaries), 1, tuned::most_window_marks);

 public:
  /// Window k starts at row k of `values`, whose rows are `pitch` apart.
  window_combiner(const Op& op, const T* values, index pitch, index width)
      : op_(op), values_(values), pitch_(pitch), width_(width) {}

  /// Calls put(window, its results) for each in order. No row up to that window's first is read
  /// afterwards.
  template <class Put>
  void run(index count, const Put& put) const {
    for (index first = 0; first < count;) {
      const index blocks = lesser(lesser(count - first, width_) / block, most_marks);
      first += blocks > 0 ? run_blocks(first, blocks, put) : run_apart(first, count, put);
    }
  }

 private:
  template <class Body>
  static void in_lanes(const Body& body) {
    BKMA_DETAIL_SIMD
    for (index l = 0; l < Lanes; ++l) body(l);
  }

  static summary of_lane(const summaries& all, index l) {
    summary one;
    all.load(l, one);
    return one;
  }

  summary at(index row, index l) const { return op_.summarise(values_[row * pitch_ + l]); }

  /// These two return how many windows they have done.
  template <class Put>
  index run_blocks(index first, index blocks, const Put& put) const {
    summaries marks[most_marks];
    mark_tails(first, blocks, marks);
    summaries heads;
    in_lanes([&](index l) { heads.store(l, op_.start()); });
    BKMA_DETAIL_SCALAR
    for (index b = 0; b < blocks; ++b, first += block) {
      uninitialised<T, block * Lanes> fresh;
      // The last window has no next one, and the row after it may not exist.
      const index next_head = first + width_ + block - (b + 1 < blocks ? 1 : 2);
      in_lanes([&](index l) {
        summary tails[block + 1];
        tails[block] = of_lane(marks[b], l);
        BKMA_UNROLL
        for (int k = block - 1; k >= 0; --k) tails[k] = op_.combine(at(first + k, l), tails[k + 1]);
        summary head = of_lane(heads, l);
        BKMA_UNROLL
        for (int k = 0; k < block; ++k) {
          fresh.values[k * Lanes + l] = static_cast<T>(op_.finish(op_.combine(tails[k], head)));
          head = op_.combine(head, at(k + 1 < block ? first + width_ + k : next_head, l));
        }
        heads.store(l, head);
      });
      BKMA_UNROLL
      for (int k = 0; k < block; ++k) put(first + k, fresh.values + k * Lanes);
    }
    return blocks * block;
  }

  /// Sets `marks[b]` to the summary of the rows of window `first` that come after its block b.
  void mark_tails(index first, index blocks, summaries* marks) const {
    summaries& tail = marks[blocks - 1];
    in_lanes([&](index l) { tail.store(l, op_.start()); });
    const index whole = width_ / block;
    BKMA_DETAIL_SCALAR
    for (index row = first + width_ - 1; row >= first + whole * block; --row)
      in_lanes([&](index l) { tail.store(l, op_.combine(at(row, l), of_lane(tail, l))); });
    BKMA_DETAIL_SCALAR
    for (index b = whole - 1; b > 0; --b) {
      const summaries& later = marks[lesser(b, blocks - 1)];
      summaries both;
      in_lanes([&](index l) {
        // Apart from the tail, so that the blocks do not wait for each other.
        summary own = at(first + b * block, l);
        BKMA_UNROLL
        for (int k = 1; k < block; ++k) own = op_.combine(own, at(first + b * block + k, l));
        both.store(l, op_.combine(own, of_lane(later, l)));
      });
      summaries& mark = marks[lesser(b - 1, blocks - 1)];
      in_lanes([&](index l) { mark.store(l, of_lane(both, l)); });
    }
  }

  /// For windows that are narrower than a block, and for the last few of any others. Those still
  /// share the rows that they all hold.
  template <class Put>
  index run_apart(index first, index count, const Put& put) const {
    const index windows = lesser(lesser(count - first, width_), index{block});
    summaries tails[block];
    summaries running;
    const auto start = [&] { in_lanes([&](index l) { running.store(l, op_.start()); }); };
    start();
    BKMA_DETAIL_SCALAR
    for (index k = width_ - 1; k >= 0; --k) {
      summaries& tail = tails[lesser(k, windows - 1)];
      in_lanes([&](index l) {
        const summary longer = op_.combine(at(first + k, l), of_lane(running, l));
        running.store(l, longer);
        tail.store(l, longer);
      });
    }
    start();
    BKMA_DETAIL_SCALAR
    for (index k = 0; k < windows; ++k) {
      if (k > 0) {
        in_lanes([&](index l) {
          running.store(l, op_.combine(of_lane(running, l), at(first + width_ + k - 1, l)));
        });
      }
      uninitialised<T, Lanes> fresh;
      in_lanes([&](index l) {
        fresh.values[l] =
            static_cast<T>(op_.finish(op_.combine(of_lane(tails[k], l), of_lane(running, l))));
      });
      put(first + k, fresh.values);
    }
    return windows;
  }

  /// A copy, which no store to the results can change.
  const Op op_;
  const T* values_;
  index pitch_;
  index width_;
};

}  // namespace bkma::detail::cpu
BKMA_DETAIL_END_OPERATOR_CALLS
