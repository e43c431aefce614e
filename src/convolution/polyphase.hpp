// Resampling by a ratio, as an operator for `for_each`.
//
// A period is a stretch of a line whose `inputs` points give `outputs` results, after which the
// weights repeat. An item holds some periods of some lines, with a row for each place in a period:
//
//     staged[row][period][line]
//
// Along a row, all results then have the same weights and read neighbouring values, on any axis.
#pragma once

#include <bkma/core/line_table.hpp>
#include <bkma/core/strip.hpp>
#include <bkma/core/team_size.hpp>

namespace bkma::detail {

/// Neighbouring results of a period that are summed together, as they read nearly the same points.
inline constexpr int block_phases = 4;

template <class T>
struct alignas(16) phase_weights {
  T of[block_phases];
};

struct polyphase_sizes {
  /// The first point that a block reads in period 0.
  BKMA_FN index first_point(index block) const {
    const index place = block * block_phases * down + lead - (taps - 1);
    return place > 0 ? divide_up(place, up) : place / up;
  }

  index up;
  index down;
  index lead;
  index taps;
  index inputs;
  index outputs;
  /// A block reads `terms` points. Only the first and last `ramp` are not read by all its phases.
  int terms;
  int ramp;

  /// What an item takes.
  int lines;
  int periods;
  int blocks;
  /// Its rows of old values, and the further periods that those need.
  int rows;
  int halo;
  int pitch;
  int results_pitch;
};

template <class T>
struct polyphase_filter {
  static constexpr int registers = 96;
  /// Each member pays for finding its rows, so a few with long strips do best.
  static constexpr team_size members{128};

  /// An item's part of an array. Row r of period q is point `origin + q * period + r`.
  template <class V>
  struct part {
    const line_table<V>& table;
    index first_line;
    int lines;
    index origin;
    index period;
    int rows;
    int pitch;
    bool interleaves;
  };

  BKMA_FN void operator()(auto& team, index item, span<T> staged, span<T> results) const {
    const index first_block = by_block_sets.take_digit(item) * sizes.blocks;
    const index early_lines = by_line_sets.take_digit(item);
    const index first_period = by_segments.take_digit(item) * sizes.periods;
    const index first_line = (early_lines + item) * sizes.lines;
    const auto lines = static_cast<int>(lesser<index>(sizes.lines, all_lines - first_line));
    const auto periods = static_cast<int>(lesser<index>(sizes.periods, all_periods - first_period));
    const index first_phase = first_block * block_phases;
    const auto phases = static_cast<int>(
        lesser<index>(index{sizes.blocks} * block_phases, sizes.outputs - first_phase));
    const index base = first_points[first_block];

    load(team,
         {input, first_line, lines, first_period * sizes.inputs + base, sizes.inputs, sizes.rows,
          sizes.pitch, interleaves},
         periods + sizes.halo, &staged[0]);
    team.strips(divide_up(phases, block_phases), index{periods} * lines,
                strip_of<T, 2 * block_phases>{}, [&](index block, const auto& strip) {
                  sum_block(strip, &staged[0], lines,
                            static_cast<int>(first_points[first_block + block] - base),
                            weights + (first_block + block) * sizes.terms,
                            &results[block * block_phases * sizes.results_pitch]);
                });
    store(team,
          {output, first_line, lines, first_period * sizes.outputs + first_phase, sizes.outputs,
           phases, sizes.results_pitch, output_interleaves},
          periods, &results[0]);
  }

  /// One row of one line: its place in the scratch, its line, and its point in the item's period 0.
  template <class V>
  struct series {
    int at;
    span<V> line;
    index point;
  };

  /// They are numbered so that neighbours are adjacent in the array.
  template <class V>
  BKMA_FN static series<V> series_of(const part<V>& held, index number) {
    const auto inner = static_cast<unsigned>(held.interleaves ? held.lines : held.rows);
    const auto high = static_cast<int>(static_cast<unsigned>(number) / inner);
    const auto low = static_cast<int>(static_cast<unsigned>(number) % inner);
    const int row = held.interleaves ? high : low;
    const int line = held.interleaves ? low : high;
    return {row * held.pitch + line, held.table[held.first_line + line], held.origin + row};
  }

  /// How many of the first periods end before this point.
  template <class V>
  BKMA_FN static int periods_before(const part<V>& held, index point, int periods) {
    const index room = point - held.origin - held.rows;
    if (room >= (periods - 1) * held.period) return periods;
    return room < 0 ? 0 : static_cast<int>(room / held.period) + 1;
  }

