// The leader's part of a run: it reads events, hands them out, and writes their rows in order.
#pragma once

#include "files/configuration.hpp"
#include "files/weights_file.hpp"
#include "workers.hpp"

#include <map>

namespace bkma::mem {

struct weighing {
  std::string events;
  std::string output;
  std::optional<std::uint64_t> smear_seed;
  std::int64_t most_events = INT64_MAX;
  bool overwrite = false;
};

struct outcome {
  /// These include the rows of an earlier run, and the rest do not.
  tally rows;
  std::int64_t resumed = 0;
  std::map<std::string, std::int64_t> reasons_to_skip;
  per_hypothesis<std::int64_t> evaluations{};
  /// Summed over the ranks.
  per_hypothesis<double> device_seconds{};
  double seconds = 0;
  std::vector<std::int64_t> events_of_ranks;
};

outcome weigh(const weighing& asked, const configuration& settings, const ranks& all,
              const queue& on);

}  // namespace bkma::mem
