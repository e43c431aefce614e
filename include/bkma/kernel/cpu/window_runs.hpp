// Chooses how the staged windows of a map are combined, so that vectors are full.
#pragma once

#include <bkma/kernel/cpu/copy.hpp>
#include <bkma/kernel/cpu/window_combiner.hpp>
#include <bkma/kernel/cpu/window_doubler.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail::cpu {

/// For a strip of lines or more, which lie side by side. A result may replace any old value up to
/// its window's first.
template <class T, class Op>
__attribute__((noinline)) void combine_strips(const Op& op, index width, const block<T>& windows,
                                              const block<T>& results, index lines, index count,
                                              const worker& me, prefetcher& shared) {
  constexpr index strip = burst_points(sizeof(T));
  run_with(me.simd, [&](auto /*vectors*/) {
    // Local copies stay in registers.
    prefetcher ahead = shared;
    const index pitch = results.point_stride;
    // A last strip that is not full goes first, with some lines of the strip before it, which it
    // does not store.
    for (index end = lines; end > 0;) {
      const index own = end % strip == 0 ? strip : end % strip;
      T* const first = &results.at(end - strip, 0);
      window_combiner<T, Op, strip>(op, &windows.at(end - strip, 0), windows.point_stride, width)
          .run(count, [&](index i, const T* fresh) {
            ahead.keep_up(strip * index{sizeof(T)});
            if (own == strip) return copy_run(first + i * pitch, fresh, strip);
            BKMA_DETAIL_SCALAR
            for (index l = strip - own; l < strip; ++l) first[i * pitch + l] = fresh[l];
          });
      end -= own;
    }
    shared = ahead;
  });
}

/// For one contiguous run. If the workspace has a table for them, its parts are put side by side as
/// if they were lines.
template <class T, class Op>
void combine_run(const Op& op, index width, const T* windows, T* results, index count,
                 const worker& me, prefetcher& ahead) {
  constexpr index strip = burst_points(sizeof(T));
  if (const index part = count / strip; 2 * part >= width && part + width <= me.layout.table_rows) {
    const block<T> rows{me.at<T>(me.layout.table_at), 1, strip};
    copy_block(me.simd, rows, block<const T>{windows, part, 1}, strip, part + width - 1);
    combine_strips(op, width, rows, rows, strip, part, me, ahead);
    copy_block(me.simd, block<T>{results, part, 1}, rows.readable(), strip, part, &ahead);
    windows += part * strip;
    results += part * strip;
    count -= part * strip;
  }
  using doubler = window_doubler<T, Op>;
  if (doubler::suits(width, count)) return doubler::run(op, width, windows, results, count, ahead);
  window_combiner<T, Op, 1>(op, windows, 1, width).run(count, [&](index i, const T* fresh) {
    ahead.keep_up(sizeof(T));
    results[i] = *fresh;
  });
}

}  // namespace bkma::detail::cpu
BKMA_DETAIL_END_OPERATOR_CALLS
