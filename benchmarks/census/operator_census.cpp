// How close to a memory copy do users' own operators come, on arrays drawn at random?
//
// Prints JSON, and each row on standard error as it is measured. Fails if any result is wrong.
#include "cases.hpp"
#include "report.hpp"

#include <charconv>
#include <iostream>
#include <optional>
#include <stdexcept>

namespace {

constexpr const char* usage =
    "usage: bkma-operator-census DEVICE [--seed N] [--draws N] [--bytes N]";

struct options {
  std::string device;
  std::uint32_t seed = 1;
  std::uint32_t draws = 200;
  /// The size of each array. The default depends on the device.
  std::optional<bkma::index> bytes;
};

template <class Integer>
Integer parse_number(const std::string& option, const std::string& text, Integer least) {
  Integer value = 0;
  const char* end = text.data() + text.size();
  const std::from_chars_result read = std::from_chars(text.data(), end, value);
  if (read.ec == std::errc{} && read.ptr == end && value >= least) return value;
  throw std::invalid_argument(option + " takes a whole number from " + std::to_string(least) +
                              " to " + std::to_string(std::numeric_limits<Integer>::max()));
}

options parse_options(const std::vector<std::string>& words) {
  if (words.size() % 2 == 0 || words[0].starts_with('-')) throw std::invalid_argument(usage);
  options given{.device = words[0]};
  for (std::size_t k = 1; k < words.size(); k += 2) {
    if (words[k] == "--seed") {
      given.seed = parse_number<std::uint32_t>(words[k], words[k + 1], 0);
    } else if (words[k] == "--draws") {
      given.draws = parse_number<std::uint32_t>(words[k], words[k + 1], 1);
    } else if (words[k] == "--bytes") {
      given.bytes = parse_number<bkma::index>(words[k], words[k + 1], 1024);
    } else {
      throw std::invalid_argument(usage);
    }
  }
  return given;
}

}  // namespace

int main(int argc, char** argv) try {
  const options given = parse_options({argv + 1, argv + argc});
  const bkma::queue on(given.device);
  const bkma::index bytes = given.bytes.value_or(bkma::index{1} << (on.limits().gpu ? 30 : 27));
  const std::vector<census::operator_case> cases = census::all_cases();
  std::vector<census::row> rows;
  for (std::uint32_t draw = 0; draw < given.draws; ++draw) {
    const census::operator_case& chosen = cases[draw % cases.size()];
    const census::layout array = census::draw_layout({given.seed, draw}, bytes / chosen.type.bytes);
    rows.push_back(
        {draw, chosen.family, chosen.what, chosen.type.name, array, chosen.run(on, array)});
    std::cerr << rows.back() << '\n';
  }
  census::print_report(std::cout, on.name(), given.seed, rows);
  return census::count_wrong(rows) == 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << "bkma-operator-census: " << failure.what() << '\n';
  return 1;
}
