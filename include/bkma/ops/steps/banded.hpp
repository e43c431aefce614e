// The trip that solves lines with one banded matrix, from the tables of its factors.
#pragma once

#include <bkma/core/complex.hpp>
#include <bkma/core/fading.hpp>
#include <bkma/core/line.hpp>
#include <bkma/core/point_table.hpp>
#include <bkma/core/team_size.hpp>

namespace bkma::detail {

/// The most diagonals on each side for which a solve is two sweeps. Complex numbers take twice
/// the registers, so their limit is lower.
template <class T>
inline constexpr int widest_swept_band = is_complex<T> ? 2 : 5;

/// One row of a triangular factor: what it takes from each of the last `Band` results, nearest
/// first. In the forward sweep the inverse of the row's pivot follows those.
template <class T, int Band, bool Forward>
struct alignas((Band + Forward) % 2 == 0 && sizeof(T) <= 8 ? 2 * sizeof(T) : sizeof(T)) factor_row {
  T terms[Band + Forward];
};

template <class T, int Band, bool Forward>
struct serial_band_sweep {
  /// The last results, nearest first. They are not yet divided by their pivots.
  struct state {
    T last[Band];
  };
  using row = factor_row<T, Band, Forward>;

  BKMA_FN state start() const { return {}; }
  BKMA_FN bool is_finite(const state& y) const { return std::isfinite(magnitude(y.last[0])); }

  /// The nearest result is added last, as each point waits for that one.
  BKMA_FN static void push(state& y, T sum, const row& factors) {
    BKMA_UNROLL
    for (int k = Band - 1; k >= 0; --k) {
      sum += factors.terms[k] * y.last[k];
      y.last[k] = k > 0 ? y.last[k > 0 ? k - 1 : 0] : sum;
    }
  }

  BKMA_FN T step(state& y, T x, index i) const {
    row factors = table[i];
    push(y, x, factors);
    if constexpr (Forward) {
      return y.last[0] * factors.terms[Band];
    } else {
      return y.last[0];
    }
  }

  point_table<row> table;
  fading fades;
};

template <class T, int Band, bool Forward>
struct combining_band_sweep : serial_band_sweep<T, Band, Forward> {
  using state = typename combining_band_sweep::serial_band_sweep::state;

  /// The state that a run of points leaves if zeros enter it, and what each number that enters adds
  /// to that.
  struct piece {
    state from_zero;
    state from_one[Band];
  };

  BKMA_FN piece summarise(T x, index i) const {
    piece run{};
    BKMA_UNROLL
    for (int k = 0; k < Band; ++k) run.from_one[k].last[k] = 1;
    extend(run, x, i);
    return run;
  }

  BKMA_FN void extend(piece& run, T x, index i) const {
    auto factors = this->table[i];
    this->push(run.from_zero, x, factors);
    BKMA_UNROLL
    for (int k = 0; k < Band; ++k) this->push(run.from_one[k], 0, factors);
  }

  BKMA_FN state advance(const state& y, const piece& run) const {
    return carried(y, run, run.from_zero);
  }

  BKMA_FN piece combine(const piece& first, const piece& second) const {
    piece both{advance(first.from_zero, second), {}};
    BKMA_UNROLL
    for (int k = 0; k < Band; ++k) both.from_one[k] = carried(first.from_one[k], second, {});
    return both;
  }

  BKMA_FN static state carried(const state& y, const piece& run, state sum) {
    BKMA_UNROLL
    for (int k = 0; k < Band * Band; ++k)
      sum.last[k % Band] += y.last[k / Band] * run.from_one[k / Band].last[k % Band];
    return sum;
  }
};

/// A summary grows as the square of the band. Past two diagonals it costs more than it gains.
template <class T, int Band, bool Forward>
using band_sweep = std::conditional_t<(Band <= 2), combining_band_sweep<T, Band, Forward>,
                                      serial_band_sweep<T, Band, Forward>>;

/// The last `border` unknowns of a periodic matrix are left out of its sweeps. This finds them from
/// the sweeps' results at the two ends, and then adds their effect to the `inner` unknowns.
template <class T>
struct close_ring {
  BKMA_FN void operator()(auto& team, span<T> x, span<T> unknowns) const {
    // These loads overlap the first phase.
    const index head = reach[0];
    const index tail = reach[1];
    team.loop(border, [&](index q) {
      T sum = 0;
      BKMA_DETAIL_NO_UNROLL
      for (int m = 0; m < 3 * border; ++m)
        sum += from_ends[3 * border * q + m] * x[m < border ? m : inner - 2 * border + m];
      unknowns[q] = sum;
    });
    team.loop(head + tail + border, [&](index k) {
      const index i = k < head ? k : inner - tail + (k - head);
      T& own = x[i];
      if (i >= inner) {
        own = unknowns[i - inner];
        return;
      }
      const T* effect = effects + i;
      T sum = own - *effect * unknowns[0];
      BKMA_DETAIL_NO_UNROLL
      for (int q = 1; q < border; ++q) sum -= *(effect += inner) * unknowns[q];
      own = sum;
    });
  }

  /// For each unknown of the border, the weights of the first `border` and last `2 border` points.
  const T* from_ends;
  const T* effects;
  /// At how many inner points the effects exceed rounding: from the start, and from the end.
  const index* reach;
  index inner;
  int border;
  point_count touches;
};

}  // namespace bkma::detail
