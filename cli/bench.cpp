#include "command.hpp"
#include "measure.hpp"

#include <fmt/core.h>

namespace bkma::cli {
namespace {

struct bench_flags : common_flags {
  std::string filter;
};

void run_table(const bench_flags& flags) {
  const queue on = flags.open_queue();
  std::vector<bench::row> rows = bench::table(on.limits().gpu);
  std::erase_if(rows, [&](const bench::row& row) {
    return row.name().find(flags.filter) == std::string::npos;
  });
  if (rows.empty()) {
    detail::refuse("no row's name contains '", flags.filter,
                   "'; try advect, no-reach, cumsum, tridiagonal or normalise");
  }

  bench::bench_rig rig(on);
  json results = json::array();
  std::string text = fmt::format("{:<46}{:>14}{:>8}{:>15}  {}\n", "row", "share of copy", "GB/s",
                                 "scratch bytes", "schedule");
  for (const bench::row& row : rows) {
    fmt::print(stderr, "[{}/{}] {}\n", results.size() + 1, rows.size(), row.name());
    const bench::measurement found = rig.measure(row);
    results.push_back({{"name", row.name()},
                       {"shape", std::vector(row.shape.begin(), row.shape.end())},
                       {"dtype", row.dtype()},
                       {"share_of_copy", found.share_of_copy()},
                       {"gb_per_s", found.gb_per_s},
                       {"copy_gb_per_s", found.copy_gb_per_s},
                       {"scratch_bytes", found.scratch_bytes},
                       {"schedule", found.schedule}});
    text += fmt::format("{:<46}{:>14.2f}{:>8.0f}{:>15}  {}\n", row.name(), found.share_of_copy(),
                        found.gb_per_s, found.scratch_bytes, found.schedule);
  }
  flags.report(on, {{"rows", results}}, text);
}

}  // namespace

void add_bench(CLI::App& parent) {
  const auto flags = std::make_shared<bench_flags>();
  CLI::App* command = add_subcommand(
      parent, "bench", "Measure operators and baselines against a memory copy", *flags);
  command->add_option("--filter", flags->filter, "Only the rows whose name contains this");
  command->callback([flags] { run_table(*flags); });
}

}  // namespace bkma::cli
