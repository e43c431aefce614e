#include "operators.hpp"

#include "measure/operator_table.hpp"

#include <algorithm>

namespace bkma::cli {

std::vector<placed_operator> measure_operators(const queue& on) {
  struct choice {
    const char* name;
    const char* row;
    double flops_per_point;
  };
  constexpr choice choices[] = {{"cumsum", "cumsum/float64", 1},
                                {"3 taps", "correlate1d-3/float64", 5},
                                {"spline shift", "spline-shift/float64", 11},
                                {"11 taps", "correlate1d-11/float64", 21},
                                {"31 taps", "correlate1d-31/float32", 61},
                                {"conv1d, 16 channels", "conv1d-same-5/float32", 2 * 16 * 5},
                                {"conv1d, 64 channels", "conv1d-same-3/float32", 2 * 64 * 3}};
  std::vector<bench::operator_row> table = bench::operator_table(on);
  if (table.empty()) return {};
  // Of two rows with one name, the later has more channels.
  std::ranges::reverse(table);
  std::vector<placed_operator> placed;
  for (const choice& each : choices) {
    const bench::operator_row& row =
        *std::ranges::find_if(table, [&](const bench::operator_row& other) {
          return other.name.starts_with(each.row) && other.name.ends_with("axis2");
        });
    const bool fp64 = row.dtype == "float64";
    if (fp64 && !on.limits().fp64) continue;
    placed.push_back(
        {each.name, fp64, each.flops_per_point / (fp64 ? 16 : 8), row.measure(on, {}).gb_per_s});
  }
  return placed;
}

}  // namespace bkma::cli
