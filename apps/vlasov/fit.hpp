#pragma once

#include "history.hpp"
#include "plasma_case.hpp"

#include <optional>

namespace vlasov {

struct fitted_wave {
  double rate;
  double frequency;
  /// The part of the wanted window that the run reached.
  time_window window;
  /// The field is no sum of separate waves, so this is a line through the logarithm of its peaks.
  bool of_envelope = false;
  /// No one rate describes the window well.
  bool poor = false;
};

/// The fastest-growing of the waves that make up the field's mode, or else the rate of the mode's
/// envelope. Empty for too few steps.
std::optional<fitted_wave> fit_wave(const history& samples, double dt, time_window wanted);

/// The same in the case's own window. Across a magnetic field a part of any perturbation stays for
/// ever, which this leaves out.
std::optional<fitted_wave> fit_wave(const history& samples, const plasma_case& run);

}  // namespace vlasov
