// The weight of one assignment, as a function on the unit cube. docs/mem.md has the formula.
#pragma once

#include "assignments.hpp"
#include "decays.hpp"

namespace bkma::mem {

/// The true tops and bosons behind measured objects, with the transfer functions in their weights.
struct parents {
  explicit parents(const model& given) : known(given), top(given.masses) {}

  BKMA_FN weighted leptonic_top(const weighted& lepton, const momentum& b_jet,
                                const double* u) const {
    weighted b = known.b_jet.truth_behind(b_jet, known.masses.b, u[0]);
    weighted found = top.with_neutrino(lepton.p, b.p, u[1]);
    return {found.p, found.weight * b.weight * lepton.weight};
  }

  BKMA_FN weighted hadronic_top(const assignment& seen, double u) const {
    weighted quark = known.light_jet.truth_behind(seen.jets[0], 0, u);
    top_decay::solved_jets found = top.with_jets(quark.p, seen.jets[1], seen.other_b);
    if (found.top.weight == 0) return {};
    return {found.top.p, found.top.weight * quark.weight *
                             known.light_jet.density(seen.jets[1], found.quark_length) *
                             known.b_jet.density(seen.other_b, found.b_length)};
  }

  BKMA_FN weighted top_with_lost_jet(const assignment& seen, const double* u,
                                     momentum& lost) const {
    weighted quark = known.light_jet.truth_behind(seen.jets[0], 0, u[0]);
    weighted b = known.b_jet.truth_behind(seen.other_b, known.masses.b, u[1]);
    weighted found = top.with_lost_quark(quark.p, b.p, u[2]);
    if (found.weight == 0) return {};
    lost = found.p - quark.p - b.p;
    const double chance =
        std::fabs(lost.eta()) < known.jet_cuts.eta
            ? known.light_jet.chance_below(known.jet_cuts.pt * lost.e / lost.pt(), lost.e)
            : 1;
    return {found.p, found.weight * quark.weight * b.weight * chance};
  }

  BKMA_FN weighted lone_tau(const momentum& measured, const double* u) const {
    weighted hadrons = known.hadronic_tau.truth_behind(measured, 0, u[0]);
    const double range = 1 - least_hadron_share(known.masses);
    weighted found = tau_behind_hadrons(hadrons.p, 1 - range * u[1], known.masses);
    return {found.p, found.weight * range * hadrons.weight};
  }

  BKMA_FN weighted boson_to_taus(double mass, const assignment& seen, const double* u) const {
    weighted hadrons = known.hadronic_tau.truth_behind(seen.tau, 0, u[0]);
    weighted found = boson_behind_taus(mass, seen.boson_lepton, hadrons.p, known.masses, u[1]);
    return {found.p, found.weight * hadrons.weight};
  }

  BKMA_FN weighted boson_to_leptons(double mass, const assignment& seen) const {
    weighted found = boson_behind_leptons(mass, seen.boson_lepton, seen.tau);
    if (found.weight == 0) return {};
    const double energy = found.p.e - seen.boson_lepton.e;
    return {found.p, found.weight * known.lepton_as_tau.density(seen.tau, energy)};
  }

  /// `hard` is the true momentum of all that the assignment's objects and neutrinos stand for.
  BKMA_FN double recoil(const assignment& seen, const momentum& hard) const {
    return known.recoil.density(seen.total.x - hard.x, seen.total.y - hard.y);
  }

  model known;
  top_decay top;
};

/// A leptonic top takes u[0] and u[1], the taus u[2] and u[3], and the hadronic top u[4], or with
/// a lost jet u[4] to u[6].
template <class Production>
struct tops_and_boson {
  BKMA_FN double operator()(const double* u, index item) const {
    const assignment& seen = assignments[item];
    weighted boson = to_taus ? behind.boson_to_taus(boson_mass, seen, u + 2)
                             : behind.boson_to_leptons(boson_mass, seen);
    if (boson.weight == 0) return 0;
    weighted leptonic = behind.leptonic_top({seen.lepton, 1}, seen.lepton_b, u);
    momentum lost{};
    weighted hadronic = seen.second_jet_is_lost ? behind.top_with_lost_jet(seen, u + 4, lost)
                                                : behind.hadronic_top(seen, u[4]);
    const double weight = boson.weight * leptonic.weight * hadronic.weight *
                          behind.recoil(seen, boson.p + leptonic.p + hadronic.p - lost);
    if (weight == 0) return 0;
    momentum products[] = {seen.lepton_is_positive ? leptonic.p : hadronic.p,
                           seen.lepton_is_positive ? hadronic.p : leptonic.p, boson.p};
    return weight * produce(products);
  }

  BKMA_FN std::uint64_t key(index item) const { return assignments[item].key; }

  const assignment* assignments;
  parents behind;
  Production produce;
  double boson_mass;
  bool to_taus;
};

/// Each top takes two variables, and the tau two.
template <class Production>
struct two_leptonic_tops {
  BKMA_FN double operator()(const double* u, index item) const {
    const assignment& seen = assignments[item];
    weighted first = behind.leptonic_top({seen.lepton, 1}, seen.lepton_b, u);
    weighted second = behind.leptonic_top(behind.lone_tau(seen.tau, u + 2), seen.other_b, u + 4);
    const double weight = first.weight * second.weight * behind.recoil(seen, first.p + second.p);
    if (weight == 0) return 0;
    momentum products[] = {seen.lepton_is_positive ? first.p : second.p,
                           seen.lepton_is_positive ? second.p : first.p};
    return weight * produce(products);
  }

  BKMA_FN std::uint64_t key(index item) const { return assignments[item].key; }

  const assignment* assignments;
  parents behind;
  Production produce;
};

}  // namespace bkma::mem
