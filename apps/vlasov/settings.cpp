#include "settings.hpp"

#include "common/text.hpp"
#include "common/yaml.hpp"
#include "failure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace vlasov {

using apps::lower_case;

namespace {

constexpr std::uintmax_t largest_file_bytes = 65536;
constexpr std::size_t most_populations = 16;

constexpr key all_keys[] = {
    {"dims", "1|2", "1D1V or 2D2V"},
    {"k", "NUMBER", "The perturbation's wavenumber"},
    {"v0", "NUMBER", "The beams' speed, for two-stream and bump-on-tail"},
    {"mode", "N", "Wavelengths in the box"},
    {"amplitude", "NUMBER", "Of the density's perturbation"},
    {"grid", "N[,N...]", "Points along x,vx or x,y,vx,vy"},
    {"v_max", "NUMBER[,NUMBER]", "The edge of the velocities"},
    {"initial", "FILE.h5", "Start from the distribution f in this HDF5 file"},
    {"magnetic_field", "NUMBER", "Along z, as the electrons' cyclotron frequency; for 2D2V"},
    {"collision_rate", "NUMBER", "Of the electrons' Lenard-Bernstein collisions"},
    {"collision_temperature", "NUMBER", "The temperature that collisions lead to"},
    {"dt", "NUMBER", "The time step"},
    {"steps", "N", "Time steps in all, those before a restart included"},
    {"interpolation", "spline|lagrange", "Splines are cubic"},
    {"degree", "3|5|7", "Of Lagrange interpolation"},
    {"fit_window", "FROM,TO", "The times to fit the rate and the frequency in"},
    {"snapshot_every", "N", "Steps between snapshots"},
    {"checkpoint_every", "N", "Steps between checkpoints"}};

double number_in(const std::string& name, const std::string& text, range allowed) {
  double value = 0;
  if (!YAML::convert<double>::decode(YAML::Node(text), value) || std::isnan(value) ||
      value < allowed.least || value > allowed.most) {
    fail("{} is '{}', but must be a number from {} to {}", name, text, allowed.least, allowed.most);
  }
  return value;
}

YAML::Node only_document_in(const std::string& yaml) try {
  std::vector<YAML::Node> filled;
  std::ranges::copy_if(apps::load_yaml(yaml), std::back_inserter(filled),
                       [](const YAML::Node& document) { return !document.IsNull(); });
  if (filled.size() > 1) {
    fail("line {}: a second document starts here, but a file holds one case",
         filled[1].Mark().line + 1);
  }
  return filled.empty() ? YAML::Node() : filled[0];
} catch (const YAML::Exception& problem) {
  fail("line {}: {}", problem.mark.line + 1, problem.msg);
}

std::string scalar_of(const YAML::Node& node, const std::string& name) {
  if (!node.IsScalar()) fail("{} needs a plain value", name);
  return node.Scalar();
}

/// A mapping's entries, under their keys in lower case.
std::map<std::string, YAML::Node> entries_of(const YAML::Node& node,
                                             const std::vector<std::string>& known) {
  if (!node.IsMap())
    fail("expected entries such as '{}: 1', with a space after the colon", known[0]);
  std::map<std::string, YAML::Node> entries;
  for (const auto& entry : node) {
    const std::string name = lower_case(scalar_of(entry.first, "a key"));
    const int line = entry.first.Mark().line + 1;
    if (std::ranges::find(known, name) == known.end())
      fail("line {}: unknown key '{}'; the keys are {}", line, name, fmt::join(known, ", "));
    if (!entries.emplace(name, entry.second).second) fail("line {}: {} is given twice", line, name);
  }
  return entries;
}

std::vector<population> populations_in(const YAML::Node& list) {
  if (!list.IsSequence() || list.size() == 0 || list.size() > most_populations) {
    fail(
        "populations must be a list of 1 to {} entries such as {{density: 1, speed: 0, "
        "temperature: 1}}",
        most_populations);
  }
  std::vector<population> plasma;
  for (const YAML::Node& node : list) {
    const auto entries = entries_of(node, {"density", "speed", "temperature"});
    const auto read = [&](const std::string& name, range allowed, double& value) {
      if (entries.contains(name))
        value = number_in(name, scalar_of(entries.at(name), name), allowed);
    };
    population& each = plasma.emplace_back();
    read("density", {1e-12, 1000}, each.density);
    read("speed", {-1000, 1000}, each.speed);
    read("temperature", {1e-6, 1e4}, each.temperature);
  }
  return plasma;
}

}  // namespace

std::span<const key> keys() { return all_keys; }

settings settings::parse(const std::string& yaml, const std::string& origin) try {
  const YAML::Node root = only_document_in(yaml);
  std::vector<std::string> known;
  for (const key& each : all_keys) known.emplace_back(each.name);
  known.insert(known.end(), {"preset", "populations", "species", "external_field"});
  return from(root, known);
} catch (const std::runtime_error& problem) {
  fail("{}: {}", origin, problem.what());
}

