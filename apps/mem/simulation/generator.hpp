#pragma once

#include "../physics/hypothesis.hpp"
#include "../physics/partons.hpp"
#include "../physics/phase_space.hpp"
#include "detector.hpp"

#include <functional>

namespace bkma::mem {

/// Unweighted events of one hypothesis at leading order, as the model has them.
class generator {
 public:
  /// The PDF must outlive it.
  generator(hypothesis made, const model& given, const tabulated_pdf& pdf, std::uint64_t seed);

  /// The next event that has the right objects.
  observation next();

  /// In pb, of the tops and the boson before they decay.
  double cross_section() const { return sum_of_weights_ / static_cast<double>(trials_); }
  /// In pb, of the events that `next` gives.
  double selected_cross_section() const;

 private:
  double try_collision(collision& drawn);
  void decay_top(const momentum& top, int charge, int down_type, std::vector<particle>& daughters);
  std::vector<particle> decay(const collision& drawn);
  void add_strays(observation& seen);

  hypothesis made_;
  model model_;
  dice random_;
  std::function<double(const momentum*)> produce_;
  double boson_mass_ = 0;
  double largest_weight_ = 0;
  double sum_of_weights_ = 0;
  std::int64_t trials_ = 0;
  std::int64_t decayed_ = 0;
  std::int64_t selected_ = 0;
};

}  // namespace bkma::mem
