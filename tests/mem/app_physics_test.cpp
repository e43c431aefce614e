// The application's integrands against what is known in closed form, or from other programs.
#include "../../apps/mem/files/configuration.hpp"
#include "../../apps/mem/files/pdf_set.hpp"
#include "../../apps/mem/physics/integrands.hpp"
#include "../../apps/mem/physics/phase_space.hpp"
#include "../../apps/mem/physics/production.hpp"

#include <bkma/array.hpp>

#include <gtest/gtest.h>

#include <fstream>

namespace bkma::mem::physics_test {

constexpr double temperature = 40;

/// A particle with an exponential momentum, and its d3p/2E.
BKMA_FN weighted any_particle(double mass, const double* u) {
  const double length = (0 - temperature) * std::log(u[0]);
  momentum p = direction(u[1], u[2]).with(length, mass);
  return {p, 2 * pi * squared(length) / p.e * temperature / u[0]};
}

enum change : std::uint8_t {
  neutrino,
  lost_quark,
  two_jets,
  leptonic_tau,
  hadronic_tau,
  two_taus,
  two_leptons,
  jet_truth,
  recoil
};

/// Over all its decays, a parent's d3p/2E exp(-E/T) must come to 2π m T K1(m/T).
struct thermal_parent {
  BKMA_FN double operator()(const double* u, index item) const {
    if (item == jet_truth) return measured_anyhow(u);
    if (item == recoil)
      return behind.known.recoil.density(400 * u[0] - 200, 400 * u[1] - 200) * 400 * 400;
    weighted first = any_particle(0, u);
    weighted found = parent(item, first.p, u + 3);
    return first.weight * found.weight * std::exp(found.p.e / (0 - temperature));
  }

  BKMA_FN weighted parent(index item, const momentum& first, const double* u) const {
    const particle_masses& masses = behind.known.masses;
    weighted second = any_particle(item <= lost_quark ? masses.b : 0, u);
    const double range = 1 - least_hadron_share(masses);
    constexpr double sphere = 2 * pi;
    // Two quarks are counted in both orders.
    switch (item) {
      case neutrino: return scaled(behind.top.with_neutrino(first, second.p, u[3]), second.weight);
      case lost_quark:
        return scaled(behind.top.with_lost_quark(first, second.p, u[3]), second.weight / 2);
      case two_jets:
        return scaled(behind.top.with_jets(first, direction(u[0], u[1]), direction(u[2], u[3])).top,
                      sphere * sphere / 2);
      case leptonic_tau: return tau_behind_lepton(first, u[0]);
      case hadronic_tau: return scaled(tau_behind_hadrons(first, 1 - range * u[0], masses), range);
      case two_taus:
        return scaled(boson_behind_taus(masses.higgs, first, second.p, masses, u[3]),
                      second.weight);
      default: return scaled(boson_behind_leptons(masses.z, first, direction(u[0], u[1])), sphere);
    }
  }

  BKMA_FN static weighted scaled(const weighted& found, double factor) {
    return {found.p, found.weight * factor};
  }

  /// A b is measured somehow, unless its Gaussians reach below zero.
  BKMA_FN double measured_anyhow(const double* u) const {
    const transfer_function& transfer = behind.known.b_jet;
    weighted measured = any_particle(0, u);
    weighted truth = transfer.truth_behind(measured.p, behind.known.masses.b, u[3]);
    return measured.weight * truth.weight * std::exp(truth.p.e / (0 - temperature)) /
           (1 - transfer.chance_below(0, truth.p.length()));
  }

