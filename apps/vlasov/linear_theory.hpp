#pragma once

#include "plasma_case.hpp"

namespace vlasov {

/// The root of the kinetic dispersion relation with the greatest imaginary part, which is its rate
/// of growth. The real part is the size of its frequency.
std::complex<double> dominant_wave(const std::vector<species>& plasma, double k);

}  // namespace vlasov
