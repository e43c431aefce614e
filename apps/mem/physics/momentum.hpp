// Four-momenta in GeV, with the beams along z.
#pragma once

#include <bkma/core/arithmetic.hpp>

#include <cmath>
#include <numbers>

namespace bkma::mem {

inline constexpr double pi = std::numbers::pi;

BKMA_FN double squared(double x) { return x * x; }

struct momentum {
  BKMA_FN momentum operator+(const momentum& p) const {
    return {e + p.e, x + p.x, y + p.y, z + p.z};
  }
  BKMA_FN momentum operator-(const momentum& p) const {
    return {e - p.e, x - p.x, y - p.y, z - p.z};
  }
  BKMA_FN momentum operator*(double k) const { return {e * k, x * k, y * k, z * k}; }

  BKMA_FN double along(const momentum& p) const { return x * p.x + y * p.y + z * p.z; }
  BKMA_FN double dot(const momentum& p) const { return e * p.e - along(p); }
  BKMA_FN double length() const { return std::sqrt(along(*this)); }
  BKMA_FN double pt() const { return std::sqrt(x * x + y * y); }
  BKMA_FN double eta() const { return std::asinh(z / pt()); }
  BKMA_FN double mass() const { return std::sqrt(dot(*this)); }

  /// A particle that goes this way, with another length of its three-momentum.
  BKMA_FN momentum with(double new_length, double new_mass = 0) const {
    const double k = new_length / length();
    return {std::sqrt(squared(new_length) + squared(new_mass)), x * k, y * k, z * k};
  }

  /// As seen where what was at rest has this four-velocity.
  BKMA_FN momentum boosted(const momentum& velocity) const {
    const double energy = velocity.e * e + along(velocity);
    const double k = (e + energy) / (1 + velocity.e);
    return {energy, x + k * velocity.x, y + k * velocity.y, z + k * velocity.z};
  }

  double e;
  double x;
  double y;
  double z;
};

BKMA_FN momentum massless(double pt, double eta, double phi) {
  return {pt * std::cosh(eta), pt * std::cos(phi), pt * std::sin(phi), pt * std::sinh(eta)};
}

/// Of unit energy, and even over the sphere if the arguments are even from 0 to 1.
BKMA_FN momentum direction(double height, double turn) {
  const double across = 2 * std::sqrt(height * (1 - height));
  return {1, across * std::cos(2 * pi * turn), across * std::sin(2 * pi * turn), 2 * height - 1};
}

struct two_bodies {
  momentum first;
  momentum second;
  /// The integral of d3p/2E for both, with four-momentum conserved.
  double volume;
};

/// The first daughter goes `towards` there in the parent's frame.
BKMA_FN two_bodies split(const momentum& parent, double first_mass, double second_mass,
                         const momentum& towards) {
  const double mass = parent.mass();
  const double energy = (squared(mass) + squared(first_mass) - squared(second_mass)) / (2 * mass);
  const double length = std::sqrt(std::fabs(squared(energy) - squared(first_mass)));
  momentum first = towards.with(length, first_mass).boosted(parent * (1 / mass));
  return {first, parent - first, pi * length / mass};
}

}  // namespace bkma::mem
