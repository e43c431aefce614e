// The rate of a wave as it is read from a plot: a straight line through the logarithm of its peaks.
#pragma once

#include <complex>
#include <optional>
#include <span>

namespace vlasov {

struct envelope_line {
  double rate;
  double frequency;
  /// The peaks are far from the line, or too few to tell.
  bool poor;
};

/// `mode` has a sample every `dt`. A wave that travels or does not oscillate has no peaks, and all
/// of its samples count. Empty for a standing wave with too few peaks.
std::optional<envelope_line> fit_envelope(std::span<const std::complex<double>> mode, double dt);

}  // namespace vlasov
