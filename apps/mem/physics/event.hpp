#pragma once

#include "momentum.hpp"

namespace bkma::mem {

inline constexpr int most_light_jets = 4;

/// The measured objects of an event that can be weighed, all taken to be massless.
struct event {
  momentum leptons[2];
  int lepton_charges[2];
  momentum tau;
  int tau_charge;
  momentum b_jets[2];
  momentum light_jets[most_light_jets];
  int light_jet_count;
  /// Only its x and y mean anything.
  momentum missing;
  /// Picks its random numbers.
  std::uint32_t key;
};

}  // namespace bkma::mem
