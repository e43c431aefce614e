#include "observation.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bkma::mem {

std::variant<event, std::string> select(const observation& seen, const model& given) {
  if (!seen.problem.empty()) return seen.problem;
  const auto passing = [&](std::initializer_list<object_kind> kinds, const acceptance& cuts) {
    std::vector<object> found;
    for (const object& each : seen.objects) {
      if (std::ranges::count(kinds, each.kind) > 0 && cuts.holds(each.p))
        found.push_back({each.kind, each.charge, each.p.with(each.p.length())});
    }
    std::ranges::sort(found, std::greater{}, [](const object& each) { return each.p.pt(); });
    return found;
  };
  const auto leptons = passing({object_kind::electron, object_kind::muon}, given.lepton_cuts);
  const auto taus = passing({object_kind::tau}, given.tau_cuts);
  const auto b_jets = passing({object_kind::b_jet}, given.jet_cuts);
  const auto light_jets = passing({object_kind::light_jet}, given.jet_cuts);
  if (leptons.size() != 2) return fmt::format("needs 2 leptons and has {}", leptons.size());
  if (taus.size() != 1) return fmt::format("needs 1 hadronic tau and has {}", taus.size());
  if (b_jets.size() != 2) return fmt::format("needs 2 b jets and has {}", b_jets.size());
  if (light_jets.empty()) return "needs a light jet and has 0";
  if (leptons[0].charge * leptons[1].charge * taus[0].charge == 0)
    return "a lepton or the tau has no charge";
  if (leptons[0].charge == taus[0].charge && leptons[1].charge == taus[0].charge)
    return "both leptons have the charge of the tau";

  event found{.leptons = {leptons[0].p, leptons[1].p},
              .lepton_charges = {leptons[0].charge, leptons[1].charge},
              .tau = taus[0].p,
              .tau_charge = taus[0].charge,
              .b_jets = {b_jets[0].p, b_jets[1].p},
              .missing = seen.missing};
  for (const object& jet : light_jets) {
    if (found.light_jet_count < most_light_jets) found.light_jets[found.light_jet_count++] = jet.p;
  }
  return found;
}

}  // namespace bkma::mem
