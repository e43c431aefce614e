#pragma once

#include "field.hpp"

namespace vlasov {

/// Keeps what some steps have measured on the device, so that the host need not wait for each.
class logbook {
 public:
  static constexpr index most_steps = 256;

  logbook(const bkma::queue& on, const plasma_case& run, const processes& all, const box& own);

  field_record* field_at(index step) { return fields_.data() + step; }
  /// Adds up a species' moments over this process's positions. They lag behind by an acceleration
  /// of length `owed` in the field, which this makes up for.
  void note(index step, std::size_t kind, const moments* integrals, const electric_field& field,
            double owed);

  /// The samples of the first so many steps. All processes must ask, and get the same.
  history read(index steps) const;

 private:
  bkma::queue queue_;
  const plasma_case& run_;
  const processes& all_;
  position_block own_;
  bkma::array<field_record> fields_;
  /// For each step, and in that for each species.
  bkma::array<moments> totals_;
};

}  // namespace vlasov
