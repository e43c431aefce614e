#pragma once

#include "event.hpp"
#include "hypothesis.hpp"
#include "model.hpp"
#include "partons.hpp"

#include <bkma/backend/array.hpp>

namespace bkma::mem {

struct weight {
  /// NaN if the integrand was not finite.
  double value;
  double error;
  /// Points at which the matrix elements were evaluated.
  index evaluations;
  /// This event's part of its batch's time.
  double seconds;
};

using event_weights = per_hypothesis<weight>;

/// Weighs events on one device. An event's weights do not depend on the others in its batch.
class integrator {
 public:
  integrator(const queue& on, const model& given, const tabulated_pdf& pdf);

  std::vector<event_weights> weigh(std::span<const event> events) const;

 private:
  queue on_;
  model model_;
  array<parton_densities> knots_;
  parton_table partons_;
};

}  // namespace bkma::mem
