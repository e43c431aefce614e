#pragma once

#include "random_data.hpp"
#include "table.hpp"

namespace bkma::bench {

inline constexpr random_field old_values{1, 0.5, 1.5};

random_field shifts_of(const row& which);

/// What one run of the row leaves at a position of the array, by the textbook formula.
double expected_value(const row& which, index position);

}  // namespace bkma::bench
