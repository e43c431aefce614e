// Moves blocks between the array and a thread's buffers, transposing them where the layouts differ.
#pragma once

#include <bkma/backend/cpu/simd.hpp>
#include <bkma/core/boundary.hpp>
#include <bkma/core/convert.hpp>
#include <bkma/kernel/cpu/prefetcher.hpp>

#include <cstdlib>
#include <cstring>

namespace bkma::detail::cpu {

template <class T>
inline constexpr index vector_elements = greater<index>(1, 32 / sizeof(T));

template <class T>
void copy_vector(T* to, const T* from) {
  if constexpr (32 % sizeof(T) == 0) {
    four_doubles held;
    std::memcpy(&held, from, sizeof held);
    std::memcpy(static_cast<void*>(to), &held, sizeof held);
  } else {
    std::memmove(static_cast<void*>(to), from, vector_elements<T> * sizeof(T));
  }
}

/// Copies a contiguous run in whole vectors: a call to memcpy would cost more than a short line
/// does.
template <class T>
void copy_run(T* to, const T* from, index count) {
  constexpr index width = vector_elements<T>;
  if (count < width) {
    for (index k = 0; k < width - 1 && k < count; ++k) to[k] = from[k];
    return;
  }
  for (index k = 0; k < count - width; k += width) copy_vector(to + k, from + k);
  copy_vector(to + count - width, from + count - width);
}

/// For short lines and their margins, where even a loop over the vectors shows.
template <index Vectors, class T>
void copy_short_rows(block<T> to, block<const T> from, index rows, index row_length) {
  constexpr index width = vector_elements<T>;
  for (index row = 0; row < rows; ++row, to.data += to.line_stride, from.data += from.line_stride) {
    for (index k = 0; k + 1 < Vectors; ++k) copy_vector(to.data + k * width, from.data + k * width);
    copy_vector(to.data + row_length - width, from.data + row_length - width);
  }
}

template <std::size_t Bytes>
struct four_of {
  using type = four_doubles;
};
template <>
struct four_of<4> {
  using type = four_floats;
};

template <class T>
void transpose_4_by_4(T* to, index to_stride, const T* from, index from_stride) {
  using four = typename four_of<sizeof(T)>::type;
  four a, b, c, d;  // NOLINT(readability-isolate-declaration)
  std::memcpy(&a, from, sizeof a);
  std::memcpy(&b, from + from_stride, sizeof b);
  std::memcpy(&c, from + 2 * from_stride, sizeof c);
  std::memcpy(&d, from + 3 * from_stride, sizeof d);
  four even_ab, odd_ab, even_cd, odd_cd;  // NOLINT(readability-isolate-declaration)
  shuffle<0, 4, 2, 6>(even_ab, a, b);
  shuffle<1, 5, 3, 7>(odd_ab, a, b);
  shuffle<0, 4, 2, 6>(even_cd, c, d);
  shuffle<1, 5, 3, 7>(odd_cd, c, d);
  shuffle<0, 1, 4, 5>(a, even_ab, even_cd);
  shuffle<0, 1, 4, 5>(b, odd_ab, odd_cd);
  shuffle<2, 3, 6, 7>(c, even_ab, even_cd);
  shuffle<2, 3, 6, 7>(d, odd_ab, odd_cd);
  std::memcpy(static_cast<void*>(to), &a, sizeof a);
  std::memcpy(static_cast<void*>(to + to_stride), &b, sizeof b);
  std::memcpy(static_cast<void*>(to + 2 * to_stride), &c, sizeof c);
  std::memcpy(static_cast<void*>(to + 3 * to_stride), &d, sizeof d);
}

/// Two or three interleaved lines are too few for a 4 by 4 block, but at a constant stride the
/// compiler finds the shuffles.
template <index Lines, class T>
bool copy_interleaved(block<T> to, block<const T> from, index lines, index points) {
  if (lines != Lines) return false;
  if (from.line_stride == 1 && from.point_stride == Lines && to.point_stride == 1) {
    BKMA_DETAIL_SIMD
    for (index i = 0; i < points; ++i) {
      for (index l = 0; l < Lines; ++l) to.data[l * to.line_stride + i] = from.data[i * Lines + l];
    }
    return true;
  }
  if (to.line_stride == 1 && to.point_stride == Lines && from.point_stride == 1) {
    BKMA_DETAIL_SIMD
    for (index i = 0; i < points; ++i) {
      for (index l = 0; l < Lines; ++l)
        to.data[i * Lines + l] = from.data[l * from.line_stride + i];
    }
    return true;
  }
  return false;
}

/// The outer loop takes the longest stride, so that no cache line of the array is visited twice.
template <class T>
void copy_rows(block<T> to, block<const T> from, index rows, index row_length, prefetcher& ahead) {
  index done_rows = 0;
  index done_length = 0;
  if (to.point_stride == 1 && from.point_stride == 1) {
    constexpr index width = vector_elements<T>;
    if (row_length > width && row_length <= 2 * width)
      return copy_short_rows<2>(to, from, rows, row_length);
    if (row_length > 3 * width && row_length <= 4 * width)
      return copy_short_rows<4>(to, from, rows, row_length);
    for (index row = 0; row < rows; ++row) copy_run(&to.at(row, 0), &from.at(row, 0), row_length);
    return;
  }
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
    const bool gathers = from.point_stride == 1 && to.line_stride == 1;
    if (gathers || (to.point_stride == 1 && from.line_stride == 1)) {
      const index to_stride = gathers ? to.point_stride : to.line_stride;
      const index from_stride = gathers ? from.line_stride : from.point_stride;
      done_rows = rows / 4 * 4;
      done_length = row_length / 4 * 4;
      for (index row = 0; row < done_rows; row += 4) {
        for (index k = 0; k < done_length; k += 4) {
          if (k % 8 == 0) ahead.advance();
          transpose_4_by_4(&to.at(row, k), to_stride, &from.at(row, k), from_stride);
        }
      }
    }
  }
  for (index row = done_length == row_length ? done_rows : 0; row < rows; ++row) {
    for (index k = row < done_rows ? done_length : 0; k < row_length; ++k)
      to.at(row, k) = from.at(row, k);
  }
}

