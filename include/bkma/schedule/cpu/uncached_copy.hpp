// Writes past the cache. A plain store first reads its cache line, which for a large separate
// output is a third trip through memory.
#pragma once

#include <bkma/schedule/cpu/copy.hpp>

#if defined(__SSE2__) && !defined(BKMA_DETAIL_DEVICE_PASS)
#define BKMA_DETAIL_UNCACHED_STORES
#include <emmintrin.h>
#endif

namespace bkma::detail::cpu {

inline void store_uncached(std::byte* to, const std::byte* from, std::size_t bytes) {
#ifdef BKMA_DETAIL_UNCACHED_STORES
  const std::size_t head = lesser(bytes, (0 - reinterpret_cast<std::uintptr_t>(to)) % 16);
  if (head > 0) std::memcpy(to, from, head);
  for (to += head, from += head, bytes -= head; bytes >= 16; to += 16, from += 16, bytes -= 16) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  }
#endif
  if (bytes > 0) std::memcpy(to, from, bytes);
}

/// Until this, other threads need not see this one's uncached stores.
inline void finish_uncached_stores() {
#ifdef BKMA_DETAIL_UNCACHED_STORES
  _mm_sfence();
#endif
}

/// Whether `copy_block_uncached` is the faster way to these lines of a separate output.
template <class T>
bool suits_uncached_stores(index lines, index length, index line_stride, index point_stride) {
  constexpr index size = sizeof(T);
  return size <= 16 && point_stride == 1 && line_stride == length &&
         lines * length * size >= tuning::cpu::uncached_output_bytes;
}

/// Gathers a few lines at a time, so that the stores fill one cache line after another.
template <class T>
__attribute__((noinline)) void copy_block_uncached(instruction_set simd, const block<T>& to,
                                                   const block<const T>& from, index lines,
                                                   index points, prefetcher* ahead = nullptr) {
  if constexpr (sizeof(T) <= 16) {
    constexpr index few = 4;
    constexpr index run = 2048 / sizeof(T);
    alignas(64) std::byte gathered[few][run * sizeof(T)];
    for (index line = 0; line < lines; line += few) {
      for (index first = 0; first < points; first += run) {
        const index rows = lesser(few, lines - line);
        const index count = lesser(run, points - first);
        copy_block<T>(simd, {reinterpret_cast<T*>(gathered), run, 1}, from.from(line, first), rows,
                      count, ahead);
        for (index row = 0; row < rows; ++row) {
          store_uncached(reinterpret_cast<std::byte*>(&to.at(line + row, first)), gathered[row],
                         static_cast<std::size_t>(count) * sizeof(T));
        }
      }
    }
  }
}

}  // namespace bkma::detail::cpu
