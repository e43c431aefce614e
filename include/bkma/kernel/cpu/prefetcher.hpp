#pragma once

#include <bkma/kernel/cpu/block.hpp>
#include <bkma/kernel/tuning.hpp>

#include <utility>

namespace bkma::detail::cpu {

/// Walks memory that will be needed next, a few cache lines at a time, from inside the loops that
/// copy and compute. Otherwise memory would idle while a core computes, and the core while memory
/// delivers.
class prefetcher {
 public:
  prefetcher() = default;

  template <class T>
  prefetcher(block<const T> next, index lines, index points) {
    if (lines == 0 || points <= 0) return;
    if (next.point_stride != 1) {
      next = next.transposed();
      std::swap(lines, points);
    }
    if (next.point_stride != 1) return;
    const bool dense = next.line_stride == points;
    row_ = next_ = reinterpret_cast<std::uintptr_t>(next.data);
    rows_left_ = dense ? 0 : lines - 1;
    row_bytes_ = static_cast<std::uintptr_t>((dense ? lines : 1) * points) * sizeof(T);
    row_stride_ = static_cast<std::uintptr_t>(next.line_stride) * sizeof(T);
    row_end_ = row_ + row_bytes_;
    next_ -= next_ % line_bytes;
  }

  /// Asks for one more cache line, if any is left.
  void advance() {
    if (__builtin_expect(next_ >= row_end_, 0)) {
      if (rows_left_ == 0) return;
      --rows_left_;
      row_ += row_stride_;
      next_ = row_ - row_ % line_bytes;
      row_end_ = row_ + row_bytes_;
    }
    // Into level 2: rows at a power-of-two stride would evict each other from level 1.
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, 2);
    next_ += line_bytes;
  }

  void advance(index cache_lines) {
    for (index k = 0; k < cache_lines; ++k) advance();
  }

 private:
  static constexpr std::uintptr_t line_bytes = tuning::cpu::cache_line_bytes;

  std::uintptr_t next_ = 0;
  std::uintptr_t row_end_ = 0;
  std::uintptr_t row_ = 0;
  std::uintptr_t row_bytes_ = 0;
  std::uintptr_t row_stride_ = 0;
  index rows_left_ = 0;
};

}  // namespace bkma::detail::cpu
