// Measures plans other than the planner's, to choose the constants of kernel/tuning.hpp.
//
//     echo "advect 256 1024 1024 schedule=streamed columns=32,64,128 lanes=2,4" | bkma-tune cuda
//
//     echo "conv1d-depthwise slabs=1,2,4" | bkma-tune cuda
//
// Each input line is a row of the table, or part of the names of built-in operators' rows, and
// lists of plan options. Every combination is measured.
#include "measure/operator_table.hpp"

#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>

namespace {

using bkma::plan_options;

template <class Enum>
Enum named(const std::string& name, Enum last) {
  for (int k = 0; k <= static_cast<int>(last); ++k) {
    if (name == to_string(static_cast<Enum>(k))) return static_cast<Enum>(k);
  }
  throw std::runtime_error("unknown name '" + name + "'");
}

void set(bkma::bench::row& which, plan_options& options, const std::string& key,
         const std::string& value) {
  const std::map<std::string, bkma::index plan_options::*> sizes{
      {"columns", &plan_options::columns},      {"slabs", &plan_options::slabs},
      {"lanes", &plan_options::lanes},          {"chunk", &plan_options::chunk},
      {"stages", &plan_options::stages},        {"segments", &plan_options::segments},
      {"budget", &plan_options::scratch_budget}};
  if (key == "schedule") {
    options.schedule = named(value, bkma::schedule::spilled);
  } else if (key == "baseline") {
    which.method = value == "second-array" ? bkma::bench::method::second_array
                                           : bkma::bench::method::group_per_line;
  } else if (key == "bits") {
    which.single_precision = value == "32";
  } else {
    options.*sizes.at(key) = std::stoll(value);
  }
}

using measurer = std::function<std::optional<bkma::bench::measurement>(const bkma::bench::row&,
                                                                       const plan_options&)>;

void try_all(const measurer& measure, bkma::bench::row which, plan_options options,
             const std::string& rest, const std::string& settings) {
  std::istringstream words(rest);
  std::string key;
  std::string list;
  if (!std::getline(words >> std::ws, key, '=') || !(words >> list)) {
    std::cout << settings << ": ";
    try {
      const auto result = measure(which, options);
      if (!result) bkma::detail::refuse("this baseline cannot run");
      std::cout << result->share_of_copy() << ' ' << result->schedule << ' '
                << result->scratch_bytes << '\n';
    } catch (const bkma::error& refused) {
      std::cout << refused.what() << '\n';
    }
    return;
  }
  std::string later;
  std::getline(words, later);
  std::istringstream values(list);
  for (std::string value; std::getline(values, value, ',');) {
    set(which, options, key, value);
    try_all(measure, which, options, later, bkma::detail::concat(settings, " ", key, "=", value));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const bkma::queue queue = bkma::library_queue(argc > 1 ? argv[1] : "auto");
  bkma::bench::bench_rig rig(queue);
  std::cout << std::unitbuf << std::fixed << std::setprecision(3) << queue.name() << '\n';
  std::string work;
  std::string rest;
  while (std::cin >> work && std::getline(std::cin, rest)) {
    std::istringstream words(rest);
    if (bkma::dims shape{0, 0, 0}; words >> shape[0] >> shape[1] >> shape[2]) {
      const bkma::bench::row which{named(work, bkma::bench::work::copy), shape};
      try_all([&](const auto& row, const auto& options) { return rig.measure(row, options); },
              which, {}, {std::istreambuf_iterator(words), {}}, which.name());
      continue;
    }
    for (const bkma::bench::operator_row& row : bkma::bench::operator_table(queue)) {
      if (row.name.find(work) == std::string::npos) continue;
      try_all([&](const auto&, const auto& options) { return row.measure(queue, options); }, {}, {},
              rest, row.name);
    }
  }
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "bkma-tune: " << failure.what() << '\n';
  return 1;
}
