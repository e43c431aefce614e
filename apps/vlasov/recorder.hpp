// Writes a run's files as they fall due.
#pragma once

#include "fit.hpp"
#include "output_folder.hpp"
#include "simulation.hpp"

namespace vlasov {

/// Every process has one and makes the same calls, and the leader writes.
class recorder {
 public:
  recorder(const output_request& wanted, const plasma_case& run, const processes& all,
           simulation& state);

  /// The next step after the present one that has something to write.
  index next_due() const;
  /// What is due at the present step. At the last one, everything is.
  void write_due() const;
  void write_series_plots(const std::optional<fitted_wave>& fit) const;

 private:
  void write_snapshot(bool with_plot) const;
  void write_checkpoint() const;

  const plasma_case& run_;
  simulation& state_;
  /// Only the leader has it.
  std::optional<output_folder> folder_;
};

}  // namespace vlasov