template <class T>
__attribute__((noinline)) void copy_rows_plainly(block<T> to, block<const T> from, index rows,
                                                 index row_length) {
  for (index row = 0; row < rows; ++row) {
    if (to.point_stride == 1 && from.point_stride == 1) {
      copy_run(&to.at(row, 0), &from.at(row, 0), row_length);
    } else {
      BKMA_DETAIL_SCALAR
      for (index k = 0; k < row_length; ++k) to.at(row, k) = from.at(row, k);
    }
  }
}

/// Whether the outer loop of a copy should go over its lines, and not its points.
template <class To, class From>
bool lines_are_rows(const block<To>& to, const block<From>& from, index lines) {
  return lines == 1 || greater(std::abs(to.line_stride), std::abs(from.line_stride)) >
                           greater(std::abs(to.point_stride), std::abs(from.point_stride));
}

/// Compiled once for each element type, not for each operator.
template <class T>
__attribute__((noinline)) void copy_block(instruction_set simd, const block<T>& target,
                                          const block<const T>& source, index lines, index points,
                                          prefetcher* shared = nullptr) {
  const auto in_vectors = [&](auto /*vectors*/) {
    // Field by field: a wider load of what the caller has just stored would stall.
    const block<T> to{target.data, target.line_stride, target.point_stride};
    const block<const T> from{source.data, source.line_stride, source.point_stride};
    if (copy_interleaved<2>(to, from, lines, points) ||
        copy_interleaved<3>(to, from, lines, points))
      return;
    const bool line_by_line = lines_are_rows(to, from, lines);
    prefetcher ahead = shared != nullptr ? *shared : prefetcher();
    copy_rows(line_by_line ? to : to.transposed(), line_by_line ? from : from.transposed(),
              line_by_line ? lines : points, line_by_line ? points : lines, ahead);
    if (shared != nullptr) *shared = ahead;
  };
  run_copy_with(simd, in_vectors, [&] {
    if (lines_are_rows(target, source, lines))
      return copy_rows_plainly(target, source, lines, points);
    copy_rows_plainly(target.transposed(), source.transposed(), points, lines);
  });
}

/// The same between two element types.
template <class To, class From>
  requires(!std::is_same_v<To, From>)
__attribute__((noinline)) void copy_block(instruction_set simd, block<To> to,
                                          block<const From> from, index rows, index row_length,
                                          prefetcher* ahead = nullptr) {
  if (!lines_are_rows(to, from, rows)) {
    to = to.transposed();
    from = from.transposed();
    std::swap(rows, row_length);
  }
  run_with(simd, [&](auto /*vectors*/) {
    for (index row = 0; row < rows; ++row) {
      if (ahead != nullptr)
        ahead->advance(row_length * index{sizeof(From)} / tuning::cpu::cache_line_bytes);
      To* target = &to.at(row, 0);
      const From* source = &from.at(row, 0);
      const index count = row_length;
      if (to.point_stride == 1 && from.point_stride == 1) {
        BKMA_DETAIL_INDEPENDENT
        for (index k = 0; k < count; ++k) target[k] = convert<To>(source[k]);
      } else {
        BKMA_DETAIL_SCALAR
        for (index k = 0; k < count; ++k)
          target[k * to.point_stride] = convert<To>(source[k * from.point_stride]);
      }
    }
  });
}

/// Copies `count` points from `first` on, of which any may lie outside the lines.
template <class T, class From>
__attribute__((noinline)) void copy_outside(instruction_set simd, const block<T>& to,
                                            const block<const From>& from, index lines,
                                            index length, index first, index count,
                                            const boundary<T>& outside) {
  for (index done = 0; done < count;) {
    const index i = outside.mode == periodic ? wrap(first + done, length) : first + done;
    index run = lesser(count - done, i < 0 ? -i : length - i);
    block<const From> source{};
    if (within(i, length)) {
      source = from.from(0, i);
    } else if (turns_round(outside.mode) && length > 1) {
      const index inside = point_inside(i, length, outside.mode);
      const bool falls = point_inside(i + 1, length, outside.mode) < inside;
      run = lesser(count - done, falls ? inside + 1 : length - inside);
      source = {&from.at(0, inside), from.line_stride, (falls ? -1 : 1) * from.point_stride};
      // The end value that comes twice starts a run of its own.
      if (point_inside(i + 1, length, outside.mode) == inside) run = 1;
    } else {
      if (i >= length) run = count - done;
      if (outside.mode != boundary_mode::constant)
        source = {&from.at(0, i < 0 ? 0 : length - 1), from.line_stride, 0};
    }
    if (source.data != nullptr) {
      copy_block(simd, to.from(0, done), source, lines, run);
    } else {
      copy_block<T>(simd, to.from(0, done), {&outside.value, 0, 0}, lines, run);
    }
    done += run;
  }
}

}  // namespace bkma::detail::cpu
