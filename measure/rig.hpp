#pragma once

#include "contender.hpp"

#include <bkma/backend/array.hpp>
#include <bkma/core/plan_options.hpp>

#include <optional>

namespace bkma::bench {

struct measurement {
  /// Bytes read and written, the shifts of a per-point row included.
  double gb_per_s;
  double copy_gb_per_s;
  index scratch_bytes;
  std::string schedule;

  double share_of_copy() const { return gb_per_s / copy_gb_per_s; }
};

/// Measures rows on one device, reusing its arrays.
class bench_rig {
 public:
  explicit bench_rig(queue on) : queue_(std::move(on)) {}

  /// Checks the row's result, and throws if it is wrong. Then times it, and a copy of its array.
  /// Empty for a baseline that cannot do the row.
  std::optional<measurement> measure(const row& which, const plan_options& options = {});

  /// The same for the caller's own way to do the row's work.
  measurement measure_own(const row& which,
                          const std::function<void(const row_arrays<double>&)>& run);

 private:
  /// All zeros if there is no contender.
  template <class T, class Contenders>
  measurement fastest(const row& which, const Contenders& contenders_for);

  template <class T>
  T* room_for(std::optional<array<std::byte>>& memory, index count);

  queue queue_;
  std::optional<array<std::byte>> values_;
  std::optional<array<std::byte>> shifts_;
  std::optional<array<std::byte>> spare_;
};

}  // namespace bkma::bench
