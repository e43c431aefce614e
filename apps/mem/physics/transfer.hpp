// How the detector's measurements scatter about the truth. It measures directions exactly.
#pragma once

#include "momentum.hpp"

namespace bkma::mem {

struct response_peak {
  BKMA_FN double width(double truth) const {
    return std::sqrt(squared(noise) + squared(stochastic) * truth + squared(constant * truth));
  }

  BKMA_FN double density(double measured, double truth) const {
    const double inverse = 1 / width(truth);
    return std::exp(squared((measured - response * truth) * inverse) / -2) * inverse /
           std::sqrt(2 * pi);
  }

  BKMA_FN double chance_below(double measured, double truth) const {
    return std::erfc((response * truth - measured) / (std::numbers::sqrt2 * width(truth))) / 2;
  }

  double response;
  double noise;
  double stochastic;
  double constant;
};

/// A momentum that the integration has chosen or solved for, and its factor in the integrand.
struct weighted {
  momentum p;
  double weight;
};

/// A double Gaussian in the length of the measured momentum.
struct transfer_function {
  /// For d3p/2p of what was measured, given dΩ/2 of the true direction.
  BKMA_FN double density(const momentum& measured, double truth) const {
    const double length = measured.length();
    return ((1 - tail_share) * core.density(length, truth) +
            tail_share * tail.density(length, truth)) /
           length;
  }

  BKMA_FN double chance_below(double measured, double truth) const {
    return (1 - tail_share) * core.chance_below(measured, truth) +
           tail_share * tail.chance_below(measured, truth);
  }

  /// Turns `u`, from 0 to 1, into a true momentum and its d3p/2E. Its logarithm is logistic about
  /// the likeliest, which follows the peak and still covers any tail.
  BKMA_FN weighted truth_behind(const momentum& measured, double mass, double u) const {
    const double centre = measured.length() / core.response;
    const double spread = std::fmin(0.5, 0.8 * core.width(centre) / centre);
    const double length = centre * std::exp(spread * std::log(u / (1 - u)));
    momentum truth = measured.with(length, mass);
    const double stretch = length * spread / (u * (1 - u));
    return {truth, stretch * squared(length) / truth.e * density(measured, length)};
  }

  response_peak core;
  response_peak tail;
  double tail_share;
};

/// A Gaussian in the transverse plane.
struct recoil_resolution {
  BKMA_FN double density(double excess_x, double excess_y) const {
    const double x = excess_x / sigma_x;
    const double y = excess_y / sigma_y;
    const double unshared = 1 - squared(correlation);
    return std::exp((x * x - 2 * correlation * x * y + y * y) / (-2 * unshared)) /
           (2 * pi * sigma_x * sigma_y * std::sqrt(unshared));
  }

  double sigma_x;
  double sigma_y;
  double correlation;
};

}  // namespace bkma::mem
