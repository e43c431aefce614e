#pragma once

#include <bkma/backend/cpu/simd.hpp>
#include <bkma/core/arithmetic.hpp>
#include <bkma/kernel/cpu/block.hpp>
#include <bkma/kernel/tuning.hpp>

namespace bkma::detail::cpu {

/// Walks memory that will be needed next, a few cache lines at a time, from inside the loops that
/// copy and compute. Otherwise memory would idle while a core computes, and the core while memory
/// delivers.
class prefetcher {
 public:
  prefetcher() = default;

  /// The walk is spread over this many `passes` through as many bytes as it asks for.
  __attribute__((noinline)) prefetcher(const untyped_block& next, index element_bytes, index lines,
                                       index points, index passes)
      : bytes_per_request_(passes * tuning::cpu::prefetched_lines * index{line_bytes}) {
    const rows wanted = rows_of(next, lines, points);
    if (wanted.count <= 0 || wanted.length <= 0) return;
    const bool dense = wanted.stride == wanted.length;
    row_ = next_ = reinterpret_cast<std::uintptr_t>(next.data);
    rows_left_ = dense ? 0 : wanted.count - 1;
    row_bytes_ =
        static_cast<std::uintptr_t>((dense ? wanted.count : 1) * wanted.length * element_bytes);
    row_stride_ = static_cast<std::uintptr_t>(wanted.stride * element_bytes);
    row_end_ = row_ + row_bytes_;
    next_ -= next_ % line_bytes;
    until_request_ = 0;
  }

  template <class T>
  prefetcher(const block<const T>& next, index lines, index points, index passes)
      : prefetcher({const_cast<T*>(next.data), next.line_stride, next.point_stride, next.bundles},
                   sizeof(T), lines, points, passes) {}

  /// A loop calls this for the bytes that it passes through.
  void keep_up(index bytes) {
    BKMA_DETAIL_SCALAR
    for (until_request_ -= bytes; until_request_ < 0; until_request_ += bytes_per_request_)
      request();
  }

 private:
  static constexpr std::uintptr_t line_bytes = tuning::cpu::cache_line_bytes;

  /// Contiguous runs of elements.
  struct rows {
    index count;
    index length;
    index stride;
  };

  static rows rows_of(const untyped_block& next, index lines, index points) {
    if (const index bundled = next.bundles.lines; bundled > 0) {
      // The gaps between a bundle's rows come too, unless they are most of it.
      if (!within(next.point_stride, 2 * bundled + 1)) return {};
      return {lines / bundled, points * next.point_stride, next.bundles.stride};
    }
    if (next.point_stride == 1) return {lines, points, next.line_stride};
    if (next.line_stride == 1) return {points, lines, next.point_stride};
    return {};
  }

  /// Asks for a few more cache lines, if any are left.
  void request() {
    if (__builtin_expect(next_ >= row_end_, 0)) {
      if (rows_left_ == 0) {
        until_request_ = never;
        return;
      }
      --rows_left_;
      row_ += row_stride_;
      next_ = row_ - row_ % line_bytes;
      row_end_ = row_ + row_bytes_;
    }
    BKMA_UNROLL
    for (index k = 0; k < tuning::cpu::prefetched_lines; ++k, next_ += line_bytes) {
      // Into level 2: rows at a power-of-two stride would evict each other from level 1.
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, 2);
    }
  }

  static constexpr index never = largest_index / 2;

  index until_request_ = never;
  index bytes_per_request_ = 0;
  std::uintptr_t next_ = 0;
  std::uintptr_t row_end_ = 0;
  std::uintptr_t row_ = 0;
  std::uintptr_t row_bytes_ = 0;
  std::uintptr_t row_stride_ = 0;
  index rows_left_ = 0;
};

}  // namespace bkma::detail::cpu
