// Narrow-width changes of variable. Each rebuilds a parent from what is known of its daughters.
// Its weight turns their measure into the parent's d3p/2E times the probability of this decay.
// That measure is d3p/2E for a daughter that is given whole, dΩ/2 for one of which only the
// direction is given, and du for a variable from 0 to 1. A weight of zero means no solution.
#pragma once

#include "model.hpp"

namespace bkma::mem {

/// t → b W → b f f'. Spin is averaged over, so the tops' decays are not correlated.
class top_decay {
 public:
  BKMA_FN explicit top_decay(const particle_masses& masses)
      : w2_(squared(masses.w)),
        b_mass_(masses.b),
        b_dot_w_((squared(masses.top) - w2_ - squared(masses.b)) / 2) {
    // Over all decays, b·f is even within half this of half of b·W.
    const double range = std::sqrt(squared(b_dot_w_) - w2_ * squared(b_mass_));
    const double mean_amplitude = amplitude(b_dot_w_ / 2) - squared(range) / 12;
    const double volume = pi * range / squared(masses.top) * (pi / 2);
    norm_ = 1 / (mean_amplitude * volume);
  }

  /// |M|² up to a constant, from the product of the b with the charged lepton or down-type quark.
  BKMA_FN double amplitude(double b_dot_down) const {
    return (b_dot_down + w2_ / 2) * (b_dot_w_ - b_dot_down);
  }

  BKMA_FN double largest_amplitude() const { return amplitude((b_dot_w_ - w2_ / 2) / 2); }

  /// The two masses leave the neutrino an ellipse, and `turn` goes round it.
  BKMA_FN weighted with_neutrino(const momentum& lepton, const momentum& b, double turn) const {
    weighted top = complete(lepton, b, turn);
    return {top.p, top.weight * amplitude(b.dot(lepton))};
  }

  BKMA_FN weighted with_lost_quark(const momentum& quark, const momentum& b, double turn) const {
    weighted top = complete(quark, b, turn);
    return {top.p, top.weight * either_quark(b.dot(quark))};
  }

  struct solved_jets {
    weighted top;
    double quark_length;
    double b_length;
  };

  /// The W's mass fixes the other quark's energy, and then the top's fixes the b's.
  BKMA_FN solved_jets with_jets(const momentum& quark, const momentum& other_direction,
                                const momentum& b_direction) const {
    momentum other = other_direction.with(1);
    const double opening = 2 * quark.dot(other);
    if (opening <= 0) return {};
    other = other * (w2_ / opening);
    momentum w = quark + other;
    const double along = w.along(b_direction.with(1));
    const double across = squared(w.e) - squared(along);
    const double discriminant = squared(b_dot_w_) - squared(b_mass_) * across;
    // A second root needs a W of some TeV.
    if (discriminant <= 0 || w.e * b_mass_ >= b_dot_w_) return {};
    const double root = std::sqrt(discriminant);
    const double length = (b_dot_w_ * along + w.e * root) / across;
    momentum b = b_direction.with(length, b_mass_);
    const double jacobian = squared(other.e) / w2_ * squared(length) / (2 * root);
    return {{w + b, norm_ * jacobian * either_quark(b.dot(quark))}, other.e, length};
  }

 private:
  BKMA_FN double either_quark(double b_dot_quark) const {
    return amplitude(b_dot_quark) + amplitude(b_dot_w_ - b_dot_quark);
  }

  /// Writes the unseen daughter as parts along `seen`, along another light-like vector in the plane
  /// of `seen` and `b`, and across both.
  BKMA_FN weighted complete(const momentum& seen, const momentum& b, double turn) const {
    const double product = b.dot(seen);
    if (product <= 0) return {};
    const double lean = squared(b_mass_) / (2 * product);
    momentum opposite = b - seen * lean;
    const double on_seen = (b_dot_w_ - product - lean * w2_ / 2) / product;
    if (on_seen <= 0) return {};
    const double pt = seen.pt();
    momentum polar = momentum{0, seen.x * seen.z, seen.y * seen.z, 0 - pt * pt} * (1 / seen.e);
    momentum azimuthal{0, 0 - seen.y, seen.x, 0};
    momentum across = (polar * std::cos(2 * pi * turn) + azimuthal * std::sin(2 * pi * turn)) *
                      (std::sqrt(on_seen * w2_) / pt);
    momentum unseen = seen * (on_seen - across.dot(opposite) / product) +
                      opposite * (w2_ / (2 * product)) + across;
    return {b + seen + unseen, norm_ * 2 * pi / (8 * product)};
  }

  double w2_;
  double b_mass_;
  double b_dot_w_;
  double norm_ = 0;
};

/// Unpolarised taus that are fast enough for their daughters to keep their direction. The weights
/// are for d`share`, the part of the tau's momentum that is seen.
BKMA_FN weighted tau_behind_lepton(const momentum& lepton, double share) {
  const double spectrum = (1 - share) * (5 + 5 * share - 4 * squared(share)) / 3;
  return {lepton * (1 / share), spectrum / squared(share)};
}

BKMA_FN double least_hadron_share(const particle_masses& masses) {
  return squared(masses.tau_hadrons / masses.tau);
}

BKMA_FN weighted tau_behind_hadrons(const momentum& hadrons, double share,
                                    const particle_masses& masses) {
  return {hadrons * (1 / share), 1 / ((1 - least_hadron_share(masses)) * squared(share))};
}

/// The boson's mass fixes the product of the two shares.
BKMA_FN weighted boson_behind_taus(double mass, const momentum& lepton, const momentum& hadrons,
                                   const particle_masses& masses, double u) {
  const double product = 2 * lepton.dot(hadrons) / squared(mass);
  if (product <= 0 || product >= 1) return {};
  const double logarithm = std::log(std::fmax(product, least_hadron_share(masses)));
  const double hadron_share = std::exp(u * logarithm);
  const double lepton_share = product / hadron_share;
  weighted first = tau_behind_lepton(lepton, lepton_share);
  weighted second = tau_behind_hadrons(hadrons, hadron_share, masses);
  const double jacobian = (0 - logarithm) * product / squared(mass);
  return {first.p + second.p, first.weight * second.weight * jacobian / (pi / 2)};
}

/// The boson's mass fixes the other lepton's energy.
BKMA_FN weighted boson_behind_leptons(double mass, const momentum& lepton,
                                      const momentum& other_direction) {
  momentum other = other_direction.with(1);
  const double opening = 2 * lepton.dot(other);
  if (opening <= 0) return {};
  other = other * (squared(mass) / opening);
  return {lepton + other, squared(other.e / mass) / (pi / 2)};
}

}  // namespace bkma::mem
