// Transposes blocks of 4- and 8-byte elements, in squares that are held in vector registers.
#pragma once

#include <bkma/backend/cpu/vectors.hpp>
#include <bkma/kernel/cpu/prefetcher.hpp>

#include <cstring>

namespace bkma::detail::cpu {

template <class Four>
void transpose_in_registers(Four (&rows)[4]) {
  Four pairs[4];
  BKMA_UNROLL
  for (int k = 0; k < 4; k += 2) {
    // Either way, no pick crosses the middle of a vector of 32 bytes.
    if constexpr (sizeof(Four) == 32) {
      shuffle<0, 4, 2, 6>(pairs[k], rows[k], rows[k + 1]);
      shuffle<1, 5, 3, 7>(pairs[k + 1], rows[k], rows[k + 1]);
    } else {
      shuffle<0, 4, 1, 5>(pairs[k], rows[k], rows[k + 1]);
      shuffle<2, 6, 3, 7>(pairs[k + 1], rows[k], rows[k + 1]);
    }
  }
  constexpr bool alternate = sizeof(Four) == 32;
  shuffle<0, 1, 4, 5>(rows[0], pairs[0], pairs[2]);
  shuffle<2, 3, 6, 7>(rows[alternate ? 2 : 1], pairs[0], pairs[2]);
  shuffle<0, 1, 4, 5>(rows[alternate ? 1 : 2], pairs[1], pairs[3]);
  shuffle<2, 3, 6, 7>(rows[3], pairs[1], pairs[3]);
}

/// Each of these shuffles is one instruction in AVX2, where only the last kind crosses the middle
/// of a vector.
template <class Eight>
void transpose_in_registers(Eight (&rows)[8]) {
  Eight pairs[8];
  Eight fours[8];
  BKMA_UNROLL
  for (int k = 0; k < 8; k += 2) {
    shuffle<0, 8, 1, 9, 4, 12, 5, 13>(pairs[k], rows[k], rows[k + 1]);
    shuffle<2, 10, 3, 11, 6, 14, 7, 15>(pairs[k + 1], rows[k], rows[k + 1]);
  }
  BKMA_UNROLL
  for (int k = 0; k < 8; k += 2) {
    const int first = k / 4 * 4 + k / 2 % 2;
    shuffle<0, 1, 8, 9, 4, 5, 12, 13>(fours[k], pairs[first], pairs[first + 2]);
    shuffle<2, 3, 10, 11, 6, 7, 14, 15>(fours[k + 1], pairs[first], pairs[first + 2]);
  }
  BKMA_UNROLL
  for (int k = 0; k < 4; ++k) {
    shuffle<0, 1, 2, 3, 8, 9, 10, 11>(rows[k], fours[k], fours[k + 4]);
    shuffle<4, 5, 6, 7, 12, 13, 14, 15>(rows[k + 4], fours[k], fours[k + 4]);
  }
}

template <int Side, class T>
void transpose_square(T* to, index to_stride, const T* from, index from_stride) {
  using word = std::conditional_t<sizeof(T) == 4, float, double>;
  using row = typename vector_of<word, Side * sizeof(T)>::type;
  row rows[Side];
  BKMA_UNROLL
  for (int k = 0; k < Side; ++k) {
    row loaded;
    std::memcpy(&loaded, from + k * from_stride, sizeof loaded);
    rows[k] = loaded;
  }
  transpose_in_registers(rows);
  BKMA_UNROLL
  for (int k = 0; k < Side; ++k) {
    const row stored = rows[k];
    std::memcpy(static_cast<void*>(to + k * to_stride), &stored, sizeof stored);
  }
}

/// A square that may be larger than those in registers.
template <int Side, class T>
void transpose_tile(T* to, index to_stride, const T* from, index from_stride) {
  constexpr int part = lesser<int>(Side, 32 / sizeof(T));
  BKMA_UNROLL
  for (int row = 0; row < Side; row += part) {
    BKMA_UNROLL
    for (int k = 0; k < Side; k += part) {
      transpose_square<part>(to + row * to_stride + k, to_stride, from + k * from_stride + row,
                             from_stride);
    }
  }
}

/// How much of an extent goes in tiles, the last of which overlaps the one before. A thin rest is
/// quicker to copy value by value.
template <int Side>
index tiled_part(index extent) {
  return extent % Side <= Side / 4 ? extent - extent % Side : extent;
}

/// `from` has `rows` contiguous rows of `length` values, which become the columns of `to`.
template <int Side, class T>
void transpose_in_tiles(T* to, index to_stride, const T* from, index from_stride, index rows,
                        index length, bool along_rows, prefetcher& ahead) {
  const index outer = along_rows ? rows : length;
  const index inner = along_rows ? length : rows;
  const index to_step = along_rows ? to_stride : 1;
  const index from_step = along_rows ? 1 : from_stride;
  for (index next = 0; next < outer; next += Side) {
    const index first = lesser(next, outer - Side);
    T* target = to + first * (along_rows ? 1 : to_stride);
    const T* source = from + first * (along_rows ? from_stride : 1);
    BKMA_DETAIL_SCALAR
    for (index left = inner - Side; left > -Side; left -= Side) {
      ahead.keep_up(index{Side} * Side * index{sizeof(T)});
      transpose_tile<Side>(target, to_stride, source, from_stride);
      if (left <= 0) break;
      if (__builtin_expect(left < Side, 0)) {
        target -= (Side - left) * to_step;
        source -= (Side - left) * from_step;
      }
      target += Side * to_step;
      source += Side * from_step;
    }
  }
}

template <class T>
void copy_one_by_one(const block<T>& to, const block<const T>& from, index rows, index row_length) {
  for (index row = 0; row < rows; ++row) {
    BKMA_DETAIL_SCALAR
    for (index k = 0; k < row_length; ++k) to.at(row, k) = from.at(row, k);
  }
}

/// `from` has contiguous lines, and `to` has them side by side. Returns false, having done nothing,
/// if they are smaller than a tile.
template <int Side, class T>
bool transpose(const block<T>& to, const block<const T>& from, index lines, index points,
               bool line_by_line, prefetcher& ahead) {
  if (lines < Side || points < Side) return false;
  const index tiled_lines = tiled_part<Side>(lines);
  const index tiled_points = tiled_part<Side>(points);
  // A short inner loop would be mostly its set-up.
  const bool along_lines = lesser(lines, points) <= 2 * Side ? points >= lines : line_by_line;
  transpose_in_tiles<Side>(to.data, to.point_stride, from.data, from.line_stride, tiled_lines,
                           tiled_points, along_lines, ahead);
  if (tiled_lines < lines)
    copy_one_by_one(to.from(tiled_lines, 0), from.from(tiled_lines, 0), lines - tiled_lines,
                    points);
  if (tiled_points < points) {
    copy_one_by_one(to.from(0, tiled_points).transposed(), from.from(0, tiled_points).transposed(),
                    points - tiled_points, tiled_lines);
  }
  return true;
}

}  // namespace bkma::detail::cpu
