// The rows that `bkma bench` measures.
#pragma once

#include <bkma/backend/queue.hpp>
#include <bkma/core/dims.hpp>

#include <string>
#include <vector>

namespace bkma::bench {

enum class work : std::uint8_t {
  advect,
  advect_far,
  advect_per_point,
  no_reach,
  cumsum,
  tridiagonal,
  normalise,
  /// By a kernel in the back end's own language.
  copy
};

enum class method : std::uint8_t { library, second_array, group_per_line, hierarchical, scoped };

/// Every row works along axis 1 of a dense (n0, n1, n2) array.
struct row {
  bench::work work;
  dims shape;
  bench::method method = method::library;
  bool single_precision = false;

  std::string name() const;
  std::string dtype() const { return single_precision ? "float32" : "float64"; }
};

std::string to_string(work which);

/// False for a CPU, even as a SYCL device.
bool is_card(const queue& on);

/// Arrays have 2 GiB for a GPU, and 256 MiB for a CPU.
std::vector<row> table(const queue& on);

}  // namespace bkma::bench
