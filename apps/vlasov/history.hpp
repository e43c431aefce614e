#pragma once

#include "plasma_case.hpp"

namespace vlasov {

/// The series has the field's modes with 1 to this many wavelengths in the box.
inline constexpr std::size_t recorded_modes = 8;

/// What is measured at each step. Integrals are over the box and over all species.
struct sample {
  double total_energy() const { return field_energy + kinetic_energy; }

  double field_energy;
  double kinetic_energy;
  double mass;
  double l2_norm;
  /// The perturbed mode of Ex is the real part of (mode_real + i mode_imag) exp(ikx).
  double mode_real;
  double mode_imag;
  std::array<double, 2> momentum;
  /// The integral of -f ln f, wherever f is positive.
  double entropy;
  double min_f;
  /// The real and the imaginary parts of the modes of Ex along x, and then of Ey along y.
  std::array<std::array<double, recorded_modes>, 4> modes;
  std::array<double, most_species> mass_of;
  std::array<double, most_species> kinetic_energy_of;
};

/// From step 0 on.
using history = std::vector<sample>;

}  // namespace vlasov
