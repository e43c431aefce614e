// The electric field of a distribution, and all else that is measured in the same pass over it.
#pragma once

#include "fourier.hpp"
#include "history.hpp"
#include "processes.hpp"

namespace vlasov {

/// Every process solves for the whole field, which is small beside the distribution.
class electric_field {
 public:
  electric_field(const bkma::queue& on, const plasma_case& run, const processes& all);

  static index bytes_for(const plasma_case& run);

  /// From this process's rows. They lag behind by an acceleration of length `owed`, which
  /// `measured` makes up for. It is on the device.
  void solve(const bkma::view<const double>& rows, double owed, sample* measured);

  /// For each of this process's rows: the cells along vx and vy that it moves by in so much time.
  /// They are always in the same place.
  bkma::view<const double> shifts_for(double duration);

  /// These have a value for each position, and wait for the device.
  std::vector<double> density() const;
  std::vector<double> component(int along) const;

 private:
  bkma::queue queue_;
  const plasma_case& run_;
  const processes& all_;
  block own_;
  bkma::array<double> moments_;
  /// Turns the density's spectrum into that of Ex + i Ey.
  bkma::array<double> response_;
  bkma::array<double> field_;
  bkma::array<double> shifts_;
  std::unique_ptr<fourier> fourier_;
};

}  // namespace vlasov
