// The ways to do a row's work: with bkma, and with the two usual baselines.
#pragma once

#include "table.hpp"

#include <bkma/backend/queue.hpp>
#include <bkma/core/plan_options.hpp>

#include <functional>

namespace bkma::bench {

struct contender {
  std::function<void()> run;
  index scratch_bytes = 0;
  std::string schedule;
};

/// Device memory for one row.
template <class T>
struct row_arrays {
  T* values;
  const T* shifts;
  /// As large as `values`.
  T* spare;
};

/// The largest shift, in cells, of all advection rows but the far ones.
inline constexpr double short_shift = 4;
inline constexpr double lower_diagonal = -1;
inline constexpr double main_diagonal = 4;
inline constexpr double upper_diagonal = -2;

template <class T>
contender library_contender(const queue& on, const row& which, const row_arrays<T>& arrays,
                            const plan_options& options);

/// One for each setting that is worth trying; the row reports the fastest. None if the
/// baseline cannot do this row on this device.
std::vector<contender> baseline_contenders(const queue& on, const row& which,
                                           const row_arrays<double>& arrays);

}  // namespace bkma::bench
