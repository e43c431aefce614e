#include "moments.hpp"

#include "quick_logarithm.hpp"

#include <bkma/pattern/for_each.hpp>

namespace vlasov {
namespace {

/// What the two ways to integrate share. An item is a position, whose velocities lie together.
struct box_of_velocities {
  BKMA_FN const double* at(index position) const {
    return values + position * vx.points * vy.points;
  }

  /// Adding the magnitude doubles a positive value, and cancels any other, in one instruction.
  BKMA_FN double twice_f_log_f(double f) const { return (f + std::fabs(f)) * log2(f); }

  BKMA_FN void store(index position, const moments& sums) const {
    const double cell = vx.spacing * vy.spacing;
    integrals[position] = {cell * sums.density,
                           cell * sums.flux_x,
                           cell * sums.flux_y,
                           cell * sums.squared_speed,
                           cell * sums.squared_f,
                           cell * sums.f_log_f / 2,
                           sums.least};
  }

  const double* values;
  /// The box's own parts of the axes.
  axis vx;
  axis vy;
  moments* integrals;
  quick_logarithm log2;
};

/// For a CPU, whose vectors each take neighbouring points, whichever rows those are in.
struct integrate_in_lanes : box_of_velocities {
  static constexpr bkma::team_kind suits = bkma::team_kind::solo;
  static constexpr int lanes = 16;

  struct lane_sums {
    double row[lanes];
    double column[lanes];
    double density[lanes];
    double flux_x[lanes];
    double flux_y[lanes];
    double squared_speed[lanes];
    double squared_f[lanes];
    double f_log_f[lanes];
    double least[lanes];
  };

  BKMA_FN void operator()(auto& /*team*/, index position) const {
    lane_sums each{};
    for (int k = 0; k < lanes; ++k) {
      const index row = k / vy.points;
      each.row[k] = static_cast<double>(row);
      each.column[k] = static_cast<double>(k % vy.points);
      each.least[k] = HUGE_VAL;
    }
    const index count = vx.points * vy.points;
    const double* f = at(position);
    for (index k = 0; k < count / lanes; ++k) add(each, f + k * lanes, lanes);
    add(each, f + count / lanes * lanes, static_cast<int>(count % lanes));
    moments sums = moments::none();
    for (int k = 0; k < lanes; ++k)
      sums =
          sums + moments{each.density[k],   each.flux_x[k],  each.flux_y[k], each.squared_speed[k],
                         each.squared_f[k], each.f_log_f[k], each.least[k]};
    store(position, sums);
  }

  BKMA_FN void add(lane_sums& each, const double* f, int count) const {
    const index whole_rows = lanes / vy.points;
    const auto columns = static_cast<double>(vy.points);
    const auto rows_on = static_cast<double>(whole_rows);
    const double columns_on = lanes - rows_on * columns;
    for (int k = 0; k < count; ++k) {
      const double x = vx.first + each.row[k] * vx.spacing;
      const double y = vy.first + each.column[k] * vy.spacing;
      each.density[k] += f[k];
      each.flux_x[k] += x * f[k];
      each.flux_y[k] += y * f[k];
      each.squared_speed[k] += (x * x + y * y) * f[k];
      each.squared_f[k] += f[k] * f[k];
      each.f_log_f[k] += twice_f_log_f(f[k]);
      each.least[k] = f[k] < each.least[k] ? f[k] : each.least[k];
      const double wraps = each.column[k] + columns_on < columns ? 0 : 1;
      each.column[k] += columns_on - wraps * columns;
      each.row[k] += rows_on + wraps;
    }
  }
};

/// For a GPU. Each thread sums its own strand of the velocities in a plain loop. As the terms of a
/// `reduce`, several runs would be in registers at once, and too few threads would fit.
struct integrate_in_strands : box_of_velocities {
  static constexpr bkma::team_kind suits = bkma::team_kind::wide;
  static constexpr int strands = 128;
  /// So many points along vx are loaded together.
  static constexpr int run = 8;
  static constexpr int registers = 96;

