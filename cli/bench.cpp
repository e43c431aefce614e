#include "command.hpp"
#include "common/failure.hpp"
#include "measure/operator_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace bkma::cli {
namespace {

struct bench_flags : common_flags {
  std::vector<std::string> filters;
};

struct named_row {
  std::string name;
  std::string dtype;
  dims shape;
  std::function<std::optional<bench::measurement>()> measure;
};

bool matches(const named_row& row, const std::string& filter) {
  return row.name.find(filter) != std::string::npos;
}

std::string first_words(const std::vector<named_row>& rows) {
  std::set<std::string> words;
  for (const named_row& row : rows) words.insert(row.name.substr(0, row.name.find_first_of("-/ ")));
  return fmt::format("{}", fmt::join(words, ", "));
}

void run_table(const bench_flags& flags) {
  const queue on = flags.open_queue();
  bench::bench_rig rig(on);
  std::vector<named_row> rows;
  for (const bench::row& row : bench::table(on))
    rows.push_back({row.name(), row.dtype(), row.shape, [&rig, row] { return rig.measure(row); }});
  for (const bench::operator_row& row : bench::operator_table(on))
    rows.push_back({row.name, row.dtype, row.shape, [&on, row] { return row.measure(on, {}); }});
  for (const std::string& filter : flags.filters) {
    if (std::ranges::none_of(rows, [&](const named_row& row) { return matches(row, filter); }))
      apps::fail("no row's name contains '{}'; try {}", filter, first_words(rows));
  }
  std::erase_if(rows, [&](const named_row& row) {
    const auto wanted = [&](const std::string& filter) { return matches(row, filter); };
    return !flags.filters.empty() && std::ranges::none_of(flags.filters, wanted);
  });

  json results = json::array();
  std::string text = fmt::format("{:<50}{:>14}{:>8}{:>15}  {}\n", "row", "share of copy", "GB/s",
                                 "scratch bytes", "schedule");
  for (int started = 0; const named_row& row : rows) {
    fmt::print(stderr, "[{}/{}] {}\n", ++started, rows.size(), row.name);
    const std::optional<bench::measurement> measured = row.measure();
    if (!measured) {
      text += fmt::format("{:<50}{:>14}\n", row.name, "cannot run");
      continue;
    }
    const bench::measurement& found = *measured;
    results.push_back({{"name", row.name},
                       {"shape", std::vector(row.shape.begin(), row.shape.end())},
                       {"dtype", row.dtype},
                       {"share_of_copy", found.share_of_copy()},
                       {"gb_per_s", found.gb_per_s},
                       {"copy_gb_per_s", found.copy_gb_per_s},
                       {"scratch_bytes", found.scratch_bytes},
                       {"schedule", found.schedule}});
    text += fmt::format("{:<50}{:>14.2f}{:>8.0f}{:>15}  {}\n", row.name, found.share_of_copy(),
                        found.gb_per_s, found.scratch_bytes, found.schedule);
  }
  flags.report(on, {{"rows", results}}, text);
}

}  // namespace

void add_bench(CLI::App& parent) {
  const auto flags = std::make_shared<bench_flags>();
  CLI::App* command = add_subcommand(
      parent, "bench", "Measure operators and baselines against a memory copy", *flags);
  command->add_option("--filter", flags->filters, "Only the rows whose name contains one of these");
  command->callback([flags] { run_table(*flags); });
}

}  // namespace bkma::cli
