#include "plots.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace vlasov {
namespace {

using charts::chart;
using charts::point;

constexpr index most_points = 4000;
constexpr index most_cells = 384;

index stride_to_fit(index count, index most) { return (count + most - 1) / most; }

/// The line with the fitted slope that touches the curve's top in the later half of the window.
std::vector<point> envelope(const std::vector<point>& curve, const fitted_wave& fit) {
  const double slope = fit.rate / std::numbers::ln10;
  const auto [from, to] = fit.window;
  double at_zero = -400;
  for (const point each : curve) {
    if (2 * each.x >= from + to && each.x <= to)
      at_zero = std::max(at_zero, each.y - slope * each.x);
  }
  return {{0, at_zero}, {curve.back().x, at_zero + slope * curve.back().x}};
}

double largest_size(const std::vector<std::vector<double>>& columns) {
  double largest = 0;
  for (const std::vector<double>& column : columns) {
    for (const double value : column) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

std::vector<std::vector<double>> less_their_mean(std::vector<std::vector<double>> columns) {
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    double sum = 0;
    for (const std::vector<double>& column : columns) sum += column[row];
    for (std::vector<double>& column : columns)
      column[row] -= sum / static_cast<double>(columns.size());
  }
  return columns;
}

/// The logarithm of a size over time. Steps that did not record it are left out.
std::vector<point> curve_of(const plasma_case& run, const history& samples, double least,
                            const std::function<double(const sample&)>& size) {
  std::vector<point> curve;
  const index count = std::ssize(samples);
  for (index step = 0; step < count; step += stride_to_fit(count, most_points)) {
    const double value = size(samples[step]);
    if (!std::isnan(value))
      curve.push_back({run.time_at(step), std::log10(std::max(value, least))});
  }
  return curve;
}

charts::chart_axis time_axis(const plasma_case& run, const history& samples) {
  return {"time, in inverse plasma frequencies", 0, run.time_at(std::ssize(samples) - 1)};
}

}  // namespace

std::string field_plot(const plasma_case& run, const history& samples,
                       const std::optional<fitted_wave>& fit) {
  const std::vector<point> curve = curve_of(run, samples, 1e-20, [](const sample& each) {
    return std::hypot(each.mode_real, each.mode_imag);
  });
  const auto [lowest, highest] = std::ranges::minmax(curve, {}, &point::y);
  chart plot(
      fmt::format("The electric field at k = {:.4g}", run.k), time_axis(run, samples),
      {"amplitude of Ex", std::floor(lowest.y), std::floor(highest.y) + 1, charts::scale::powers});
  if (fit) plot.band(fit->window.from, fit->window.to, "the times that were fitted");
  plot.curve(curve, "#1b6ca8", false, "simulation");
  if (fit) {
    const std::string theory =
        fmt::format(" (linear theory: {:.5f}, {:.5f})", run.theory.imag(), run.theory.real());
    plot.curve(envelope(curve, *fit), "#d1541f", true,
               fmt::format("fit: rate {:.5f}, frequency {:.5f}{}", fit->rate, fit->frequency,
                           run.has_theory() ? theory : ""));
  }
  return plot.svg();
}

std::string conservation_plot(const plasma_case& run, const history& samples) {
  constexpr double rounding = 1e-17;
  const auto sizes = [](const char* label) {
    return charts::chart_axis{label, std::log10(rounding), 0, charts::scale::powers};
  };
  chart drifts("What the equations conserve", time_axis(run, samples), sizes("relative change"));
  // The first step that has all quantities. That of a format 1 file may be the last of all.
  const sample& first =
      *std::ranges::find_if(samples.begin(), samples.end() - 1,
                            [](const sample& each) { return !std::isnan(each.entropy); });
  const auto add = [&](const char* label, const char* colour, const auto& member,
                       const sample& from) {
    drifts.curve(
        curve_of(run, samples, rounding,
                 [&](const sample& each) {
                   return std::abs(std::invoke(member, each) / std::invoke(member, from) - 1);
                 }),
        colour, false, label);
  };
  add("mass", "#1b6ca8", &sample::mass, samples[0]);
  add("total energy", "#d1541f", &sample::total_energy, samples[0]);
  add("L2 norm", "#2a8a4a", &sample::l2_norm, samples[0]);
  add("entropy", "#8a4aa8", &sample::entropy, first);
  const double usual_momentum = std::sqrt(2 * first.mass * first.kinetic_energy);
  drifts.curve(curve_of(run, samples, rounding,
                        [&](const sample& each) {
                          return std::hypot(each.momentum[0] - first.momentum[0],
                                            each.momentum[1] - first.momentum[1]) /
                                 usual_momentum;
                        }),
               "#777777", true, "momentum, over the root of twice mass times kinetic energy");

  chart negative("Negative f, which interpolation makes", time_axis(run, samples), sizes("-min f"));
  negative.curve(curve_of(run, samples, rounding, [](const sample& each) { return -each.min_f; }),
                 "#1b6ca8", false, "the size of the most negative value");
  return charts::stacked({drifts, negative});
}

void phase_plot::add_row(index position, std::span<const double> row) {
  const index in_column = run_.y.points * stride_to_fit(run_.x.points, most_cells);
  const bool starts_column = position % in_column == 0;
  const index stride = stride_to_fit(kind_.vx.points, most_cells);
  if (starts_column) {
    columns_.emplace_back();
    least_.emplace_back(stride_to_fit(kind_.vx.points, stride));
  }
  for (index first = 0; first < kind_.vx.points; first += stride) {
    const index merged = std::min(stride, kind_.vx.points - first);
    const auto values = row.subspan(first * kind_.vy.points, merged * kind_.vy.points);
    double& least = least_.back()[first / stride];
    least = std::min(least, std::ranges::min(values));
    if (!starts_column) continue;
    columns_.back().push_back(std::reduce(values.begin(), values.end()) * kind_.vy.spacing /
                              static_cast<double>(merged));
  }
}

std::vector<chart> phase_plot::charts_at(double time) const {
  const std::vector<std::vector<double>> ripple = less_their_mean(columns_);
  const double peak = largest_size(columns_);
  const double swing = largest_size(ripple);
  // A faint wave would not show beside the Maxwellians.
  const bool faint = swing < 0.02 * peak;
  const std::string f = kind_.name.empty() ? "f" : "f of " + kind_.name;
  const auto plane = [&](const std::string& title) {
    const double edge = kind_.vx.length() / 2;
    return chart(fmt::format("{} at time {:g}", title, time),
                 {"x, in Debye lengths", 0, run_.x.length()},
                 {"vx, in thermal speeds", -edge, edge});
  };
  std::vector<chart> all{plane(f + (run_.dims == 1 ? "" : " at y = 0, integrated over vy,") +
                               (faint ? " less its mean over x," : ""))};
  faint ? all[0].image(ripple, -swing, swing) : all[0].image(columns_, 0, peak);
  if (const double deepest = largest_size(least_); deepest > 0)
    all.emplace_back(plane("Where " + f + " is negative")).image(least_, -deepest, deepest);
  return all;
}

std::string svg_of(const std::vector<phase_plot>& plots, double time) {
  std::vector<chart> all;
  for (const phase_plot& each : plots)
    std::ranges::move(each.charts_at(time), std::back_inserter(all));
  return charts::stacked(all);
}

}  // namespace vlasov
