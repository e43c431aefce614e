#pragma once

#include <bkma/core/planner/cpu.hpp>
#include <bkma/schedule/cpu/copy.hpp>

namespace bkma::detail::cpu {

/// Walks memory that will be needed next, a few cache lines at a time, from inside the loops that
/// compute. Otherwise memory would idle while a core computes, and the core while memory delivers.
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
    address_ = reinterpret_cast<std::uintptr_t>(next.data);
    rows_ = dense ? 1 : lines;
    row_bytes_ = static_cast<std::uintptr_t>((dense ? lines : 1) * points) * sizeof(T);
    row_stride_ = static_cast<std::uintptr_t>(next.line_stride) * sizeof(T);
  }

  template <int CacheLines>
  void advance() {
    if (rows_ == 0) return;
    for (int k = 0; k < CacheLines; ++k) {
      // Into level 2: rows at a power-of-two stride would evict each other from level 1.
      __builtin_prefetch(reinterpret_cast<const void*>(address_ + done_), 0, 2);  // NOLINT(performance-no-int-to-ptr)
      done_ += tuned::cache_line_bytes;
    }
    if (done_ < row_bytes_ + address_ % tuned::cache_line_bytes) return;
    address_ += row_stride_;
    done_ = 0;
    --rows_;
  }

 private:
  std::uintptr_t address_ = 0;
  std::uintptr_t done_ = 0;
  std::uintptr_t row_bytes_ = 0;
  std::uintptr_t row_stride_ = 0;
  index rows_ = 0;
};

}  // namespace bkma::detail::cpu
