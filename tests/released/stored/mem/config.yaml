# Every key of the release, and no value that is its default.
collision_energy: 13130
pdf: toy_pdf.dat
scale: 237.855
alpha_s: 0.113403
masses:
  top: 174.73
  higgs: 126.25
  z: 92.0999
  w: 81.2232
  b: 4.747
  tau: 1.79477
  tau_hadrons: 0.78275
branching:
  higgs_to_taus: 0.063327
  z_to_leptons: 0.034037
  w_to_lepton: 0.10908
  w_to_jets: 0.68276
  tau_to_lepton: 0.17776
cuts:
  lepton: {pt: 10.1, eta: 2.525}
  tau: {pt: 20.2, eta: 2.323}
  jet: {pt: 25.25, eta: 2.424}
transfer:
  light_jet:
    core: {response: 1.01, noise: 3.03, stochastic: 0.808, constant: 0.0505}
    tail: {response: 0.9595, noise: 5.05, stochastic: 1.414, constant: 0.101}
    tail_share: 0.1515
  b_jet:
    core: {response: 0.9898, noise: 3.03, stochastic: 0.808, constant: 0.0505}
    tail: {response: 0.8282, noise: 5.05, stochastic: 1.414, constant: 0.1212}
    tail_share: 0.2525
  hadronic_tau:
    core: {response: 1.01, noise: 1.01, stochastic: 0.303, constant: 0.0404}
    tail: {response: 0.9292, noise: 2.02, stochastic: 0.606, constant: 0.101}
    tail_share: 0.1515
  lepton_as_tau:
    core: {response: 1.01, noise: 1.01, stochastic: 0.202, constant: 0.0303}
    tail: {response: 0.909, noise: 2.02, stochastic: 0.505, constant: 0.1212}
    tail_share: 0.202
recoil: {sigma_x: 20.2, sigma_y: 20.2, correlation: 0.1}
lepton_as_tau_rate: 0.0101
fake_leptons: {rate: 0.00101, pt_slope: 12.12}
extra_jets: {rate: 0.606, pt_slope: 40.4}
integration:
  points: 3000
  warm_up: 2
  iterations: 4
  seed: 9
