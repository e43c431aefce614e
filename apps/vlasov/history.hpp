#pragma once

#include <vector>

namespace vlasov {

/// What is measured at each step. All but the last two are integrals over the box.
struct sample {
  double total_energy() const { return field_energy + kinetic_energy; }

  double field_energy;
  double kinetic_energy;
  double mass;
  double l2_norm;
  /// The perturbed mode of Ex is the real part of (mode_real + i mode_imag) exp(ikx).
  double mode_real;
  double mode_imag;
};

/// From step 0 on.
using history = std::vector<sample>;

}  // namespace vlasov
