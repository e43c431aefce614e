// From the particles of a generator to the objects of a detector.
#pragma once

#include "dice.hpp"
#include "observation.hpp"

namespace bkma::mem {

/// PDG codes, which are negative for antiparticles.
namespace code {
inline constexpr int down = 1;
inline constexpr int bottom = 5;
inline constexpr int electron = 11;
inline constexpr int muon = 13;
inline constexpr int tau = 15;
inline constexpr int tau_neutrino = 16;
inline constexpr int gluon = 21;
inline constexpr int photon = 22;
/// Ours, from the range that the PDG leaves to programs: all that is seen of a hadronic tau.
inline constexpr int tau_hadrons = 85;
/// Also ours: an electron or a muon that will pass for a tau.
inline constexpr int lepton_as_tau = 86;
}  // namespace code

struct particle {
  int code;
  momentum p;
};

/// What a perfect detector would report.
observation observe(const std::vector<particle>& particles);

/// The same after the taus have decayed, through the model's transfer functions.
observation smear(const std::vector<particle>& particles, const model& given, dice& random);

/// Adds the daughters of an unpolarised tau.
void decay_tau(const particle& tau, bool to_lepton, const model& given, dice& random,
               std::vector<particle>& daughters);

}  // namespace bkma::mem
