#pragma once

#include "../physics/momentum.hpp"

#include <random>

namespace bkma::mem {

/// Random numbers for the host. The standard's distributions differ between libraries; these do
/// not.
class dice {
 public:
  dice(std::uint64_t seed, std::uint64_t stream) {
    std::seed_seq words{seed, seed >> 32U, stream, stream >> 32U};
    engine_.seed(words);
  }

  double uniform() { return (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52; }
  bool chance(double probability) { return uniform() < probability; }
  int sign() { return chance(0.5) ? 1 : -1; }
  double exponential() { return -std::log(uniform()); }

  int poisson(double mean) {
    int count = 0;
    while ((mean -= exponential()) > 0) ++count;
    return count;
  }

  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(2 * pi * uniform());
  }

  momentum any_direction() {
    const double height = uniform();
    return direction(height, uniform());
  }

 private:
  std::mt19937_64 engine_{0};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the constructor seeds it
};

}  // namespace bkma::mem
