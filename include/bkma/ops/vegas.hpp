// A batch of Monte Carlo integrals, each with its own adaptive grid. See docs/vegas.md.
#pragma once

#include <bkma/ops/vegas/adapt.hpp>
#include <bkma/ops/vegas/sample.hpp>
#include <bkma/pattern/for_each.hpp>

namespace bkma {
namespace detail::vegas {

inline void check(const vegas_options& options, const view<vegas_result>& results) {
  if (results.rank() != 1)
    refuse("the results of vegas have shape ", to_string(results.shape()), ", but must be 1-D");
  if (options.points < 2 || options.points > index{1} << 31)
    refuse("vegas takes 2 to 2^31 points in an iteration, not ", options.points);
  if (!within(options.warm_up, 1001))
    refuse("vegas takes 0 to 1000 iterations of warm_up, not ", options.warm_up);
  if (!within(options.iterations - index{1}, 1000))
    refuse("vegas takes 1 to 1000 iterations, not ", options.iterations);
  if (std::isnan(options.adaptation) || options.adaptation < 0 || options.adaptation > 2)
    refuse("vegas takes an adaptation of 0 to 2, not ", options.adaptation);
}

/// The memory of as many integrals as keep a device busy. It is released in the queue's order.
class workspace {
 public:
  workspace(const queue& on, index items, int dimensions, const vegas_options& options) : on_(on) {
    wave_.options = options;
    wave_.dimensions = dimensions;
    wave_.slice_points =
        round_up(divide_up(options.points, tuned::most_slices), tuned::round_points);
    wave_.slices = divide_up(options.points, wave_.slice_points);
    items_ = std::min(items, divide_up(on.limits().units * tuned::slices_per_unit, wave_.slices));
    allocate(wave_.edges, items_ * dimensions * (tuned::bins + 1));
    allocate(wave_.estimates, items_ * options.iterations);
    allocate(wave_.progresses, items_);
    allocate(wave_.slice_moments, items_ * wave_.slices);
    allocate(wave_.histograms, items_ * wave_.slices * dimensions * tuned::bins);
  }

  index items() const { return items_; }

  wave from(index first_item) const {
    wave moved = wave_;
    moved.first_item = first_item;
    return moved;
  }

 private:
  template <class T>
  void allocate(T*& table, index count) {
    const index bytes = count * index{sizeof(T)};
    table = static_cast<T*>(
        memory_.make<std::shared_ptr<void>>(device_of(on_).allocate_scratch(bytes)).get());
  }

  queue on_;
  wave wave_{};
  index items_;
  object_store memory_;
};

}  // namespace detail::vegas

inline namespace BKMA_DETAIL_ABI {

/// Computes a batch of Monte Carlo integrals by Lepage's VEGAS, each with its own adaptive grid.
/// `results` is a 1-D array of `vegas_result` on the device, and the work is added to the queue.
///
/// For each `item` of that array, it integrates `integrand(x, item)` over the open unit cube, where
/// `x` points to `Dimensions` doubles, 1 to 64 of them. See docs/vegas.md.
template <int Dimensions, class Integrand, class Results>
void vegas(const queue& on, const Integrand& integrand, Results&& results,
           const vegas_options& options = {}) {
  using namespace detail::vegas;
  static_assert(1 <= Dimensions && Dimensions <= 64, "vegas takes 1 to 64 dimensions");
  static_assert(detail::calls<Integrand, double(&)[Dimensions], index>,
                "an integrand is `double operator()(const double* x, bkma::index item) const`");
  const view<vegas_result> found = view_of(std::forward<Results>(results));
  check(options, found);
  // Nothing is launched before the device is known to reach the results.
  make_plan(on, items(found.size()), for_each_step(average_iterations{}, line_output(found)));
  if (found.size() == 0) return;

  const workspace memory(on, found.size(), Dimensions, options);
  constexpr index cells = Dimensions * tuned::bins;
  for (index first = 0; first < found.size(); first += memory.items()) {
    const wave all = memory.from(first);
    const index count = std::min(memory.items(), found.size() - first);
    for_each(on, items(count), start_evenly{all});
    for (int iteration = 0; iteration < options.warm_up + options.iterations; ++iteration) {
      for_each(on, items(count * all.slices),
               sample_slice<Dimensions, Integrand>{all, iteration, integrand},
               scratch<double>(cells + Dimensions), scratch<double>(tuned::round_points),
               scratch<std::uint8_t>(tuned::round_points * Dimensions),
               scratch<float>(tuned::tally_ways * Dimensions * tally_pitch));
      // With scratch this long a team is a whole group in any batch, and sums in the same order.
      for_each(on, items(count), adapt_grid{all, iteration}, scratch<double>(tuned::most_slices),
               scratch<double>(cells), scratch<double>(cells), scratch<double>(cells + Dimensions));
    }
    const view<vegas_result> part(found.data() + first * found.strides()[0], {count},
                                  found.strides(), found.memory());
    for_each(on, items(count), average_iterations{all}, line_output(part));
  }
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
