#pragma once

#include "fit.hpp"

#include <span>

namespace vlasov {

/// The size of the field's mode over time, with its fit, as SVG.
std::string field_plot(const plasma_case& run, const history& samples,
                       const std::optional<fitted_wave>& fit);

/// Gathers the plane of x and vx from the distribution's rows: in 2D2V, at y = 0 and over all vy.
class phase_plot {
 public:
  explicit phase_plot(const plasma_case& run) : run_(run) {}

  void add_row(index position, std::span<const double> row);
  std::string svg(double time) const;

 private:
  const plasma_case& run_;
  std::vector<std::vector<double>> columns_;
};

}  // namespace vlasov
