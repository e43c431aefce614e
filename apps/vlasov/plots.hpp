#pragma once

#include "common/chart.hpp"
#include "fit.hpp"

#include <span>

namespace vlasov {

/// The size of the field's mode over time, with its fit, as SVG.
std::string field_plot(const plasma_case& run, const history& samples,
                       const std::optional<fitted_wave>& fit);

/// How far the conserved quantities have drifted, and how negative f has become, as SVG.
std::string conservation_plot(const plasma_case& run, const history& samples);

/// Gathers the plane of x and vx from the distribution's rows: in 2D2V, at y = 0 and over all vy.
class phase_plot {
 public:
  phase_plot(const plasma_case& run, const species& kind) : run_(run), kind_(kind) {}

  void add_row(index position, std::span<const double> row);
  /// One of f, and one of where it is negative, if it is anywhere.
  std::vector<charts::chart> charts_at(double time) const;

 private:
  const plasma_case& run_;
  const species& kind_;
  std::vector<std::vector<double>> columns_;
  /// The same cells' least values, at any y and vy.
  std::vector<std::vector<double>> least_;
};

std::string svg_of(const std::vector<phase_plot>& plots, double time);

}  // namespace vlasov
