// Measures plans other than the planner's, to choose the constants of core/planner/tuning.hpp.
//
//     echo "advect 256 1024 1024 schedule=streamed columns=32,64,128 lanes=2,4" | bkma-tune cuda
//
// Each input line is a row of the table and lists of plan options; every combination is measured.
#include "measure.hpp"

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

void try_all(bkma::bench::bench_rig& rig, bkma::bench::row which, plan_options options,
             const std::string& rest, const std::string& settings) {
  std::istringstream words(rest);
  std::string key;
  std::string list;
  if (!std::getline(words >> std::ws, key, '=') || !(words >> list)) {
    std::cout << which.name() << settings << ": ";
    try {
      const auto result = rig.measure(which, options);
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
    try_all(rig, which, options, later, bkma::detail::concat(settings, " ", key, "=", value));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const bkma::queue queue = bkma::library_queue(argc > 1 ? argv[1] : "auto");
  bkma::bench::bench_rig rig(queue);
  std::cout << std::unitbuf << std::fixed << std::setprecision(3) << queue.name() << '\n';
  std::string work;
  std::string rest;
  for (bkma::dims shape{0, 0, 0}; std::cin >> work >> shape[0] >> shape[1] >> shape[2];) {
    std::getline(std::cin, rest);
    try_all(rig, {named(work, bkma::bench::work::copy), shape}, {}, rest, "");
  }
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "bkma-tune: " << failure.what() << '\n';
  return 1;
}