  parents behind;
};

TEST(mem_physics, each_change_of_variables_gives_a_known_volume) {
  const model given = configuration("", {"recoil.sigma_y=30", "recoil.correlation=0.6"}).values;
  const queue on;
  array<vegas_result> results(on, {recoil + 1});
  bkma::vegas<7>(on, thermal_parent{parents(given)}, results,
                 {.points = 100000, .warm_up = 3, .iterations = 3});
  const auto thermal = [](double mass) {
    return 2 * pi * mass * temperature * std::cyl_bessel_k(1.0, mass / temperature);
  };
  const particle_masses& of = given.masses;
  const double light = 2 * pi * squared(temperature);
  const double known[] = {thermal(of.top),   thermal(of.top), thermal(of.top), light, light,
                          thermal(of.higgs), thermal(of.z),   thermal(of.b),   1};
  int item = 0;
  for (const vegas_result& found : results.to_vector()) {
    EXPECT_NEAR(found.value / known[item], 1, 4 * found.error / known[item]) << "change " << item;
    EXPECT_LT(found.error / known[item], 0.005) << "change " << item;
    ++item;
  }
}

TEST(mem_physics, a_rebuilt_top_has_the_true_daughters) {
  const particle_masses masses = configuration().values.masses;
  const momentum top = massless(150, 0.7, 1).with(200, masses.top);
  const two_bodies b_and_w = split(top, masses.b, masses.w, direction(0.3, 0.6));
  const two_bodies pair = split(b_and_w.second, 0, 0, direction(0.8, 0.1));
  const top_decay decay(masses);
  EXPECT_NEAR((decay.with_jets(pair.first, pair.second, b_and_w.first).top.p - top).length(), 0,
              1e-9);
  double nearest = HUGE_VAL;
  for (int step = 0; step < 10000; ++step) {
    const momentum found = decay.with_neutrino(pair.first, b_and_w.first, step / 1e4).p;
    ASSERT_NEAR(found.mass(), masses.top, 1e-9);
    ASSERT_NEAR((found - b_and_w.first).mass(), masses.w, 1e-9);
    nearest = std::min(nearest, (found - top).length());
  }
  EXPECT_LT(nearest, 0.05);
}

TEST(mem_physics, pdfs_agree_with_lhapdf) {
  const configuration defaults;
  std::ifstream values("tests/mem/app_lhapdf_values.txt");
  values.ignore(1000, '\n').ignore(1000, '\n');
  for (const double scale : {91.188, 173.0, 235.5}) {
    const pdf_set set(defaults.pdf, scale);
    const tabulated_pdf table = set.tabulate(defaults.values);
    for (int row = 0; row < 42; ++row) {
      int parton = 0;
      double q = 0;
      double x = 0;
      double known = 0;
      ASSERT_TRUE(values >> q >> x >> parton >> known && q == scale);
      EXPECT_NEAR(set(parton, x) / known, 1, 1e-10);
      const parton_densities found = table.on_host().at(x);
      const double tabulated =
          parton == 21 ? found.gluon
                       : (parton > 0 ? found.quarks[parton - 1] : found.antiquarks[-parton - 1]);
      EXPECT_NEAR(tabulated, known, 1e-4 * std::abs(known) + 1e-7) << parton << " at " << x;
    }
  }
}

struct whole_cross_section {
  BKMA_FN double operator()(const double* u, index /*item*/) const {
    collision drawn = collision_at(u, given, given.masses.higgs);
    return drawn.volume > 0 ? drawn.volume * produce(drawn.products) : 0;
  }

  model given;
  tth_production produce;
};

TEST(mem_physics, the_tth_cross_section_is_madgraphs) {
  // From benchmarks/mem/madgraph_samples.mg5, whose alpha_s is the default one.
  constexpr double madgraph = 0.4453;
  const configuration defaults;
  const tabulated_pdf pdf = pdf_set(defaults.pdf, defaults.values.scale).tabulate(defaults.values);
  const queue on;
  const array<parton_densities> knots(on, {std::ssize(pdf.knots)}, pdf.knots);
  array<vegas_result> results(on, {1});
  bkma::vegas<7>(on, whole_cross_section{defaults.values, {defaults.values, pdf.at(knots.data())}},
                 results, {.points = 50000});
  const vegas_result found = results.to_vector()[0];
  std::printf("%.5f +- %.5f pb on %s\n", found.value, found.error, on.name().c_str());
  EXPECT_LT(found.error, 0.002 * madgraph);
  EXPECT_NEAR(found.value, madgraph, 0.01 * madgraph);
}

TEST(mem_physics, either_beam_may_hold_the_quark) {
  const configuration defaults;
  const tabulated_pdf pdf = pdf_set(defaults.pdf, defaults.values.scale).tabulate(defaults.values);
  const ttz_production produce(defaults.values, pdf.on_host());
  const double u[] = {0.3, 0.8, 0.2, 0.1, 0.6, 0.7, 0.4};
  collision drawn = collision_at(u, defaults.values, defaults.values.masses.z);
  const double before = produce(drawn.products);
  for (momentum& p : drawn.products) p.z = -p.z;
  EXPECT_NEAR(produce(drawn.products) / before, 1, 1e-10);
}

}  // namespace bkma::mem::physics_test
