// Moves blocks between the array and a thread's buffers, transposing them where the layouts differ.
#pragma once

#include <bkma/backend/cpu/simd.hpp>
#include <bkma/core/boundary.hpp>
#include <bkma/core/convert.hpp>
#include <bkma/kernel/cpu/transpose.hpp>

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

template <class T>
void fill_run(T* to, const T& value, index count) {
  constexpr index width = vector_elements<T>;
  uninitialised<T, width> copies;
  for (T& copy : copies.values) copy = value;
  BKMA_DETAIL_SCALAR
  for (index k = 0; k < count - width; k += width) copy_vector(to + k, copies.values);
  copy_vector(to + count - width, copies.values);
}

/// For rows of `Bytes` to under twice as many, where even a loop over the vectors shows: one move,
/// or two that overlap. Returns false, having done nothing, for longer rows.
template <std::size_t Bytes, class T>
bool copy_short_rows(block<T> to, block<const T> from, index rows, index row_length) {
  const std::size_t bytes = static_cast<std::size_t>(row_length) * sizeof(T);
  if (sizeof(T) >= 2 * Bytes || bytes >= 2 * Bytes) return false;
  const auto move = [&](std::size_t at) {
    constexpr auto most = lesser<std::size_t>(Bytes, 32);
    for (std::size_t k = at; k != at + Bytes; k += most) {
      std::conditional_t<most == 32, four_doubles, char[most]> held;
      std::memcpy(&held, reinterpret_cast<const char*>(from.data) + k, most);
      std::memcpy(reinterpret_cast<char*>(to.data) + k, &held, most);
    }
  };
  BKMA_DETAIL_SCALAR
  for (index row = 0; row < rows; ++row, to.data += to.line_stride, from.data += from.line_stride) {
    move(0);
    if (bytes != Bytes) move(bytes - Bytes);
  }
  return true;
}

