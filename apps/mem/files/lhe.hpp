// Les Houches Event files.
#pragma once

#include "../simulation/detector.hpp"
#include "text_file.hpp"

#include <optional>

namespace bkma::mem {

/// Reads to the end of the beams' description, and refuses any but protons of this total energy.
void read_lhe_header(text_file& file, double collision_energy);

/// The final particles of the next event. The hadrons of each tau come as one.
std::optional<std::vector<particle>> read_lhe_event(text_file& file);

}  // namespace bkma::mem
