#include "integrator.hpp"

#include "integrands.hpp"
#include "production.hpp"

#include <chrono>

namespace bkma::mem {
namespace {

std::vector<vegas_result> integrate(const queue& on, const std::vector<assignment>& items,
                                    hypothesis tested, const model& given,
                                    const parton_table& partons) {
  const array<assignment> on_device(on, {std::ssize(items)}, items);
  array<vegas_result> results(on, {std::ssize(items)});
  const parents behind(given);
  if (tested == tth) {
    const tops_and_boson<tth_production> integrand{
        on_device.data(), behind, {given, partons}, given.masses.higgs, true};
    bkma::vegas<7>(on, integrand, results, given.integration);
  } else if (tested == tt_fake) {
    const two_leptonic_tops<tt_production> integrand{on_device.data(), behind, {given, partons}};
    bkma::vegas<6>(on, integrand, results, given.integration);
  } else {
    const tops_and_boson<ttz_production> integrand{
        on_device.data(), behind, {given, partons}, given.masses.z, tested == ttz_tautau};
    bkma::vegas<7>(on, integrand, results, given.integration);
  }
  return results.to_vector();
}

}  // namespace

integrator::integrator(const queue& on, const model& given, const tabulated_pdf& pdf)
    : on_(on),
      model_(given),
      knots_(on, {std::ssize(pdf.knots)}, pdf.knots),
      partons_(pdf.at(knots_.data())) {}

std::vector<event_weights> integrator::weigh(std::span<const event> events) const {
  std::vector<event_weights> found(events.size());
  for (const hypothesis tested : hypotheses) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<assignment> items;
    std::vector<weight*> owners;
    for (std::size_t k = 0; k < events.size(); ++k) {
      for (const assignment& each : assignments_of(events[k], tested, model_)) {
        items.push_back(each);
        owners.push_back(&found[k][tested]);
      }
    }
    if (items.empty()) continue;
    const std::vector<vegas_result> results = integrate(on_, items, tested, model_, partons_);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    for (std::size_t k = 0; k < items.size(); ++k) {
      weight& sum = *owners[k];
      sum.value += items[k].factor * results[k].value;
      sum.error = std::hypot(sum.error, items[k].factor * results[k].error);
      sum.evaluations += results[k].nonzero_points;
      sum.seconds += took.count() / static_cast<double>(items.size());
    }
  }
  return found;
}

}  // namespace bkma::mem
