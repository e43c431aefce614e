// Combines sliding windows in about three operations for each, whatever their width. Neighbouring
// windows all hold some middle points. Each is then a tail that ends with those, and a head after
// them (van Herk; Gil and Werman). Nothing is subtracted, so a value that has left leaves no trace.
#pragma once

#include <bkma/kernel/cpu/task.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail::cpu {

/// Window k starts at `values[k]`. The stack holds a tail for each block of windows, which limits
/// how many windows share their middle.
template <class T, class Op>
struct window_combiner {
  using summary = std::remove_cvref_t<decltype(std::declval<const Op&>().start())>;
  static constexpr int block = tuned::combined_windows;
  static constexpr int most_marks =
      static_cast<int>(greater<index>(tuned::window_mark_bytes / sizeof(summary), 1));

  /// Calls put(first, results, count) for each block of windows, in order. No value of a block's
  /// first points, or of any before them, is read after that.
  template <class Put>
  BKMA_DETAIL_INLINE void run(index count, const Put& put) const {
    if (width < block) return run_narrow(count, put);
    const int most_blocks = static_cast<int>(lesser<index>(width / block, most_marks));
    const index last_point = count + width - 2;
    BKMA_DETAIL_NO_UNROLL
    for (index first = 0; first < count;) {
      const int blocks =
          static_cast<int>(lesser<index>((count - first + block - 1) / block, most_blocks));
      summary marks[most_marks];
      mark_tails(first, blocks, marks);
      summary head = op.start();
      BKMA_DETAIL_NO_UNROLL
      for (int b = 0; b < blocks; ++b, first += block) {
        summary tails[block];
        BKMA_UNROLL
        for (int k = block - 1; k >= 0; --k)
          tails[k] = op.combine(at(first + k), k + 1 == block ? marks[b] : tails[k + 1]);
        T results[block];
        BKMA_UNROLL
        for (int k = 0; k < block; ++k) {
          results[k] = static_cast<T>(op.finish(op.combine(tails[k], head)));
          head = op.combine(head, at(lesser<index>(first + k + width, last_point)));
        }
        put(first, results, static_cast<int>(lesser<index>(count - first, block)));
      }
    }
  }

  BKMA_DETAIL_INLINE summary at(index point) const { return op.summarise(values[point]); }

  /// Sets `marks[b]` to the summary of the points of window `first` that come after its block b.
  BKMA_DETAIL_INLINE void mark_tails(index first, int blocks, summary* marks) const {
    summary tail = op.start();
    index point = first + width;
    BKMA_DETAIL_NO_UNROLL
    for (index left = width % block; left > 0; --left) tail = op.combine(at(--point), tail);
    BKMA_DETAIL_NO_UNROLL
    for (index b = width / block - 1; b > 0; --b) {
      if (b < blocks) marks[b] = tail;
      // Apart from the tail, so that the blocks do not wait for each other.
      summary own = at(first + b * block);
      BKMA_UNROLL
      for (int k = 1; k < block; ++k) own = op.combine(own, at(first + b * block + k));
      tail = op.combine(own, tail);
    }
    marks[0] = tail;
  }

  /// Windows that are narrower than a block share too little to repay the search for it.
  template <class Put>
  BKMA_DETAIL_INLINE void run_narrow(index count, const Put& put) const {
    index first = 0;
    BKMA_DETAIL_NO_UNROLL
    for (; first + block <= count; first += block) run_apart<block>(first, put);
    BKMA_DETAIL_NO_UNROLL
    for (; first < count; ++first) run_apart<1>(first, put);
  }

  template <int Count, class Put>
  BKMA_DETAIL_INLINE void run_apart(index first, const Put& put) const {
    summary all[Count];
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k) all[k] = at(first + k);
    BKMA_DETAIL_NO_UNROLL
    for (index point = first + 1; point < first + width; ++point) {
      BKMA_UNROLL
      for (int k = 0; k < Count; ++k) all[k] = op.combine(all[k], at(point + k));
    }
    T results[block] = {};
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k) results[k] = static_cast<T>(op.finish(all[k]));
    put(first, results, Count);
  }

  const Op& op;
  const T* values;
  index width;
};

}  // namespace bkma::detail::cpu
BKMA_DETAIL_END_OPERATOR_CALLS
