// The inner loop of a map whose operator gives weights: several vectors of neighbouring points are
// summed together, so that each weight is loaded once for all of them.
#pragma once

#include <bkma/backend/cpu/vectors.hpp>
#include <bkma/kernel/cpu/copy.hpp>
#include <bkma/kernel/map_work.hpp>

namespace bkma::detail::cpu {

/// Calls use(finish).
template <class T, class Op, class Use>
void with_finish(const weighted_sum<T, Op>& point, [[maybe_unused]] const Use& use) {
  if constexpr (chooses_finish<Op>) {
    // nvcc's pass for the device takes the operator's function to be the device's alone.
#ifndef BKMA_DETAIL_DEVICE_PASS
    point.op.choose_finish(use);
#endif
  } else {
    use([&](auto sum) { return point.unrounded(sum); });
  }
}

template <int Bytes, int Count, class T, class Op, class Finish>
void sum_block(const weighted_sum<T, Op>& point, const Finish& finish, index width,
               const T* windows, T* results) {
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
  // GCC would make a plain copy of `summed` in pieces, and keep a sum in memory for that.
  if constexpr (!finishes<Op, sum_type> && std::is_same_v<T, sum_type>) return sums.store(results);
  sum_type summed[points];
  sums.store(summed);
  // GCC overlaps the finishes of four vectors of 16 floats until it runs out of registers. It would
  // then keep a sum in memory while that is made, too.
  if constexpr (finishes<Op, sum_type> && points == tuning::cpu::block_points)
    keep_in_memory(summed);
  if constexpr (std::is_same_v<decltype(finish(summed[0])), sum_type> &&
                !std::is_same_v<T, sum_type>) {
    // A compiler vectorises each of these loops, but not the two as one.
    BKMA_DETAIL_SIMD
    for (index k = 0; k < points; ++k) summed[k] = finish(summed[k]);
    BKMA_DETAIL_SIMD
    for (index k = 0; k < points; ++k) results[k] = static_cast<T>(summed[k]);
  } else {
    BKMA_DETAIL_SIMD
    for (index k = 0; k < points; ++k) results[k] = static_cast<T>(finish(summed[k]));
  }
}

/// Returns false, having done nothing, if the run is shorter than a vector. A vector may be summed
/// twice, so `results` trail `windows` by a whole block if they share a buffer.
template <int Bytes, class T, class Op>
bool sum_run(const weighted_sum<T, Op>& point, index width, const T* windows, T* results,
             index count, prefetcher& ahead) {
  constexpr int wide = 4;
  constexpr index narrow = vectors<typename weighted_sum<T, Op>::sum_type, Bytes, 1>::size;
  if (count < narrow) return false;
  with_finish(point, [&](const auto& finish) {
    index next = 0;
    // A last wide block overlaps the one before, unless it would mostly repeat that.
    for (; count >= wide * narrow && count - next > 2 * narrow; next += wide * narrow) {
      ahead.keep_up(wide * narrow * index{sizeof(T)});
      const index at = lesser(next, count - wide * narrow);
      sum_block<Bytes, wide>(point, finish, width, windows + at, results + at);
    }
    for (; next < count; next += narrow) {
      ahead.keep_up(narrow * index{sizeof(T)});
      const index at = lesser(next, count - narrow);
      sum_block<Bytes, 1>(point, finish, width, windows + at, results + at);
    }
  });
  return true;
}

}  // namespace bkma::detail::cpu
