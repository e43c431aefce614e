// Solves lines whose narrow matrices need no row exchanges. It leaves any other line as it is,
// which it knows by the end of the way down, and marks it as unsafe.
#pragma once

#include "band_rows.hpp"

namespace bkma::detail {

/// `Source` is `rows_from_arrays` or `rows_through_scratch`.
template <class T, int Band, class Source>
struct solve_in_order {
  static constexpr team_kind suits = Source::suits;
  static constexpr int registers = 255;
  /// Once eliminated, a row in scratch has the factors of its later unknowns, and then its
  /// right-hand side, whose place its own unknown takes.
  static constexpr int terms = Band + 1;
  static constexpr int together = Source::together;
  static constexpr int granule = (Band + together - 1) / together * together;
  using held_rows = chunk_rows<T, Source::row_values>;
  using line_start = typename Source::line_start;

  /// `unsafe` counts each line's unsafe rows, in a type that keeps the loops vectorised.
  BKMA_FN void operator()(auto& team, index item, span<T> held, span<line_start> starts,
                          span<real_of<T>> unsafe) const {
    const auto width = static_cast<int>(walk.cut.width);
    const held_rows all{&held[index{Band} * Source::row_values * width], width};
    walk.for_each_set(item, bands.count, [&](index first, index lines) {
      team.loop(lines, [&](index k) {
        starts[k] = Source::start_of(bands, first + k);
        unsafe[k] = 0;
      });
      walk.for_each_turn([&](const walk_turn& turn) {
        const int rows = (turn.steps + together - 1) / together * together;
        team.loop(lines, [&](index k) { enter(all.of(k), rows, turn, item, k); });
        Source::fetch(team, bands, all, turn, first, lines);
        for (int row = 0; row < rows; row += together)
          team.loop(lines, [&](index k) {
            eliminate(all.of(k), row, turn.begin + row, starts[k], unsafe[k]);
          });
        if (!turn.returns) return;
        for (int row = rows - together; row >= 0; row -= together)
          team.loop(lines, [&](index k) {
            substitute(all.of(k), row, turn.begin + row, starts[k], unsafe[k] == 0);
          });
        Source::deliver(team, bands, all, turn, first, lines, unsafe);
      });
      team.loop(lines, [&](index k) {
        bands.unsafe[first + k] = unsafe[k] > 0 ? 1 : 0;
        if (!bands.singular_rows.empty()) bands.singular_rows[first + k][0] = -1;
      });
    });
  }

  /// Fills the rows before the chunk, and the unknowns after it, from what the last turn has left.
  BKMA_FN void enter(const held_rows& held, int rows, const walk_turn& turn, index item,
                     index k) const {
    for (int r = 0; !turn.is_first && r < Band; ++r) held(rows + r, Band) = held(r, Band);
    BKMA_UNROLL
    for (int v = 0; v < Band * terms; ++v) {
      T& value = held(v / terms - Band, v % terms);
      if (turn.chunk == 0) {
        value = 0;
      } else if (turn.is_first) {
        value = held(static_cast<int>(walk.cut.chunk) + v / terms - Band, v % terms);
        if (!turn.returns) walk.state_at(item, turn.chunk, k)[v] = value;
      } else {
        value = walk.state_at(item, turn.chunk, k)[v];
      }
    }
    for (int r = 0; turn.is_first && r < Band; ++r) held(rows + r, Band) = 0;
  }

  BKMA_FN void eliminate(const held_rows& held, int row, index i, const line_start& line,
                         real_of<T>& unsafe) const {
    band_rows<T, Band, together> rows;
    Source::load(rows, bands, held, row, i, line);
    auto& [entries, right] = rows;
    T done[Band + together][terms];
    BKMA_UNROLL
    for (int v = 0; v < Band * terms; ++v)
      done[v / terms][v % terms] = held(row + v / terms - Band, v % terms);
    bool safe = true;
    BKMA_UNROLL
    for (int r = 0; r < together; ++r) {
      const auto above = [&](int k, int c) { return done[Band + r - 1 - k][c]; };
      safe = eliminate_row<Band>(entries[r], above, bands.pivots) && safe;
      BKMA_UNROLL
      for (int k = Band - 1; k >= 0; --k) right[r] -= entries[r][Band - 1 - k] * above(k, Band);
      BKMA_UNROLL
      for (int c = 0; c < terms; ++c)
        held(row + r, c) = done[Band + r][c] =
            c < Band ? entries[r][Band + 1 + c % Band] : right[r] * entries[r][Band];
    }
    unsafe += safe ? 0 : 1;
  }

  BKMA_FN void substitute(const held_rows& held, int row, index i, const line_start& line,
                          bool is_safe) const {
    // The rows before these read only so many of their unknowns.
    constexpr int first_rows = together < Band ? together : Band;
    T unknowns[together + Band];
    BKMA_UNROLL
    for (int r = together + Band - 1; r >= 0; --r) {
      unknowns[r] = held(row + r, Band);
      BKMA_UNROLL
      for (int c = Band - 1; c >= 0; --c) {
        if (r < together) unknowns[r] += held(row + r, c) * unknowns[r % together + 1 + c];
      }
    }
    BKMA_UNROLL
    for (int r = 0; r < first_rows; ++r) held(row + r, Band) = unknowns[r];
    if (is_safe) Source::store(unknowns, bands, i, line);
  }

  void for_each_address(auto& visit) const { visit(bands); }

  line_bands<T> bands;
  line_walk<T> walk;
  team_size members{walk.cut.width};
};

}  // namespace bkma::detail