  template <int Length>
  struct points {
    double values[Length];
    index row;
    index column;
  };

  BKMA_FN void operator()(auto& team, index position, bkma::span<moments> of_strands) const {
    const index left = vx.points % run;
    team.loop(strands, [&](index strand) {
      moments sums = moments::none();
      add_runs<run>(sums, at(position), 0, vx.points / run, strand);
      add_runs<1>(sums, at(position), vx.points - left, left, strand);
      of_strands[strand] = sums;
    });
    moments sums = team.reduce(
        strands, moments::none(), [&](index strand) { return of_strands[strand]; },
        [](const moments& one, const moments& other) { return one + other; });
    team.once([&] { store(position, sums); });
  }

  /// Each column has `runs` from its point `first` on. A strand has every so-manieth of them all.
  template <int Length>
  BKMA_FN void add_runs(moments& sums, const double* f, index first, index runs,
                        index strand) const {
    const auto columns = static_cast<unsigned>(vy.points);
    const auto count = static_cast<unsigned>(runs * vy.points);
    const auto load = [&](unsigned number) {
      points<Length> loaded{{}, first + index{number / columns} * Length, number % columns};
      const double* from = f + loaded.row * vy.points + loaded.column;
      BKMA_UNROLL
      for (int k = 0; k < Length; ++k, from += vy.points) loaded.values[k] = *from;
      return loaded;
    };
    auto number = static_cast<unsigned>(strand);
    if (number >= count) return;
    // The next run is on its way while this one is summed.
    for (points<Length> next = load(number); number < count;) {
      const points<Length> current = next;
      number += strands;
      if (number < count) next = load(number);
      sums = sums + moments_of(current);
    }
  }

  template <int Length>
  BKMA_FN moments moments_of(const points<Length>& given) const {
    moments sums = moments::none();
    // With velocities in cells from the first point's, their factors are constants.
    double flux = 0;
    double squared = 0;
    BKMA_UNROLL
    for (int k = 0; k < Length; ++k) {
      const double value = given.values[k];
      sums.density += value;
      flux += k * value;
      squared += k * k * value;
      sums.squared_f += value * value;
      sums.f_log_f += twice_f_log_f(value);
      sums.least = k == 0 || value < sums.least ? value : sums.least;
    }
    const double x = vx.first + static_cast<double>(given.row) * vx.spacing;
    const double y = vy.first + static_cast<double>(given.column) * vy.spacing;
    flux *= vx.spacing;
    sums.flux_x = x * sums.density + flux;
    sums.flux_y = y * sums.density;
    sums.squared_speed =
        x * (sums.flux_x + flux) + vx.spacing * vx.spacing * squared + y * sums.flux_y;
    return sums;
  }

  bkma::team_size members{strands};
};

bkma::plan plan_moments(const species& kind, const phase_block& values, moments* integrals) {
  const auto own = [&](const axis& whole, int along) {
    const block& part = values.place.on[static_cast<std::size_t>(along)];
    return axis{part.count, whole.at(part.first), whole.spacing};
  };
  const box_of_velocities given{values.f.data(), own(kind.vx, vx_axis), own(kind.vy, vy_axis),
                                integrals, quick_logarithm()};
  const auto positions = bkma::items(values.place.positions());
  if (!values.on.limits().gpu)
    return bkma::make_plan(values.on, positions, bkma::for_each_step(integrate_in_lanes{given}));
  return bkma::make_plan(
      values.on, positions,
      bkma::for_each_step(integrate_in_strands{given},
                          bkma::scratch<moments>(integrate_in_strands::strands)));
}

}  // namespace

box_moments::box_moments(const species& kind, const phase_block& values)
    : integrals_(values.on, {values.place.positions()}),
      plan_(plan_moments(kind, values, integrals_.data())) {}

}  // namespace vlasov
