#include "plots.hpp"

#include "common/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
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

}  // namespace

std::string field_plot(const plasma_case& run, const history& samples,
                       const std::optional<fitted_wave>& fit) {
  std::vector<point> curve;
  const index count = std::ssize(samples);
  for (index step = 0; step < count; step += stride_to_fit(count, most_points)) {
    const double size = std::hypot(samples[step].mode_real, samples[step].mode_imag);
    curve.push_back({run.time_at(step), std::log10(std::max(size, 1e-20))});
  }
  const auto [lowest, highest] = std::ranges::minmax(curve, {}, &point::y);
  chart plot(
      fmt::format("The electric field at k = {:.4g}", run.k),
      {"time, in inverse plasma frequencies", 0, run.time_at(count - 1)},
      {"amplitude of Ex", std::floor(lowest.y), std::floor(highest.y) + 1, charts::scale::powers});
  if (fit) plot.band(fit->window.from, fit->window.to, "the times that were fitted");
  plot.curve(curve, "#1b6ca8", false, "simulation");
  if (fit) {
    plot.curve(envelope(curve, *fit), "#d1541f", true,
               fmt::format("fit: rate {:.5f}, frequency {:.5f} (linear theory: {:.5f}, {:.5f})",
                           fit->rate, fit->frequency, run.theory.imag(), run.theory.real()));
  }
  return plot.svg();
}

void phase_plot::add_row(index position, std::span<const double> row) {
  if (position % (run_.y.points * stride_to_fit(run_.x.points, most_cells)) != 0) return;
  std::vector<double>& column = columns_.emplace_back();
  const index stride = stride_to_fit(run_.vx.points, most_cells);
  for (index first = 0; first < run_.vx.points; first += stride) {
    const index merged = std::min(stride, run_.vx.points - first);
    const auto values = row.subspan(first * run_.vy.points, merged * run_.vy.points);
    column.push_back(std::reduce(values.begin(), values.end()) * run_.vy.spacing /
                     static_cast<double>(merged));
  }
}

std::string phase_plot::svg(double time) const {
  const std::vector<std::vector<double>> ripple = less_their_mean(columns_);
  const double peak = largest_size(columns_);
  const double swing = largest_size(ripple);
  // A faint wave would not show beside the Maxwellians.
  const bool faint = swing < 0.02 * peak;
  const double edge = run_.vx.length() / 2;
  chart plot(
      fmt::format("{}{} at time {:g}", run_.dims == 1 ? "f" : "f at y = 0, integrated over vy,",
                  faint ? " less its mean over x," : "", time),
      {"x, in Debye lengths", 0, run_.x.length()}, {"vx, in thermal speeds", -edge, edge});
  faint ? plot.image(ripple, -swing, swing) : plot.image(columns_, 0, peak);
  return plot.svg();
}

}  // namespace vlasov
