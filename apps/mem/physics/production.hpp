// pp → tt̄, tt̄H and tt̄Z at leading order: the PDFs times the matrix elements.
#pragma once

#include "model.hpp"
#include "partons.hpp"

#include <processes/ddx_ttz.hpp>
#include <processes/gg_tt.hpp>
#include <processes/gg_tth.hpp>
#include <processes/gg_ttz.hpp>
#include <processes/uux_tt.hpp>
#include <processes/uux_tth.hpp>
#include <processes/uux_ttz.hpp>

namespace bkma::mem {

inline param_card card_of(const model& given) {
  param_card card;
  card.set("mass", 6, given.masses.top);
  card.set("yukawa", 6, given.masses.top);
  card.set("mass", 23, given.masses.z);
  card.set("mass", 25, given.masses.higgs);
  card.set("sminputs", 3, given.alpha_s);
  // No top inside these diagrams can be on shell, and a width would break gauge invariance.
  card.set("decay", 6, 0);
  return card;
}

/// `flavour` is 0 for d and s, and 1 for u and c.
BKMA_FN double quark_meets_antiquark(const parton_densities& one, const parton_densities& other,
                                     int flavour) {
  return one.quarks[flavour] * other.antiquarks[flavour] +
         one.quarks[flavour + 2] * other.antiquarks[flavour + 2];
}

/// Where the quarks only make a gluon, neither their flavour nor their order matters.
template <class Gluons, class Quarks>
struct strong_channels {
  explicit strong_channels(const param_card& card) : gluons(card), quarks(card) {}

  BKMA_FN double operator()(double (*p)[4], const parton_densities& one,
                            const parton_densities& other) const {
    const double pairs =
        quark_meets_antiquark(one, other, 0) + quark_meets_antiquark(other, one, 0) +
        quark_meets_antiquark(one, other, 1) + quark_meets_antiquark(other, one, 1);
    return one.gluon * other.gluon * gluons(p) + pairs * quarks(p);
  }

  Gluons gluons;
  Quarks quarks;
};

struct z_channels {
  explicit z_channels(const param_card& card) : gluons(card), downs(card), ups(card) {}

  BKMA_FN double operator()(double (*p)[4], const parton_densities& one,
                            const parton_densities& other) const {
    const double down_pairs[] = {quark_meets_antiquark(one, other, 0),
                                 quark_meets_antiquark(other, one, 0)};
    const double up_pairs[] = {quark_meets_antiquark(one, other, 1),
                               quark_meets_antiquark(other, one, 1)};
    double sum = one.gluon * other.gluon * gluons(p);
    for (int order = 0; order < 2; ++order) {
      sum += down_pairs[order] * downs(p) + up_pairs[order] * ups(p);
      // A mirror image of the products is the same as the quark in the other beam.
      for (int k = 2; k < 5; ++k) p[k][3] = 0 - p[k][3];
    }
    return sum;
  }

  gg_ttz gluons;
  ddx_ttz downs;
  uux_ttz ups;
};

/// The products are the top, the antitop, and the boson if there are three.
template <int Products, class Channels>
class production {
 public:
  production(const model& given, const parton_table& partons)
      : channels_(card_of(given)), partons_(partons), energy_(given.collision_energy) {}

  /// In pb, for d3p/2E of each product, at any one value of their total transverse momentum.
  BKMA_FN double operator()(const momentum* products) const {
    momentum total{};
    for (int k = 0; k < Products; ++k) total = total + products[k];
    const double mass = total.mass();
    const double transverse_mass = std::sqrt(squared(total.e) - squared(total.z));
    const double forward = mass / energy_ * (total.e + total.z) / transverse_mass;
    const double backward = mass / energy_ * (total.e - total.z) / transverse_mass;
    if (!(forward < 1) || !(backward < 1)) return 0;

    // The radiation that gave the products their transverse momentum is boosted away.
    momentum along = momentum{total.e, 0, 0, 0 - total.z} * (1 / transverse_mass);
    momentum across = momentum{transverse_mass, 0 - total.x, 0 - total.y, 0} * (1 / mass);
    double p[Products + 2][4] = {{mass / 2, 0, 0, mass / 2}, {mass / 2, 0, 0, mass / -2}};
    BKMA_UNROLL
    for (int k = 0; k < Products; ++k) {
      momentum at_rest = products[k].boosted(along).boosted(across);
      p[k + 2][0] = at_rest.e;
      p[k + 2][1] = at_rest.x;
      p[k + 2][2] = at_rest.y;
      p[k + 2][3] = at_rest.z;
    }
    // The flux is 1/2ŝ, the x's of x f(x) are ŝ/s, and conservation turns dx1 dx2 into 2/s.
    constexpr double picobarns = 0.3893793721e9;
    constexpr double cube = 8 * pi * pi * pi;
    constexpr double norm = picobarns * 2 * pi / (Products == 2 ? cube : cube * cube);
    return norm / squared(squared(mass)) *
           channels_(p, partons_.at(forward), partons_.at(backward));
  }

 private:
  Channels channels_;
  parton_table partons_;
  double energy_;
};

using tt_production = production<2, strong_channels<gg_tt, uux_tt>>;
using tth_production = production<3, strong_channels<gg_tth, uux_tth>>;
using ttz_production = production<3, z_channels>;

}  // namespace bkma::mem
