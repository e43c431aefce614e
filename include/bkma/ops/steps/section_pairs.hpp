// Two second-order sections as an operator for `sweep`, whose pieces run in parallel.
#pragma once

#include <bkma/core/fading.hpp>
#include <bkma/core/line_table.hpp>
#include <bkma/ops/steps/double_word.hpp>

namespace bkma::detail {

/// In transposed direct form II, as in SciPy, with a0 = 1.
template <class Real>
struct section {
  BKMA_FN Real filter(Real& first, Real& second, Real x) const {
    const Real y = b0 * x + first;
    first = b1 * x + second - a1 * y;
    second = b2 * x - a2 * y;
    return y;
  }

  /// How far its poles are from the unit circle: positive inside it, and negative outside.
  BKMA_FN Real stability() const { return lesser<Real>(1 - a2, 1 + a2 - std::fabs(a1)); }

  Real b0 = 1;
  Real b1 = 0;
  Real b2 = 0;
  Real a1 = 0;
  Real a2 = 0;
  /// Its output and its delays are this many times those of the caller's section.
  Real scale = 1;
};

template <class T>
struct delays {
  T of[4];
};

/// What a run of zeros does to the delays. With poles near 1 the entries are large and their terms
/// all but cancel, so in T alone the powers of a stable filter's matrix can grow without bound.
template <class T>
struct transition {
  /// For one zero.
  BKMA_FN static transition of(const section<T>& first, const section<T>& second) {
    transition made{};
    made.entries[0][0].high = 0 - first.a1;
    made.entries[1][0].high = 0 - first.a2;
    made.entries[2][2].high = 0 - second.a1;
    made.entries[3][2].high = 0 - second.a2;
    made.entries[0][1].high = made.entries[2][3].high = 1;
    made.entries[2][0].high = second.b1;
    made.entries[3][0].high = second.b2;
    made.entries[2][0].add_product(made.entries[2][2], second.b0);
    made.entries[3][0].add_product(made.entries[3][2], second.b0);
    return made;
  }

  BKMA_FN delays<T> operator()(const delays<T>& before) const {
    delays<T> after;
    BKMA_UNROLL
    for (int row = 0; row < 4; ++row) {
      double_word<T> sum{};
      BKMA_UNROLL
      for (int k = 0; k < 4; ++k) {
        // The second section's delays never reach the first's.
        if (k / 2 <= row / 2) sum.add_product(entries[row][k], before.of[k]);
      }
      after.of[row] = sum.rounded();
    }
    return after;
  }

  BKMA_FN double_word<T> entry_of_square(index row, index column) const {
    double_word<T> sum{};
    BKMA_UNROLL
    for (int k = 0; k < 4; ++k) {
      sum.add_product(entries[row][k], entries[k][column].high);
      sum.low += entries[row][k].high * entries[k][column].low;
    }
    return sum.normalised();
  }

  double_word<T> entries[4][4];
};

template <class T>
struct section_pair {
  BKMA_FN T filter(delays<T>& z, T x) const {
    return sections[1].filter(z.of[2], z.of[3], sections[0].filter(z.of[0], z.of[1], x));
  }

  section<T> sections[2];
  /// For runs of 1, 2, 4, ... zeros.
  transition<T> doublings[60];
};

/// Works in T on lines of `Stored`.
template <class Stored, class T>
struct filter_pair {
  /// A piece's effect on any delays: what it leaves from none, and the run that theirs must cross.
  struct piece {
    delays<T> from_rest;
    index length;
  };

  BKMA_FN delays<T> start(line_info line) const {
    delays<T> z{};
    BKMA_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (!entering[k / 2].empty())
        z.of[k] = entering[k / 2][line.number()][k % 2] * pair->sections[k / 2].scale;
    }
    return z;
  }

  BKMA_FN Stored step(delays<T>& z, Stored x, index /*i*/) const {
    return static_cast<Stored>(pair->filter(z, x));
  }

  BKMA_FN piece summarise(Stored x, index i) const {
    piece alone{};
    extend(alone, x, i);
    return alone;
  }

  BKMA_FN void extend(piece& run, Stored x, index /*i*/) const {
    pair->filter(run.from_rest, x);
    ++run.length;
  }

  BKMA_FN delays<T> advance(delays<T> z, const piece& run) const {
    BKMA_DETAIL_NO_UNROLL
    for (int level = 0; (run.length >> level) > 0; ++level) {
      if ((run.length >> level) % 2 == 1) z = pair->doublings[level](z);
    }
    BKMA_UNROLL
    for (int k = 0; k < 4; ++k) z.of[k] += run.from_rest.of[k];
    return z;
  }

  BKMA_FN piece combine(const piece& first, const piece& second) const {
    return {advance(first.from_rest, second), first.length + second.length};
  }

  BKMA_FN void finish(const delays<T>& z, line_info line) const {
    BKMA_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (!leaving[k / 2].empty())
        leaving[k / 2][line.number()][k % 2] = z.of[k] / pair->sections[k / 2].scale;
    }
  }

  void for_each_address(auto& visit) const {
    visit(entering[0], entering[1], leaving[0], leaving[1]);
  }

  const section_pair<T>* pair;
  line_table<const T> entering[2];
  line_table<T> leaving[2];
  /// A sweep with a `finish` is not cut where it fades, but its delays do settle in silence.
  fading fades;
};

}  // namespace bkma::detail
