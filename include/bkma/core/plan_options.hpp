#pragma once

#include <bkma/core/arithmetic.hpp>

namespace bkma {

enum class schedule : std::uint8_t {
  automatic,
  tiled,     ///< Whole lines are brought on chip.
  streamed,  ///< Chunks slide along the lines. Takes a sweep, or a map with a reach.
  spilled,   ///< Lines or scratch go through reused slots in device memory. Not for sweeps.
};

constexpr const char* to_string(schedule which) {
  switch (which) {
    case schedule::tiled: return "tiled";
    case schedule::streamed: return "streamed";
    case schedule::spilled: return "spilled";
    default: return "automatic";
  }
}

/// Nothing here needs setting. Zero leaves a size to the planner, which cuts the others down to
/// what the array has, and refuses those that the device cannot run.
struct plan_options {
  /// The most device memory that the plan may take beside the arrays.
  index scratch_budget = detail::largest_index;
  bkma::schedule schedule = bkma::schedule::automatic;
  /// Adjacent lines in a tile.
  index columns = 0;
  /// Such sets of lines in a tile. A CPU takes more than one only if they are a few lines each.
  index slabs = 0;
  /// Threads that share a line, on a GPU.
  index lanes = 0;
  /// Points of each line that a streamed tile holds.
  index chunk = 0;
  /// Chunks that are on chip or on their way, on a GPU: 2 to 4.
  index stages = 0;
  /// Parts of a line that run in parallel.
  index segments = 0;
};

}  // namespace bkma
