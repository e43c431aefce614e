// Factorises a banded matrix with no row exchanges, into the tables of its two sweeps. If that is
// not safe, the tables make the sweeps change nothing.
#pragma once

#include "band_matrix.hpp"

namespace bkma::detail {

/// Where the tables lie in one array of numbers, for lines of `length` points.
struct sweep_tables {
  sweep_tables(index length, int band, int border)
      : backward(round_up(length * (band + 1), 4)),
        effects(backward + length * band),
        from_ends(effects + length * border),
        size(from_ends + index{3} * border * border) {}

  /// The forward sweep's comes first.
  index backward;
  index effects;
  index from_ends;
  index size;
};

template <class T, int Band>
struct factorise_band {
  using Real = real_of<T>;

  /// A row's entries at first. They then become the terms of its two sweeps.
  struct row {
    factor_row<T, Band, true> forward;
    factor_row<T, Band, false> backward;
  };

  /// How a state that enters a sweep grows and fades.
  struct memory {
    Real gain = 1;
    /// The most rows that it takes to lose a quarter of its digits.
    index quarter = 0;
  };

  /// Pieces of a line multiply their factors together. Past this gain, that may overflow.
  static constexpr Real most_gain = 0x1p60;
  static constexpr Real rounding = std::numeric_limits<Real>::epsilon();

  BKMA_FN index inner() const { return layout.size - border; }

  BKMA_FN void operator()(auto& team, index /*item*/, span<row> rows, span<T> effects) const {
    team.loop(inner(), [&](index i) { rows[i] = entries_of(i); });
    team.once([&] { findings[finding::needs_exchanges] = can_sweep && eliminate(rows) ? 0 : 1; });
    if (findings[finding::needs_exchanges] == 0) {
      check_memory(team, rows);
      team.loop(border,
                [&](index q) { find_effect(rows, {&effects[q * inner()], inner(), 1}, q); });
      team.once([&] {
        if (border > 0 && !weigh_ends(effects)) findings[finding::needs_exchanges] = 1;
      });
    }
    write_tables(team, rows, effects, findings[finding::needs_exchanges] != 0);
  }

  BKMA_FN row entries_of(index i) const {
    const auto entry = [&](int offset) {
      return within(i + offset, inner()) ? layout.entry(stored, i, offset) : T{0};
    };
    row own;
    for (int k = 0; k < Band; ++k) {
      own.forward.terms[k] = entry(-1 - k);
      own.backward.terms[k] = entry(1 + k);
    }
    own.forward.terms[Band] = entry(0);
    return own;
  }

  /// False if that is not safe.
  BKMA_FN bool eliminate(span<row> rows) const {
    row above[Band] = {};
    bool safe = true;
    for (index i = 0; i < rows.size(); ++i) {
      row own = rows[i];
      T entries[2 * Band + 1];
      for (int c = 0; c <= 2 * Band; ++c) {
        entries[c] = c < Band    ? own.forward.terms[Band - 1 - c]
                     : c == Band ? own.forward.terms[Band]
                                 : own.backward.terms[c - Band - 1];
      }
      const auto before = [&](int k, int c) { return above[k].backward.terms[c]; };
      safe = eliminate_row<Band>(entries, before, pivots) && safe;
      own.forward.terms[Band] = entries[Band];
      for (int k = 0; k < Band; ++k) {
        own.forward.terms[k] = 0 - entries[Band - 1 - k] * above[k].forward.terms[Band];
        own.backward.terms[k] = entries[Band + 1 + k];
      }
      for (int k = Band - 1; k > 0; --k) above[k] = above[k - 1];
      rows[i] = above[0] = own;
    }
    return safe;
  }

  /// A sweep cannot gain if each row's factors add up to 1 at most, which is quick to see.
  BKMA_FN void check_memory(auto& team, span<row> rows) const {
    const index gaining = team.sum(rows.size(), [&](index i) {
      Real down = 0;
      Real up = 0;
      for (int k = 0; k < Band; ++k) {
        down += magnitude(rows[i].forward.terms[k]);
        up += magnitude(rows[i].backward.terms[k]);
      }
      return index{greater(down, up) > 1};
    });
    if (gaining == 0 && fade_rounding == 0) return;
    team.once([&] {
      const index last = rows.size() - 1;
      memory found;
      follow<true>(found, rows.size(), [&](index i) { return rows[i].forward; });
      follow<false>(found, rows.size(), [&](index i) { return rows[last - i].backward; });
      if (!(found.gain <= most_gain)) findings[finding::needs_exchanges] = 1;
      // Any five quarters' rows hold four whole ones.
      findings[finding::fade] = found.gain <= 16 ? 5 * found.quarter : unbounded;
    });
  }

  /// Sweeps the unit states, and starts them afresh whenever they have faded by a quarter.
  template <bool Forward, class RowAt>
  BKMA_FN void follow(memory& found, index count, const RowAt& row_at) const {
    using sweep = serial_band_sweep<T, Band, Forward>;
    const Real faded = std::sqrt(std::sqrt(greater(fade_rounding, Real{rounding}))) / 4;
    typename sweep::state states[Band];
    for (index i = 0, run = 0; i < count; ++i) {
      Real size = 0;
      for (int k = 0; k < Band; ++k) {
        for (int m = 0; run == 0 && m < Band; ++m) states[k].last[m] = m == k ? 1 : 0;
        sweep::push(states[k], 0, row_at(i));
        for (int m = 0; m < Band; ++m) size += magnitude(states[k].last[m]) / Band;
      }
      found = {greater(found.gain, size), greater(found.quarter, ++run)};
      if (size <= faded) run = 0;
    }
  }

