#include "advection_case.hpp"

#include "common/failure.hpp"
#include "common/text.hpp"
#include "numbers.hpp"

#include <fmt/format.h>
#include <CLI/Config.hpp>

#include <filesystem>
#include <fstream>
#include <set>

namespace bkma::cli {
namespace {

using apps::fail;
using apps::lower_case;

constexpr std::size_t largest_file_bytes = std::size_t{1} << 20U;
/// CLI11's time and memory grow with the square of a line's length, and no valid file is near
/// these.
constexpr std::size_t longest_line = 200;
constexpr int most_lines = 100;

struct key {
  std::string section;
  std::string name;
  /// Null for the mini-app's tuning keys, whose work the planner does.
  std::function<void(const std::string& name, const std::string& value)> read;
};

bool parse_switch(const std::string& name, const std::string& value) {
  const std::string word = lower_case(value);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  fail("{} is '{}', but must be true or false", name, value);
}

std::vector<key> keys_of(advection_case& problem) {
  const auto count = [](index& field) {
    return [&field](const auto& name, const auto& value) { field = parse_count(name, value); };
  };
  const auto real = [](double& field) {
    return [&field](const auto& name, const auto& value) { field = parse_real(name, value); };
  };
  const auto gpu = [&problem](const auto& name, const auto& value) {
    problem.gpu = parse_switch(name, value);
  };
  const auto output = [&problem](const auto& name, const auto& value) {
    if (parse_switch(name, value))
      problem.notes.push_back(name + " has no effect: no solution file is written");
  };
  return {{"problem", "n0", count(problem.shape[0])},
          {"problem", "n1", count(problem.shape[1])},
          {"problem", "n2", count(problem.shape[2])},
          {"problem", "maxIter", count(problem.steps)},
          {"problem", "dt", real(problem.dt)},
          {"problem", "minRealX", real(problem.x_min)},
          {"problem", "maxRealX", real(problem.x_max)},
          {"problem", "minRealVx", real(problem.v_min)},
          {"problem", "maxRealVx", real(problem.v_max)},
          {"impl", "kernelImpl", nullptr},
          {"impl", "inplace", nullptr},
          {"optimization", "gpu", gpu},
          {"optimization", "pref_wg_size", nullptr},
          {"optimization", "seq_size0", nullptr},
          {"optimization", "seq_size2", nullptr},
          {"io", "outputSolution", output}};
}

const key& find_key(const std::vector<key>& keys, const CLI::ConfigItem& item) {
  const std::string section = lower_case(trimmed(fmt::format("{}", fmt::join(item.parents, "."))));
  std::vector<std::string> known;
  for (const key& each : keys) {
    if (each.section == section) known.push_back(each.name);
    if (lower_case(each.name) != lower_case(item.name)) continue;
    if (each.section == section) return each;
    fail("key {} belongs in section [{}], but is {}", each.name, each.section,
         section.empty() ? "before any section" : "in [" + section + "]");
  }
  if (known.empty()) {
    fail("unknown key '{}'; the sections are [problem], [impl], [optimization] and [io]",
         item.fullname());
  }
  fail("unknown key '{}' in [{}], whose keys are {}", item.name, section, fmt::join(known, ", "));
}

std::string read_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) fail("cannot be opened as a file");
  std::string text(largest_file_bytes + 1, '\0');
  text.resize(static_cast<std::size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  if (text.size() > largest_file_bytes) fail("is larger than 1 MiB, the limit for an input file");
  if (text.find('\0') != std::string::npos) fail("holds NUL bytes; save it as UTF-8 text");
  // Editors on Windows start a file with a byte order mark, and end its lines with carriage
  // returns.
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (std::size_t k = 0; k < text.size(); ++k) {
    if (text[k] == '\r') text[k] = text[k + 1] == '\n' ? ' ' : '\n';
  }
  return text;
}

/// The lines that hold more than a comment. CLI11 takes a comment after a value only if it starts
/// with '#', and none after a section's name.
std::stringstream filled_lines(const std::string& text) {
  std::istringstream lines(text);
  std::stringstream kept;
  int number = 0;
  int filled = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line = trimmed(line.substr(0, line.find_first_of("#;")));
    if (line.empty()) continue;
    if (line.size() > longest_line)
      fail("line {} has more than {} characters", number, longest_line);
    if (++filled > most_lines)
      fail("has more than {} keys and sections; give each once", most_lines);
    // CLI11 would pass over a short line, and take the lines after an open bracket for a list.
    if (line.size() < 3 || (line.find('[') != std::string::npos && !line.ends_with(']')))
      fail("line {} is '{}', but must be KEY = VALUE or [SECTION]", number, line);
    kept << line << '\n';
  }
  return kept;
}

advection_case parse_case(const std::string& text) {
  advection_case problem;
  const std::vector<key> keys = keys_of(problem);
  std::set<std::string> seen;
  std::vector<std::string> tuning;
  std::stringstream lines = filled_lines(text);
  for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_config(lines)) {
    if (item.name == "++" || item.name == "--") continue;  // CLI11's marks around a section
    const key& found = find_key(keys, item);
    if (item.inputs.size() > 1 || !seen.insert(found.name).second) {
      fail("{} has more than one value; give it once, with no comma or space in the number",
           found.name);
    }
    if (found.read) {
      found.read(found.name, item.inputs.empty() ? "" : item.inputs[0]);
    } else {
      tuning.push_back(found.name);
    }
  }
  if (seen.empty()) fail("holds no keys");
  if (!(problem.x_min < problem.x_max)) fail("maxRealX must be greater than minRealX");
  if (!tuning.empty()) {
    problem.notes.push_back(fmt::format("tuning keys are not needed, as bkma plans for itself: {}",
                                        fmt::join(tuning, ", ")));
  }
  return problem;
}

}  // namespace

advection_case read_advection_case(const std::string& path) {
  try {
    return parse_case(read_text(path));
  } catch (const std::exception& cause) {
    fail("{}: {}", path, cause.what());
  }
}

}  // namespace bkma::cli
