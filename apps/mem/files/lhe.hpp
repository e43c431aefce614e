// Les Houches Event files.
#pragma once

#include "../simulation/detector.hpp"
#include "text_file.hpp"

#include <optional>

namespace bkma::mem {

/// Reads to the end of the beams' description, and refuses any but protons of this total energy.
void read_lhe_header(text_file& file, double collision_energy);

struct lhe_event {
  /// The final ones. The hadrons of each tau come as one.
  std::vector<particle> particles;
  double weight;
};

std::optional<lhe_event> read_lhe_event(text_file& file);

}  // namespace bkma::mem
