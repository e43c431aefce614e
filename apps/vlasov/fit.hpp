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
};

/// The fastest-growing of the waves that make up the field's mode. Empty for too few steps.
std::optional<fitted_wave> fit_wave(const history& samples, double dt, time_window wanted);

}  // namespace vlasov