  /// Copies the periods that lie inside the lines, and then fills the others point by point.
  BKMA_FN void load(auto& team, const part<const T>& held, int periods, T* staged) const {
    const int last = periods_before(held, length, periods);
    const int first =
        held.origin >= 0
            ? 0
            : static_cast<int>(lesser<index>(divide_up(-held.origin, held.period), last));
    const index count = index{held.rows} * held.lines;
    team.copy(
        count, last - first,
        [&](index k) {
          return span<T>(staged + series_of(held, k).at + first * held.lines, last - first,
                         held.lines);
        },
        [&](index k) {
          series<const T> own = series_of(held, k);
          return span<const T>(&own.line[own.point + first * held.period], last - first,
                               held.period * own.line.stride());
        });
    if (last - first == periods) return;
    team.loop(periods - (last - first), count, [&](index edge, index k) {
      series<const T> own = series_of(held, k);
      const index period = edge < first ? edge : edge + last - first;
      const index i = own.point + period * held.period;
      staged[own.at + period * held.lines] = within(i, length) ? own.line[i] : 0;
    });
  }

  BKMA_FN void store(auto& team, const part<T>& held, int periods, const T* results) const {
    const int whole = periods_before(held, output_length, periods);
    const index count = index{held.rows} * held.lines;
    team.copy(
        count, whole,
        [&](index k) {
          series<T> own = series_of(held, k);
          return span<T>(&own.line[own.point], whole, held.period * own.line.stride());
        },
        [&](index k) { return span<const T>(results + series_of(held, k).at, whole, held.lines); });
    if (whole == periods) return;
    team.loop(count, [&](index k) {
      series<T> own = series_of(held, k);
      const index i = own.point + whole * held.period;
      if (i < output_length) own.line[i] = results[own.at + whole * held.lines];
    });
  }

  template <class Strip>
  BKMA_FN void sum_block(const Strip& strip, const T* staged, int lines, int skipped,
                         const phase_weights<T>* next, T* results) const {
    typename Strip::values sums[block_phases];
    BKMA_UNROLL
    for (auto& sum : sums) sum.fill(0);
    int row = skipped % sizes.rows;
    staged += row * sizes.pitch + skipped / sizes.rows * lines;
    const int to_next_period = lines - (sizes.rows - 1) * sizes.pitch;
    // A weight of 0 beside the filter must not take a NaN to a result that it does not reach.
    auto add_term = [&](bool is_ramp) {
      typename Strip::values old;
      strip.read(old, staged, 1);
      phase_weights<T> own = *next++;
      BKMA_UNROLL
      for (int k = 0; k < block_phases; ++k) {
        if (!is_ramp || own.of[k] != 0) sums[k].add_product(own.of[k], old);
      }
      row = row + 1 == sizes.rows ? 0 : row + 1;
      staged += row == 0 ? to_next_period : sizes.pitch;
    };
    const int ramp = lesser(sizes.ramp, sizes.terms / 2);
    const int plain = 2 * sizes.ramp < sizes.terms ? sizes.terms - 2 * ramp : 0;
    BKMA_DETAIL_NO_UNROLL
    for (int left = ramp; left > 0; --left) add_term(true);
    BKMA_DETAIL_UNROLL_TWICE
    for (int left = plain; left > 0; --left) add_term(false);
    BKMA_DETAIL_NO_UNROLL
    for (int left = sizes.terms - ramp - plain; left > 0; --left) add_term(true);
    BKMA_UNROLL
    for (int k = 0; k < block_phases; ++k)
      strip.write(sums[k], results + k * sizes.results_pitch, 1);
  }

  void for_each_address(auto& visit) const { visit(input, output); }

  polyphase_sizes sizes;
  line_table<const T> input;
  line_table<T> output;
  index length;
  index output_length;
  index all_lines;
  index all_periods;
  /// Neighbouring lines are nearer in memory than a line's neighbouring points.
  bool interleaves;
  bool output_interleaves;
  const phase_weights<T>* weights;
  /// Each block's `first_point`, which takes a division.
  const index* first_points;
  divisor by_block_sets;
  /// Items that follow each other take neighbouring lines if those interleave. Otherwise this is 1.
  divisor by_line_sets;
  divisor by_segments;
};

}  // namespace bkma::detail
