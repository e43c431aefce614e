#include "detector.hpp"

#include <fmt/core.h>

namespace bkma::mem {
namespace {

const transfer_function* transfer_of(int code, const model& given) {
  const int kind = std::abs(code);
  if (kind == code::tau_hadrons) return &given.hadronic_tau;
  if (kind == code::lepton_as_tau) return &given.lepton_as_tau;
  if (kind == code::bottom) return &given.b_jet;
  return kind < code::bottom || kind == code::gluon ? &given.light_jet : nullptr;
}

}  // namespace

observation observe(const std::vector<particle>& particles) {
  observation seen;
  for (const particle& each : particles) {
    const int kind = std::abs(each.code);
    const int charge = each.code > 0 ? -1 : 1;
    if (kind == code::electron || kind == code::muon) {
      seen.objects.push_back(
          {kind == code::muon ? object_kind::muon : object_kind::electron, charge, each.p});
    } else if (kind == code::tau_hadrons || kind == code::lepton_as_tau) {
      seen.objects.push_back({object_kind::tau, charge, each.p});
    } else if (kind <= code::bottom || kind == code::gluon) {
      seen.objects.push_back(
          {kind == code::bottom ? object_kind::b_jet : object_kind::light_jet, 0, each.p});
    } else if (kind == code::electron + 1 || kind == code::muon + 1 || kind == code::tau_neutrino) {
      seen.missing = seen.missing + each.p;
    } else if (kind == code::tau) {
      if (seen.problem.empty()) seen.problem = "has an undecayed tau; --smear SEED decays it";
    } else if (kind != code::photon) {
      seen.problem = fmt::format(
          "has a particle {} that is neither decayed nor a parton or a lepton", each.code);
    }
  }
  return seen;
}

void decay_tau(const particle& tau, bool to_lepton, const model& given, dice& random,
               std::vector<particle>& daughters) {
  const double mass = given.masses.tau;
  const momentum parent = tau.p.with(tau.p.length(), mass);
  const int sign = tau.code > 0 ? 1 : -1;
  momentum seen{};
  if (to_lepton) {
    // Michel's spectrum, in units of the largest energy.
    double share = random.uniform();
    while (!random.chance(squared(share) * (3 - 2 * share))) share = random.uniform();
    seen = (random.any_direction() * (share * mass / 2)).boosted(parent * (1 / mass));
    daughters.push_back({sign * (random.chance(0.5) ? code::electron : code::muon), seen});
  } else {
    seen = split(parent, given.masses.tau_hadrons, 0, random.any_direction()).first;
    daughters.push_back({sign * code::tau_hadrons, seen});
  }
  daughters.push_back({code::tau_neutrino, parent - seen});
}

observation smear(const std::vector<particle>& particles, const model& given, dice& random) {
  std::vector<particle> stable;
  for (const particle& each : particles) {
    if (each.p.length() == 0) continue;
    if (std::abs(each.code) == code::tau) {
      decay_tau(each, random.chance(1 - given.tau_to_hadrons()), given, random, stable);
    } else {
      stable.push_back(each);
    }
  }
  // What a measurement gains, the missing momentum loses, so the recoil has only its own error.
  const double first = random.normal();
  const double second = given.recoil.correlation * first +
                        std::sqrt(1 - squared(given.recoil.correlation)) * random.normal();
  momentum gained{0, given.recoil.sigma_x * first, given.recoil.sigma_y * second, 0};
  for (particle& each : stable) {
    const transfer_function* transfer = transfer_of(each.code, given);
    if (transfer == nullptr) continue;
    const response_peak& peak =
        random.chance(transfer->tail_share) ? transfer->tail : transfer->core;
    const double truth = each.p.length();
    const momentum measured =
        each.p.with(std::max(0.0, peak.response * truth + peak.width(truth) * random.normal()));
    gained = gained + measured - each.p;
    each.p = measured;
  }
  observation seen = observe(stable);
  seen.missing = seen.missing - gained;
  return seen;
}

}  // namespace bkma::mem