settings settings::from(const YAML::Node& mapping, const std::vector<std::string>& known) {
  const auto list_in = [](const YAML::Node& list, const std::string& name, std::size_t most,
                          const std::vector<std::string>& own_keys) {
    if (!list.IsSequence() || list.size() > most) {
      fail("{} must be a list of up to {} entries, with the keys {}", name, most,
           fmt::join(own_keys, ", "));
    }
    std::vector<settings> entries;
    for (const YAML::Node& entry : list) entries.push_back(from(entry, own_keys));
    return entries;
  };
  settings found;
  for (const auto& [name, node] : entries_of(mapping, known)) {
    if (name == "populations") {
      found.populations_ = populations_in(node);
    } else if (name == "species") {
      found.species_ = list_in(node, name, most_species - 1,
                               {"mass", "charge", "name", "populations", "amplitude", "grid",
                                "v_max", "collision_rate", "collision_temperature"});
    } else if (name == "external_field") {
      found.external_field_ = list_in(node, name, most_external_waves,
                                      {"amplitude", "mode", "frequency", "phase", "ramp", "until"});
    } else if (node.IsSequence() && node.size() > 0) {
      for (const YAML::Node& entry : node) found.values_[name].push_back(scalar_of(entry, name));
    } else {
      found.values_[name] = {scalar_of(node, name)};
    }
  }
  return found;
}

bool is_preset(const std::string& name) {
  return std::ranges::find(presets, lower_case(name)) != std::end(presets);
}

settings settings::named(const std::string& preset_or_file) {
  if (is_preset(preset_or_file)) {
    settings preset;
    preset.set("preset", preset_or_file);
    return preset;
  }
  std::ifstream file(preset_or_file, std::ios::binary);
  if (!file || std::filesystem::is_directory(preset_or_file)) {
    fail("'{}' is neither a preset ({}) nor a file that can be read", preset_or_file,
         fmt::join(presets, ", "));
  }
  std::string text(largest_file_bytes + 1, 0);
  text.resize(static_cast<std::size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  if (text.size() > largest_file_bytes) fail("{}: a case file has at most 64 KiB", preset_or_file);
  settings found = parse(text, preset_or_file);
  if (const std::string initial = found.text("initial"); !initial.empty())
    found.set("initial", std::filesystem::path(preset_or_file).parent_path() / initial);
  return found;
}

void settings::set(const std::string& name, const std::string& value) {
  std::vector<std::string>& entries = values_[name] = {};
  if (name == "initial") return entries.push_back(value);
  std::istringstream list(value + ",");
  for (std::string entry; std::getline(list >> std::ws, entry, ',');) entries.push_back(entry);
}

std::span<const settings> settings::list(const std::string& name) const {
  return name == "species" ? species_ : external_field_;
}

std::string settings::text(const std::string& name) const {
  if (!has(name)) return "";
  if (values_.at(name).size() > 1 || values_.at(name)[0].empty()) fail("{} takes one name", name);
  return values_.at(name)[0];
}

std::vector<double> settings::reals(const std::string& name, range allowed,
                                    std::vector<double> otherwise) const {
  if (!has(name)) return otherwise;
  const std::vector<std::string>& given = values_.at(name);
  if (given.size() != 1 && given.size() != otherwise.size()) {
    fail("{} is '{}', but takes {} here, and decimals have a point", name, fmt::join(given, ","),
         otherwise.size() == 1 ? "one value" : fmt::format("1 or {} values", otherwise.size()));
  }
  for (std::size_t k = 0; k < otherwise.size(); ++k)
    otherwise[k] = number_in(name, given[k % given.size()], allowed);
  return otherwise;
}

std::vector<index> settings::wholes(const std::string& name, range allowed,
                                    std::vector<index> otherwise) const {
  if (!has(name)) return otherwise;
  std::vector<index> found;
  for (const double value : reals(name, allowed, std::vector<double>(otherwise.size()))) {
    if (value != std::floor(value)) fail("{} has {}, which is not a whole number", name, value);
    found.push_back(static_cast<index>(value));
  }
  return found;
}

double settings::real(const std::string& name, range allowed, double otherwise) const {
  return reals(name, allowed, {otherwise})[0];
}

index settings::whole(const std::string& name, range allowed, index otherwise) const {
  return wholes(name, allowed, {otherwise})[0];
}

std::string settings::word(const std::string& name, std::span<const char* const> choices) const {
  if (!has(name)) return choices[0];
  std::string given = lower_case(fmt::format("{}", fmt::join(values_.at(name), ",")));
  if (std::ranges::find(choices, given) == choices.end())
    fail("{} is '{}', but must be one of {}", name, given, fmt::join(choices, ", "));
  return given;
}

}  // namespace vlasov
