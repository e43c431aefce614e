#include "contender.hpp"
#include "user_operators.hpp"

namespace bkma::bench {
namespace {

contender from_plan(const plan& planned, const std::shared_ptr<void>& kept_alive = nullptr) {
  return {[planned, kept_alive] { planned.run(); }, planned.summary().scratch_bytes,
          to_string(planned.summary().schedule)};
}

/// One over each pivot of the tridiagonal row's matrix.
std::vector<double> inverse_pivots(index n) {
  std::vector<double> inverses(static_cast<std::size_t>(n));
  double previous = 0;
  for (double& inverse : inverses)
    previous = inverse = 1 / (main_diagonal - lower_diagonal * upper_diagonal * previous);
  return inverses;
}

contender user_contender(const queue& on, work which, const line_set<double>& all,
                         const plan_options& options) {
  if (which == work::no_reach)
    return from_plan(make_plan(on, all, options, map_step(smooth_without_reach{}, periodic)));
  if (which == work::cumsum)
    return from_plan(make_plan(on, all, options, sweep_step(running_sum{}, forward)));
  if (which == work::normalise)
    return from_plan(make_plan(on, all, options, for_each_step(normalise{})));
  const index n = all.output().shape()[1];
  const auto pivots = std::make_shared<array<double>>(on, dims{n}, inverse_pivots(n));
  const auto eliminate = recurrence<double>(elimination{lower_diagonal, pivots->data()});
  const auto substitute = recurrence<double>(substitution{upper_diagonal, pivots->data()});
  return from_plan(
      make_plan(on, all, options, sweep_step(eliminate, forward), sweep_step(substitute, backward)),
      pivots);
}

}  // namespace

template <class T>
contender library_contender(const queue& on, const row& which, const row_arrays<T>& arrays,
                            const plan_options& options) {
  const auto all = lines(view(arrays.values, which.shape), 1);
  const view line_shifts(arrays.shifts, {which.shape[0], 1, which.shape[2]});
  const auto advect = [&](const view<const T>& by, double most) {
    return from_plan(
        make_plan(on, all, options, shift{by, interpolation::lagrange, 5, periodic, most}));
  };
  switch (which.work) {
    case work::advect: return advect(line_shifts, short_shift);
    case work::advect_far: return advect(line_shifts, HUGE_VAL);
    case work::advect_per_point: return advect({arrays.shifts, which.shape}, short_shift);
    default:
      if constexpr (std::is_same_v<T, double>) return user_contender(on, which.work, all, options);
      detail::refuse("only advection is measured in single precision");
  }
}

template contender library_contender(const queue&, const row&, const row_arrays<float>&,
                                     const plan_options&);
template contender library_contender(const queue&, const row&, const row_arrays<double>&,
                                     const plan_options&);

}  // namespace bkma::bench
