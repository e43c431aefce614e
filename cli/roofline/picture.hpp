#pragma once

#include "measure/hardware/profile.hpp"
#include "operators.hpp"

namespace bkma::cli {

/// The roofline with the operators on it, over the curve of bandwidth against workers. In SVG.
std::string roofline_picture(const queue& on, const bench::hardware_profile& hardware,
                             const std::vector<placed_operator>& operators);

}  // namespace bkma::cli
