#pragma once

#include "phase_block.hpp"

namespace vlasov {

/// df/dt + v df/dx = 0, as a shift of every line along x and then along y. The last also measures.
class streaming {
 public:
  streaming(const plasma_case& run, const species& kind, const phase_block& values);

  /// Each leaves the moments of the new distribution in `integrals`. Only the first takes a step.
  void run();
  void measure();

  const moments* integrals() const { return sums_.integrals(); }
  index scratch_bytes() const;

  /// The parts of `run`, for timing.
  void run_before_last_axis() const { run_all(before_); }
  void run_last_axis();

 private:
  piece_sums sums_;
  plans before_;
  plans last_;
  plans standing_;
};

}  // namespace vlasov
