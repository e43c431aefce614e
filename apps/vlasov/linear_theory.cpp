#include "linear_theory.hpp"

#include "failure.hpp"

#include <optional>

namespace vlasov {
namespace {

using complex = std::complex<double>;
using std::numbers::inv_sqrtpi;
using std::numbers::pi;

/// Fried and Conte's Z. The trapezoid rule errs by exp(-(pi / h)^2) once the pole's share is added,
/// and its nodes straddle the pole.
complex plasma_dispersion(complex zeta) {
  constexpr double h = 0.5;
  const double offset = std::remainder(zeta.real() + h / 2, h);
  complex sum = 0;
  for (int n = -13; n <= 13; ++n) {
    const double node = offset + n * h;
    sum += std::exp(-node * node) / (node - zeta);
  }
  sum *= h * inv_sqrtpi;
  if (zeta.imag() >= pi / h) return sum;
  const complex residue = complex(0, 2 / inv_sqrtpi) * std::exp(-zeta * zeta);
  return sum + residue / (1 + std::exp(2 * pi * zeta.imag() / h));
}

/// The dielectric function over its derivative.
complex newton_step(const std::vector<species>& plasma, double k, complex omega) {
  complex value = 1;
  complex slope = 0;
  for (const species& kind : plasma) {
    for (const population& each : kind.populations) {
      const double width = std::sqrt(2 * kind.variance_of(each));
      const complex zeta = (omega / k - each.speed) / width;
      const complex z = plasma_dispersion(zeta);
      const complex response = 1.0 + zeta * z;
      const double strength = each.density * kind.charge * kind.charge / (k * k * each.temperature);
      value += strength * response;
      slope += strength * (z - 2.0 * zeta * response) / (k * width);
    }
  }
  return value / slope;
}

std::optional<complex> root_near(const std::vector<species>& plasma, double k, complex omega) {
  for (int iteration = 0; iteration < 50; ++iteration) {
    const complex step = newton_step(plasma, k, omega);
    omega -= step;
    if (std::abs(step) < 1e-8) return omega;
  }
  return std::nullopt;
}

/// Around each population's drift, as far out as the species' own plasma frequency.
std::vector<complex> guesses_for(const species& kind, double k) {
  const double own = std::abs(kind.charge) / std::sqrt(kind.mass);
  std::vector<complex> guesses;
  for (const population& each : kind.populations) {
    const double spread = k * std::sqrt(kind.variance_of(each));
    for (int along = -12; along <= 12; ++along) {
      const double frequency = k * each.speed + along * (1.2 * own + 2 * spread) / 12;
      for (const double rate : {0.3 * own, 0.03 * own, -spread, -2 * spread})
        guesses.emplace_back(frequency, rate);
    }
  }
  return guesses;
}

}  // namespace

complex dominant_wave(const std::vector<species>& plasma, double k) {
  std::optional<complex> best;
  for (const species& kind : plasma) {
    for (const complex guess : guesses_for(kind, k)) {
      const std::optional<complex> root = root_near(plasma, k, guess);
      if (root && (!best || root->imag() > best->imag())) best = root;
    }
  }
  if (!best) fail("linear theory finds no wave with k = {} in this plasma; try a larger k", k);
  return {std::abs(best->real()), best->imag()};
}

}  // namespace vlasov
