// What the tests of the GPU back ends share.
#pragma once

#include "../pattern/operators.hpp"

namespace gpu_operators {

using bkma::index;

struct add_one_to_previous {
  static constexpr index reach = 1;
  BKMA_FN double operator()(auto old, index i) const { return old[i - 1] + 1; }
};

/// From another file than the caller's: what that file's `same_name` makes of a zero.
int after_other_files_operator(const bkma::queue& on);

template <class Op>
int after(const bkma::queue& on, const Op& op) {
  bkma::array<int> x(on, {1}, std::vector{0});
  bkma::map(on, bkma::lines(x, 0), op, bkma::periodic);
  return x.to_vector()[0];
}

inline const bkma::plan_options each_schedule[] = {
    {.schedule = bkma::schedule::tiled},
    {.schedule = bkma::schedule::streamed, .chunk = 256, .segments = 4},
    {.schedule = bkma::schedule::spilled}};

}  // namespace gpu_operators