template <class T>
void copy_contiguous_rows(block<T> to, block<const T> from, index rows, index row_length,
                          prefetcher& ahead) {
  const index row_bytes = row_length * index{sizeof(T)};
  if (row_bytes >= 4 && (copy_short_rows<4>(to, from, rows, row_length) ||
                         copy_short_rows<8>(to, from, rows, row_length) ||
                         copy_short_rows<16>(to, from, rows, row_length) ||
                         copy_short_rows<32>(to, from, rows, row_length) ||
                         copy_short_rows<64>(to, from, rows, row_length)))
    return ahead.keep_up(rows * row_bytes);
  for (index row = 0; row < rows; ++row) {
    constexpr index piece = 8 * vector_elements<T>;
    T* target = &to.at(row, 0);
    const T* source = &from.at(row, 0);
    index left = row_length;
    for (; left >= 2 * piece; left -= piece, target += piece, source += piece) {
      ahead.keep_up(piece * index{sizeof(T)});
      copy_run(target, source, piece);
    }
    ahead.keep_up(left * index{sizeof(T)});
    copy_run(target, source, left);
  }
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

template <class T>
void copy_rows(block<T> to, block<const T> from, index rows, index row_length, prefetcher& ahead) {
  if (to.point_stride == 1 && from.point_stride == 1)
    return copy_contiguous_rows(to, from, rows, row_length, ahead);
  if (to.point_stride == 1 && from.point_stride == 0 && row_length >= vector_elements<T>) {
    for (index row = 0; row < rows; ++row) fill_run(&to.at(row, 0), from.at(row, 0), row_length);
    return;
  }
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
    const bool gathers = from.point_stride == 1 && to.line_stride == 1;
    if (gathers || (to.point_stride == 1 && from.line_stride == 1)) {
      const block<T> target = gathers ? to : to.transposed();
      const block<const T> source = gathers ? from : from.transposed();
      const index lines = gathers ? rows : row_length;
      const index points = gathers ? row_length : rows;
      if (transpose<8>(target, source, lines, points, gathers, ahead) ||
          transpose<4>(target, source, lines, points, gathers, ahead))
        return;
    }
  }
  copy_one_by_one(to, from, rows, row_length);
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

/// Calls copy(to, from, lines) for each bundle. If both blocks have them, they have as many lines.
template <class To, class From, class Copy>
void for_each_bundle(const block<To>& to, const block<From>& from, index lines, const Copy& copy) {
  const index bundled = greater(to.bundles.lines, from.bundles.lines);
  const auto stride_of = [&](const auto& all) {
    return all.bundles.lines > 0 ? all.bundles.stride : bundled * all.line_stride;
  };
  // Field by field: a wider load of what the caller has just stored would stall.
  block<To> target{to.data, to.line_stride, to.point_stride};
  block<From> source{from.data, from.line_stride, from.point_stride};
  const index each = bundled > 0 ? bundled : lines;
  BKMA_DETAIL_SCALAR
  for (index left = lines; left > 0; left -= each) {
    copy(target, source, lesser(each, left));
    if (left <= each) break;
    target.data += stride_of(to);
    source.data += stride_of(from);
  }
}

/// Calls copy(to, from, rows, row length) with the blocks turned so that the rows have the longest
/// stride. No cache line of the array is then visited twice.
template <class To, class From, class Copy>
void in_rows(const block<To>& to, const block<From>& from, index lines, index points,
             const Copy& copy) {
  const bool line_by_line =
      lines == 1 || greater(std::abs(to.line_stride), std::abs(from.line_stride)) >
                        greater(std::abs(to.point_stride), std::abs(from.point_stride));
  copy(line_by_line ? to : to.transposed(), line_by_line ? from : from.transposed(),
       line_by_line ? lines : points, line_by_line ? points : lines);
}

/// Compiled once for each element type, not for each operator.
template <class T>
__attribute__((noinline)) void copy_block(instruction_set simd, const block<T>& target,
                                          const block<const T>& source, index all_lines,
                                          index points, prefetcher* shared = nullptr) {
  prefetcher idle;
  prefetcher& ahead = shared != nullptr ? *shared : idle;
  const auto in_vectors = [&](const block<T>& to, const block<const T>& from, index lines) {
    if (copy_interleaved<2>(to, from, lines, points) ||
        copy_interleaved<3>(to, from, lines, points))
      return ahead.keep_up(lines * points * index{sizeof(T)});
    in_rows(to, from, lines, points, [&](const auto&... rows) { copy_rows(rows..., ahead); });
  };
  const auto plainly = [&](const block<T>& to, const block<const T>& from, index lines) {
    in_rows(to, from, lines, points, copy_rows_plainly<T>);
  };
  run_copy_with(
      simd, [&](auto /*vectors*/) { for_each_bundle(target, source, all_lines, in_vectors); },
      [&] { for_each_bundle(target, source, all_lines, plainly); });
}

template <class To, class From>
void convert_rows(block<To> to, block<const From> from, index rows, index row_length,
                  prefetcher* ahead) {
  for (index row = 0; row < rows; ++row) {
    if (ahead != nullptr) ahead->keep_up(row_length * index{sizeof(From)});
    To* target = &to.at(row, 0);
    const From* source = &from.at(row, 0);
    if (to.point_stride == 1 && from.point_stride == 1) {
      BKMA_DETAIL_INDEPENDENT
      for (index k = 0; k < row_length; ++k) target[k] = convert<To>(source[k]);
    } else {
      BKMA_DETAIL_SCALAR
      for (index k = 0; k < row_length; ++k)
        target[k * to.point_stride] = convert<To>(source[k * from.point_stride]);
    }
  }
}

/// The same between two element types.
template <class To, class From>
  requires(!std::is_same_v<To, From>)
__attribute__((noinline)) void copy_block(instruction_set simd, const block<To>& target,
                                          const block<const From>& source, index all_lines,
                                          index points, prefetcher* ahead = nullptr) {
  const auto converting = [&](const block<To>& to, const block<const From>& from, index lines) {
    in_rows(to, from, lines, points, [&](const auto&... rows) { convert_rows(rows..., ahead); });
  };
  run_with(simd, [&](auto /*vectors*/) { for_each_bundle(target, source, all_lines, converting); });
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
      source = from.from(0, inside);
      if (falls) source.point_stride = -from.point_stride;
      // The end value that comes twice starts a run of its own.
      if (point_inside(i + 1, length, outside.mode) == inside) run = 1;
    } else {
      if (i >= length) run = count - done;
      if (outside.mode != boundary_mode::constant) source = from.from(0, i < 0 ? 0 : length - 1);
      source.point_stride = 0;
    }
    if (source.data != nullptr) {
      copy_block(simd, to.from(0, done), source, lines, run);
    } else {
      copy_block(simd, to.from(0, done), block<const T>{&outside.value, 0, 0}, lines, run);
    }
    done += run;
  }
}

}  // namespace bkma::detail::cpu
