// The trip that solves lines with one tridiagonal matrix, from the tables of its factors.
#pragma once

#include <bkma/core/fading.hpp>
#include <bkma/core/line.hpp>
#include <bkma/core/point_table.hpp>
#include <bkma/ops/affine.hpp>

namespace bkma::detail {

/// Side by side, so that a step loads them together.
template <class T>
struct alignas(2 * sizeof(T)) elimination {
  T from_previous;
  T inverse_pivot;
};

/// The state is not yet divided by its pivot, so that a summary reads one factor and not two.
template <class T>
struct eliminate : affine_algebra<T> {
  BKMA_FN affine<T> summarise(T x, index i) const { return {table[i].from_previous, x}; }

  BKMA_FN T step(T& y, T x, index i) const {
    elimination<T> row = table[i];
    y = row.from_previous * y + x;
    return y * row.inverse_pivot;
  }

  point_table<elimination<T>> table;
  fading fades;
};

template <class T>
struct substitute : affine_algebra<T> {
  BKMA_FN affine<T> summarise(T y, index i) const { return {table[i], y}; }
  BKMA_FN T step(T& x, T y, index i) const { return x = table[i] * x + y; }

  /// The factor of each next unknown.
  point_table<T> table;
  fading fades;
};

template <class T>
struct add_border {
  BKMA_FN void operator()(auto& team, span<T> x) const {
    const index inner = x.size() - 1;
    const T* row = border + inner;
    const T last = (x[inner] - row[0] * x[inner - 1] - row[1] * x[0]) * row[2];
    team.loop(x.size(), [&](index i) { x[i] = i < inner ? x[i] - border[i] * last : last; });
  }

  const T* border;
};

}  // namespace bkma::detail
