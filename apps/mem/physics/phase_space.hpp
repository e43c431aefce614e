// The whole phase space of a top pair and perhaps a boson, with no transverse momentum in all.
#pragma once

#include "model.hpp"

namespace bkma::mem {

struct collision {
  /// The top, the antitop and the boson.
  momentum products[3];
  /// Times a `production`, this integrates to the cross section.
  double volume;
};

/// From seven numbers between 0 and 1. A `boson_mass` of zero means that there is no boson.
BKMA_FN collision collision_at(const double* u, const model& given, double boson_mass) {
  const double top = given.masses.top;
  const double threshold = 2 * top + boson_mass;
  // This favours high masses, where the forward peaks would otherwise set the largest weight.
  constexpr double power = 0.7;
  const double mass = threshold * std::pow(u[0], -power);
  if (mass >= given.collision_energy) return {};
  const double widest = std::log(given.collision_energy / mass);
  // The PDFs vanish at both ends of the rapidity, and so does this density.
  const double angle = std::asin(2 * u[1] - 1);
  const double rapidity = widest * 2 / pi * angle;
  momentum pair{mass * std::cosh(rapidity), 0, 0, mass * std::sinh(rapidity)};
  collision found{{}, power * squared(mass) / u[0] * widest * 4 / (pi * std::cos(angle))};
  if (boson_mass > 0) {
    const double pair_mass = 2 * top + u[4] * (mass - threshold);
    two_bodies first = split(pair, pair_mass, boson_mass, direction(u[5], u[6]));
    found.volume *= 2 * pair_mass * (mass - threshold) * first.volume;
    found.products[2] = first.second;
    pair = first.first;
  }
  two_bodies tops = split(pair, top, top, direction(u[2], u[3]));
  found.products[0] = tops.first;
  found.products[1] = tops.second;
  found.volume *= tops.volume;
  return found;
}

}  // namespace bkma::mem
