# The configuration of bkma-mem. A file of your own needs only the entries that it changes.
# Energies, momenta and masses are in GeV.

collision_energy: 13000
pdf: NNPDF23_lo_as_0130_qed  # an LHAPDF6 set's name or folder, or one member's .dat file
scale: 235.5                 # of the PDFs, for every hypothesis
alpha_s: 0.11228             # at that scale

masses:
  top: 173       # also sets its Yukawa coupling
  higgs: 125
  z: 91.188
  w: 80.419
  b: 4.7
  tau: 1.777
  tau_hadrons: 0.775  # of what is seen of a hadronic tau

# These only scale the weights. A hypothesis with a factor of zero is not integrated.
branching:
  higgs_to_taus: 0.0627
  z_to_leptons: 0.0337  # this and the other leptonic ones are for each flavour
  w_to_lepton: 0.108
  w_to_jets: 0.676
  tau_to_lepton: 0.176  # all other taus are hadronic

# An object counts if its pt is above this and its |eta| below.
cuts:
  lepton: {pt: 10, eta: 2.5}
  tau: {pt: 20, eta: 2.3}
  jet: {pt: 25, eta: 2.4}

# A true momentum p is measured in the core or, with the chance tail_share, in the tail. Each is
# a Gaussian with the mean response * p and the variance noise^2 + stochastic^2 * p + (constant * p)^2.
# These are round numbers of the size that LHC detectors have. Fit your own.
transfer:
  light_jet:
    core: {response: 1, noise: 3, stochastic: 0.8, constant: 0.05}
    tail: {response: 0.95, noise: 5, stochastic: 1.4, constant: 0.1}
    tail_share: 0.15
  b_jet:
    core: {response: 0.98, noise: 3, stochastic: 0.8, constant: 0.05}
    tail: {response: 0.82, noise: 5, stochastic: 1.4, constant: 0.12}
    tail_share: 0.25
  hadronic_tau:
    core: {response: 1, noise: 1, stochastic: 0.3, constant: 0.04}
    tail: {response: 0.92, noise: 2, stochastic: 0.6, constant: 0.1}
    tail_share: 0.15
  lepton_as_tau:
    core: {response: 1, noise: 1, stochastic: 0.2, constant: 0.03}
    tail: {response: 0.9, noise: 2, stochastic: 0.5, constant: 0.12}
    tail_share: 0.2

# The resolution of the recoil, which is minus the sum of the missing momentum and the objects.
recoil: {sigma_x: 20, sigma_y: 20, correlation: 0}

# The chance that an electron or a muon passes for a hadronic tau.
lepton_as_tau_rate: 0.01

# Objects from outside the hard process: how many an event has, and how their pt falls from the cut.
fake_leptons: {rate: 0.001, pt_slope: 12}
extra_jets: {rate: 0.6, pt_slope: 40}

# VEGAS, for each assignment of an event's objects under each hypothesis.
integration:
  points: 4096   # in an iteration
  warm_up: 3     # iterations that only adapt the grid
  iterations: 3  # those that count
  seed: 0
