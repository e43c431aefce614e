#include "assignments.hpp"

namespace bkma::mem {
namespace {

/// For d3p/2p, which is pt dpt dη dφ / 2.
double stray_density(const momentum& p, const stray_objects& strays, const acceptance& cuts) {
  return strays.rate * std::exp((cuts.pt - p.pt()) / strays.pt_slope) /
         (strays.pt_slope * p.pt() * 2 * pi * cuts.eta);
}

/// Indices of the light jets that a W made, with -1 for none.
std::vector<std::pair<int, int>> jets_of_w(int count, hypothesis tested) {
  if (tested == tt_fake) return {{-1, -1}};
  std::vector<std::pair<int, int>> pairs;
  for (int first = 0; first < count; ++first)
    for (int second = -1; second < first; ++second) pairs.emplace_back(first, second);
  return pairs;
}

}  // namespace

double branching_of(hypothesis tested, const model& given) {
  const branching_fractions& of = given.branching;
  if (tested == tt_fake) return squared(of.w_to_lepton) * given.tau_to_hadrons();
  const double tops = of.w_to_lepton * of.w_to_jets;
  if (tested == ttz_ll) return tops * of.z_to_leptons * given.lepton_as_tau_rate;
  return tops * (tested == tth ? of.higgs_to_taus : of.z_to_leptons) * of.tau_to_lepton *
         given.tau_to_hadrons();
}

std::vector<assignment> assignments_of(const event& measured, hypothesis tested,
                                       const model& given) {
  const double no_other_jet = std::exp(-given.extra_jets.rate);
  std::vector<assignment> found;
  for (const int partner : {0, 1}) {
    // The lepton that shares a parent with the tau, be it the boson or the top pair.
    if (measured.lepton_charges[partner] == measured.tau_charge) continue;
    const int of_top = tested == tt_fake ? partner : 1 - partner;
    const momentum& other_lepton = measured.leptons[1 - of_top];
    for (const auto& [first, second] : jets_of_w(measured.light_jet_count, tested)) {
      assignment each{.lepton = measured.leptons[of_top],
                      .lepton_is_positive = measured.lepton_charges[of_top] > 0,
                      .second_jet_is_lost = second < 0,
                      .tau = measured.tau,
                      .factor = branching_of(tested, given) * no_other_jet};
      if (tested == tt_fake) {
        // Half of the fakes have this charge, and half this flavour.
        each.factor *= stray_density(other_lepton, given.fake_leptons, given.lepton_cuts) / 4;
      } else {
        each.boson_lepton = other_lepton;
      }
      for (int jet = 0; jet < measured.light_jet_count; ++jet) {
        if (jet == first || jet == second) {
          each.jets[jet == first ? 0 : 1] = measured.light_jets[jet];
        } else {
          each.factor *= stray_density(measured.light_jets[jet], given.extra_jets, given.jet_cuts);
        }
      }
      each.total = measured.missing + each.lepton + each.boson_lepton + each.tau + each.jets[0] +
                   each.jets[1] + measured.b_jets[0] + measured.b_jets[1];
      for (const int b : {0, 1}) {
        each.lepton_b = measured.b_jets[b];
        each.other_b = measured.b_jets[1 - b];
        each.key = std::uint64_t{measured.key} << 16U | std::uint64_t{tested} << 8U | found.size();
        if (each.factor > 0) found.push_back(each);
      }
    }
  }
  return found;
}

}  // namespace bkma::mem