  /// The entry of a row in the column of the border's unknown q.
  BKMA_FN T in_border(index i, index q) const {
    const index ahead = inner() + q - i;
    const index offset = ahead <= Band ? ahead : ahead - layout.size;
    return offset < -Band ? 0 : layout.entry(stored, i, static_cast<int>(offset));
  }

  /// Solves the inner rows for a column of the border.
  BKMA_FN void find_effect(span<row> rows, span<T> x, index q) const {
    using down = serial_band_sweep<T, Band, true>;
    using up = serial_band_sweep<T, Band, false>;
    typename down::state y{};
    for (index i = 0; i < x.size(); ++i) {
      down::push(y, i < Band || i + Band >= x.size() ? in_border(i, q) : 0, rows[i].forward);
      x[i] = y.last[0] * rows[i].forward.terms[Band];
    }
    typename up::state z{};
    for (index i = x.size() - 1; i >= 0; --i) {
      up::push(z, x[i], rows[i].backward);
      x[i] = z.last[0];
    }
  }

  /// Solves the border's rows for its unknowns, in terms of the points that `close_ring` reads.
  /// False if that is not safe.
  BKMA_FN bool weigh_ends(span<T> effects) const {
    T* weights = tables + at.from_ends;
    const int reads = 3 * border;
    T square[Band][Band] = {};
    Real largest[Band] = {};
    for (int r = 0; r < border; ++r) {
      Real taken = 0;
      for (int m = 0; m < reads; ++m) weights[r * reads + m] = m == 2 * border + r ? 1 : 0;
      for (int offset = -border; offset <= border; ++offset) {
        const T entry = layout.entry(stored, inner() + r, offset);
        const index column = layout.column_of(inner() + r, offset);
        largest[r] = greater(largest[r], magnitude(entry));
        if (column >= inner()) {
          square[r][column - inner()] += entry;
          continue;
        }
        weights[r * reads + (offset > 0 ? column : column - inner() + 2 * border)] = 0 - entry;
        for (int q = 0; q < border; ++q) {
          square[r][q] -= entry * effects[q * inner() + column];
          taken += magnitude(entry * effects[q * inner() + column]);
        }
      }
      if (pivots.swamps(largest[r], taken)) return false;
    }
    for (int q = 0; q < border; ++q) {
      const T pivot = square[q][q];
      if (pivots.is_lost(magnitude(pivot), largest[q]) || !std::isfinite(magnitude(1 / pivot)))
        return false;
      for (int c = 0; c < border; ++c) square[q][c] /= pivot;
      for (int m = 0; m < reads; ++m) weights[q * reads + m] /= pivot;
      for (int r = 0; r < border; ++r) {
        const T factor = square[r][q];
        for (int c = 0; r != q && c < border; ++c) {
          if (pivots.swamps(largest[r], magnitude(factor * square[q][c]))) return false;
          square[r][c] -= factor * square[q][c];
        }
        for (int m = 0; r != q && m < reads; ++m)
          weights[r * reads + m] -= factor * weights[q * reads + m];
      }
    }
    return true;
  }

  BKMA_FN void write_tables(auto& team, span<row> rows, span<T> effects, bool idle) const {
    team.loop(length, [&](index i) {
      row own{};
      own.forward.terms[Band] = 1;
      if (i < inner() && !idle) own = rows[i];
      for (int k = 0; k <= Band; ++k) tables[i * (Band + 1) + k] = own.forward.terms[k];
      for (int k = 0; k < Band; ++k) tables[at.backward + i * Band + k] = own.backward.terms[k];
    });
    if (border == 0) return;
    team.loop(idle ? 0 : effects.size(), [&](index k) { tables[at.effects + k] = effects[k]; });
    team.loop(idle ? 3 * border * border : 0, [&](index k) {
      tables[at.from_ends + k] = k % (3 * border) == 2 * border + k / (3 * border) ? 1 : 0;
    });
    const index half = inner() / 2;
    const index head = idle ? 0 : reach_of(team, effects, 0, 1, half);
    const index tail = idle ? 0 : reach_of(team, effects, inner() - 1, -1, inner() - half);
    team.once([&] {
      findings[finding::head] = head;
      findings[finding::tail] = tail;
    });
  }

  /// How many of `count` points, from `first` on in one direction, hold all effects that matter.
  BKMA_FN index reach_of(auto& team, span<T> effects, index first, index way, index count) const {
    return team.reduce(
        count, index{0},
        [&](index k) {
          Real size = 0;
          for (int q = 0; q < border; ++q)
            size += magnitude(effects[q * inner() + first + way * k]);
          return size < greater(fade_rounding, Real{rounding}) / 16 ? 0 : k + 1;
        },
        [](index a, index b) { return greater(a, b); });
  }

  void for_each_address(auto& visit) const { visit(stored); }

  band_layout layout;
  band_sides<span<const T>> stored;
  /// False for a matrix that is too wide, or a ring that is too short.
  bool can_sweep;
  int border;
  index length;
  /// If not 0, find the rows after which a state is under this share of itself.
  Real fade_rounding;
  T* tables;
  index* findings;
  sweep_tables at{length, Band, border};
  pivot_test<Real> pivots{layout.size};
};

}  // namespace bkma::detail
