// All that a weight depends on, but for the event and the PDFs. default.yaml explains each number.
#pragma once

#include "transfer.hpp"

#include <bkma/ops/vegas.hpp>

namespace bkma::mem {

struct particle_masses {
  double top;
  double higgs;
  double z;
  double w;
  double b;
  double tau;
  double tau_hadrons;
};

struct branching_fractions {
  double higgs_to_taus;
  double z_to_leptons;
  double w_to_lepton;
  double w_to_jets;
  double tau_to_lepton;
};

struct acceptance {
  BKMA_FN bool holds(const momentum& p) const { return p.pt() > pt && std::fabs(p.eta()) < eta; }

  double pt;
  double eta;
};

/// Objects that no particle of the hard process explains. They fall exponentially from the cut.
struct stray_objects {
  double rate;
  double pt_slope;
};

struct model {
  double tau_to_hadrons() const { return 1 - 2 * branching.tau_to_lepton; }

  double collision_energy;
  double scale;
  double alpha_s;
  particle_masses masses;
  branching_fractions branching;

  acceptance lepton_cuts;
  acceptance tau_cuts;
  acceptance jet_cuts;
  transfer_function light_jet;
  transfer_function b_jet;
  transfer_function hadronic_tau;
  transfer_function lepton_as_tau;
  recoil_resolution recoil;

  double lepton_as_tau_rate;
  stray_objects fake_leptons;
  stray_objects extra_jets;

  vegas_options integration;
};

}  // namespace bkma::mem
