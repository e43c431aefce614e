// The electric field of the species' charges.
#pragma once

#include "fourier.hpp"
#include "history.hpp"
#include "moments.hpp"
#include "positions.hpp"
#include "processes.hpp"

namespace vlasov {

/// What a step notes of the field, on the device.
struct field_record {
  double energy;
  pair perturbed_mode;
  /// Of Ex along x, and of Ey along y.
  pair modes[2][recorded_modes];
};

/// Every process solves for the whole field, which is small beside the distribution.
class electric_field {
 public:
  /// `integrals` are each species' moments at the positions of `own`, over this process's
  /// velocities.
  electric_field(const bkma::queue& on, const plasma_case& run, const processes& all,
                 const box& own, std::vector<const moments*> integrals);

  static index bytes_for(const plasma_case& run);

  /// From the moments as they are now. `noted` is on the device.
  void solve(double time, field_record* noted);

  /// On the device, for each position: the field with the external one added.
  const pair* felt() const {
    return run_.external_field.empty() ? own_field() : with_external_.data();
  }
  /// The largest sizes of its two components. The processes must all ask, and get the same.
  pair strongest() const;

  /// These have a value for each position, and wait for the device. All processes must ask for a
  /// density.
  std::vector<double> density(std::size_t kind) const;
  std::vector<double> component(int along) const;

 private:
  const pair* own_field() const { return reinterpret_cast<const pair*>(field_.data()); }
  /// Fills `sums_` with this process's share of the densities, times these weights.
  void weigh_densities(const std::array<double, most_species>& weights) const;
  void add_external_field(double time);

  bkma::queue queue_;
  const plasma_case& run_;
  const processes& all_;
  position_block own_;
  std::vector<const moments*> integrals_;
  mutable bkma::array<double> sums_;
  /// Turns the charge's spectrum into that of Ex + i Ey.
  bkma::array<pair> response_;
  bkma::array<double> field_;
  bkma::array<pair> with_external_;
  bkma::array<pair> strongest_;
  std::unique_ptr<fourier> fourier_;
};

}  // namespace vlasov
