#pragma once

#include "field.hpp"
#include "phase_block.hpp"

namespace vlasov {

/// df/dt + (E + v x B) . df/dv charge / mass = 0, as shifts of every line along vx and vy. Nothing
/// lies beyond the last velocities, so what crosses the edge is lost.
class acceleration {
 public:
  acceleration(const plasma_case& run, const species& kind, const phase_block& values);

  static index bytes_for(const plasma_case& run, const box& own);

  void run(const electric_field& field, double duration);
  index scratch_bytes() const { return scratch_of(plans_); }

 private:
  /// Halos along a split axis are only as wide as the shifts so far have needed.
  void plan_for(const std::array<double, 2>& largest_shifts);

  const plasma_case& run_;
  const species& kind_;
  phase_block values_;
  /// The cells that each line moves by, along vx and along vy.
  std::array<bkma::array<double>, 2> shifts_;
  std::array<double, 2> planned_shifts_{};
  plans plans_;
};

}  // namespace vlasov
