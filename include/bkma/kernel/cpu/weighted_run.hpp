// The inner loop of a map whose operator gives weights: several vectors of neighbouring points are
// summed together, so that each weight is loaded once for all of them.
#pragma once

#include <bkma/backend/cpu/vectors.hpp>
#include <bkma/kernel/cpu/copy.hpp>
#include <bkma/kernel/map_work.hpp>

namespace bkma::detail::cpu {

template <int Bytes, int Count, class T, class Op>
void sum_block(const weighted_sum<T, Op>& point, index width, const T* windows, T* results) {
  using sum_type = typename weighted_sum<T, Op>::sum_type;
  using block_type = vectors<sum_type, Bytes, Count>;
  constexpr index points = block_type::size;
  const index spacing = point.spacing();
  const index all_taps = spacing == 1 ? width : (width - 1) / spacing + 1;
  block_type sums;
  sums.fill(point.start());
  const auto add = [&](const sum_type* values, index first_tap, index taps) {
    BKMA_DETAIL_SCALAR
    for (index k = 0; k < taps; ++k) {
      block_type old;
      old.load(values + k * spacing);
      sums.add_product(point.op.weight(first_tap + k), old);
    }
  };
  if constexpr (std::is_same_v<T, sum_type>) {
    add(windows, 0, all_taps);
  } else {
    constexpr index longest_span = 128;
    const index most_taps = spacing == 1 ? longest_span : (longest_span - 1) / spacing + 1;
    for (index tap = 0; tap < all_taps; tap += most_taps) {
      const index taps = lesser(most_taps, all_taps - tap);
      const index last = (taps - 1) * spacing;
      const T* old = windows + tap * spacing;
      sum_type converted[points + longest_span];
      for (const index start : {index{0}, last}) {
        BKMA_DETAIL_SIMD
        for (index k = 0; k < points; ++k)
          converted[start + k] = static_cast<sum_type>(old[start + k]);
      }
      for (index k = points; k < last; ++k) converted[k] = static_cast<sum_type>(old[k]);
      add(converted, tap, taps);
    }
  }
  sum_type summed[points];
  sums.store(summed);
  if constexpr (std::is_same_v<decltype(point.unrounded(summed[0])), sum_type> &&
                !std::is_same_v<T, sum_type>) {
    // A compiler vectorises each of these loops, but not the two as one.
    BKMA_DETAIL_SIMD
    for (index k = 0; k < points; ++k) summed[k] = point.unrounded(summed[k]);
    BKMA_DETAIL_SIMD
    for (index k = 0; k < points; ++k) results[k] = static_cast<T>(summed[k]);
  } else {
    BKMA_DETAIL_SIMD
    for (index k = 0; k < points; ++k) results[k] = point.finish(summed[k]);
  }
}

/// Returns false, having done nothing, if the run is shorter than a vector. A block may be summed
/// twice, so `results` trail `windows` by a whole block if they share a buffer.
template <int Bytes, int Count = 4, class T, class Op>
bool sum_run(const weighted_sum<T, Op>& point, index width, const T* windows, T* results,
             index count, prefetcher& ahead) {
  constexpr index points = vectors<typename weighted_sum<T, Op>::sum_type, Bytes, Count>::size;
  if (count < points) {
    if constexpr (Count == 1) {
      return false;
    } else {
      return sum_run<Bytes, 1>(point, width, windows, results, count, ahead);
    }
  }
  for (index next = 0; next < count; next += points) {
    ahead.advance(divide_up(points * sizeof(T), tuning::cpu::cache_line_bytes));
    const index at = lesser(next, count - points);
    sum_block<Bytes, Count>(point, width, windows + at, results + at);
  }
  return true;
}

}  // namespace bkma::detail::cpu
