#include "generator.hpp"

#include "../failure.hpp"
#include "../physics/assignments.hpp"
#include "../physics/decays.hpp"
#include "../physics/production.hpp"

namespace bkma::mem {

generator::generator(hypothesis made, const model& given, const tabulated_pdf& pdf,
                     std::uint64_t seed)
    : made_(made), model_(given), random_(seed, made) {
  if (made == tt_fake) {
    produce_ = tt_production(given, pdf.on_host());
  } else if (made == tth) {
    produce_ = tth_production(given, pdf.on_host());
    boson_mass_ = given.masses.higgs;
  } else {
    produce_ = ttz_production(given, pdf.on_host());
    boson_mass_ = given.masses.z;
  }
  collision drawn{};
  while (trials_ < 20000) largest_weight_ = std::max(largest_weight_, try_collision(drawn));
  if (largest_weight_ == 0) fail("the cross section is zero with these PDFs");
}

double generator::try_collision(collision& drawn) {
  double u[7];
  for (double& each : u) each = random_.uniform();
  drawn = collision_at(u, model_, boson_mass_);
  const double found = drawn.volume > 0 ? drawn.volume * produce_(drawn.products) : 0;
  ++trials_;
  sum_of_weights_ += found;
  return found;
}

/// `down_type` is the code of the W's charged lepton or down-type quark.
void generator::decay_top(const momentum& top, int charge, int down_type,
                          std::vector<particle>& daughters) {
  const top_decay spins(model_.masses);
  const two_bodies b_and_w = split(top, model_.masses.b, model_.masses.w, random_.any_direction());
  two_bodies pair{};
  do {
    pair = split(b_and_w.second, 0, 0, random_.any_direction());
  } while (
      !random_.chance(spins.amplitude(b_and_w.first.dot(pair.first)) / spins.largest_amplitude()));
  daughters.push_back({charge * code::bottom, b_and_w.first});
  daughters.push_back({charge * (down_type + 1), pair.second});
  const particle down{-charge * down_type, pair.first};
  if (down_type == code::tau) return decay_tau(down, false, model_, random_, daughters);
  daughters.push_back(down);
}

std::vector<particle> generator::decay(const collision& drawn) {
  const auto any_lepton = [&] { return random_.chance(0.5) ? code::electron : code::muon; };
  std::vector<particle> daughters;
  const int charge = random_.sign();
  decay_top(drawn.products[charge > 0 ? 0 : 1], charge, any_lepton(), daughters);
  decay_top(drawn.products[charge > 0 ? 1 : 0], -charge, made_ == tt_fake ? code::tau : code::down,
            daughters);
  if (made_ == tt_fake) return daughters;

  const int sign = random_.sign();
  const double mass = made_ == ttz_ll ? 0 : model_.masses.tau;
  const two_bodies pair = split(drawn.products[2], mass, mass, random_.any_direction());
  if (made_ == ttz_ll) {
    daughters.push_back({sign * any_lepton(), pair.first});
    daughters.push_back({-sign * code::lepton_as_tau, pair.second});
  } else {
    decay_tau({sign * code::tau, pair.first}, true, model_, random_, daughters);
    decay_tau({-sign * code::tau, pair.second}, false, model_, random_, daughters);
  }
  return daughters;
}

/// They are part of the recoil, so the missing momentum stays as it is.
void generator::add_strays(observation& seen) {
  const auto stray = [&](const stray_objects& strays, const acceptance& cuts) {
    const double pt = cuts.pt + strays.pt_slope * random_.exponential();
    const double eta = cuts.eta * (2 * random_.uniform() - 1);
    return massless(pt, eta, 2 * pi * random_.uniform());
  };
  if (made_ == tt_fake) {
    seen.objects.push_back({random_.chance(0.5) ? object_kind::electron : object_kind::muon,
                            random_.sign(), stray(model_.fake_leptons, model_.lepton_cuts)});
  }
  for (int jets = random_.poisson(model_.extra_jets.rate); jets > 0; --jets)
    seen.objects.push_back({object_kind::light_jet, 0, stray(model_.extra_jets, model_.jet_cuts)});
}

observation generator::next() {
  for (int attempt = 0; attempt < 20000; ++attempt) {
    collision drawn{};
    double found = 0;
    do {
      found = try_collision(drawn);
      largest_weight_ = std::max(largest_weight_, found);
    } while (!random_.chance(found / largest_weight_));
    observation seen = smear(decay(drawn), model_, random_);
    add_strays(seen);
    ++decayed_;
    if (std::holds_alternative<event>(select(seen, model_))) {
      ++selected_;
      return seen;
    }
  }
  fail("none of 20000 events passed the cuts");
}

double generator::selected_cross_section() const {
  // Two for each choice of a charge or a flavour.
  const double ways = made_ == tt_fake ? 4 * model_.fake_leptons.rate : 16;
  return cross_section() * branching_of(made_, model_) * ways * static_cast<double>(selected_) /
         static_cast<double>(decayed_);
}

}  // namespace bkma::mem
