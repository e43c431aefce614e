// A periodic solve ends with a for_each, which finds a few unknowns from both ends of the line and
// then corrects the rest. On split lines a closed sweep does the same, with those as its state.
#pragma once

#include <bkma/kernel/sweep_work.hpp>
#include <bkma/ops/steps/banded.hpp>
#include <bkma/ops/steps/tridiagonal.hpp>

namespace bkma::detail {

template <class T, int Count>
struct border_unknowns {
  T values[Count];
};

/// Each point adds its share to the unknowns, which then stay the same along the line.
template <class T, int Count>
struct border_sums {
  using unknowns = border_unknowns<T, Count>;

  BKMA_FN unknowns start() const { return {}; }
  BKMA_FN unknowns advance(const unknowns& found, const unknowns& /*piece*/) const { return found; }
  BKMA_FN unknowns close(const unknowns& whole) const { return whole; }

  BKMA_FN unknowns combine(unknowns first, const unknowns& second) const {
    BKMA_UNROLL
    for (int q = 0; q < Count; ++q) first.values[q] += second.values[q];
    return first;
  }
};

template <class T>
struct border_sweep : border_sums<T, 1> {
  using unknowns = border_unknowns<T, 1>;

  BKMA_FN unknowns summarise(T x, index i) const {
    const T* row = border + inner;
    const T weight = (i == inner ? 1 : 0) - (i == inner - 1 ? row[0] : 0) - (i == 0 ? row[1] : 0);
    return {{weight * x * row[2]}};
  }

  BKMA_FN T step(unknowns& last, T x, index i) const {
    return i < inner ? x - border[i] * last.values[0] : last.values[0];
  }

  const T* border;
  index inner;
};

template <class T>
struct ring_sweep : border_sums<T, widest_swept_band<T>> {
  using unknowns = border_unknowns<T, widest_swept_band<T>>;

  BKMA_FN unknowns summarise(T x, index i) const {
    unknowns shares{};
    const index m = i < ring.border ? i : i - ring.inner + 2 * ring.border;
    if (i >= ring.border && m < ring.border) return shares;
    BKMA_UNROLL
    for (int q = 0; q < widest_swept_band<T>; ++q) {
      if (q < ring.border) shares.values[q] = ring.from_ends[3 * ring.border * q + m] * x;
    }
    return shares;
  }

  BKMA_FN T step(unknowns& found, T x, index i) const {
    if (i >= ring.reach[0] && i < ring.inner - ring.reach[1]) return x;
    BKMA_UNROLL
    for (int q = 0; q < widest_swept_band<T>; ++q) {
      if (i == ring.inner + q) x = found.values[q];
      if (i < ring.inner && q < ring.border)
        x -= ring.effects[q * ring.inner + i] * found.values[q];
    }
    return x;
  }

  close_ring<T> ring;
};

template <class T, class Op>
auto plain_sweep(const Op& op) {
  return sweep_work<T, program<Op, tuple<>, tuple<>>, tuple<>, false>{{op, {}, {}}, {}};
}

template <class T>
auto as_sweep(const add_border<T>& op, index length) {
  return plain_sweep<T>(border_sweep<T>{{}, op.border, length - 1});
}

template <class T>
auto as_sweep(const close_ring<T>& op, index /*length*/) {
  return plain_sweep<T>(ring_sweep<T>{{}, op});
}

template <class Work>
concept has_sweep_form = requires(const Work& work) { as_sweep(work.op, index{1}); };

}  // namespace bkma::detail
