// The ways in which an event's objects can be the particles of a hypothesis.
#pragma once

#include "event.hpp"
#include "hypothesis.hpp"
#include "model.hpp"

namespace bkma::mem {

struct assignment {
  /// The daughters of one top. If the lepton is negative, that is the antitop.
  momentum lepton;
  momentum lepton_b;
  bool lepton_is_positive;
  /// The other top's. With `tt_fake` it has the tau in place of the jets.
  momentum other_b;
  momentum jets[2];
  bool second_jet_is_lost;
  /// The boson's.
  momentum boson_lepton;
  momentum tau;
  /// The missing momentum and all of the above: minus the measured recoil.
  momentum total;
  /// What does not vary in the integral: branching fractions, and the densities of stray objects.
  double factor;
  std::uint64_t key;
};

/// The branching fractions and the rate of leptons as taus, for one lepton flavour in each place.
double branching_of(hypothesis tested, const model& given);

std::vector<assignment> assignments_of(const event& measured, hypothesis tested,
                                       const model& given);

}  // namespace bkma::mem
