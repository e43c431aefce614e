#include "configuration.hpp"

#include "common/text.hpp"
#include "common/yaml.hpp"
#include "text_file.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>

namespace bkma::mem {
namespace {

struct entry {
  std::string text;
  std::string origin;
};

/// The plain values of some YAML documents, under keys such as `masses.top`. The first document
/// says which keys there are.
class entry_table {
 public:
  entry_table() { add(YAML::Load(default_configuration), "", "default.yaml", all_); }

  void read(const std::string& path) try {
    if (!std::filesystem::is_regular_file(path)) fail("{} is not a file", path);
    if (std::filesystem::file_size(path) > 65536)
      fail("{}: a configuration has at most 64 KiB", path);
    std::ifstream file(path, std::ios::binary);
    if (!file) fail("cannot read {}: {}", path, std::generic_category().message(errno));
    std::map<std::string, entry> found;
    for (const YAML::Node& document : apps::load_yaml({std::istreambuf_iterator<char>(file), {}})) {
      if (!document.IsMap() && !document.IsNull())
        fail("{}: expected entries such as 'scale: 200', with a space after the colon", path);
      add(document, "", path, found);
    }
    if (found.empty()) fail("{} has no entries", path);
    for (const auto& [key, given] : found) set(key, given);
  } catch (const YAML::Exception& problem) {
    fail(
        "{}, line {}: {}. Expected YAML such as 'scale: 200', with plain spaces to indent and "
        "after a colon",
        path, problem.mark.line + 1, problem.msg);
  }

  void set(const std::string& key, const entry& given) {
    if (!all_.contains(key))
      fail("{}: '{}' is not a key that takes a value; `bkma-mem config` prints them all",
           given.origin, key);
    all_[key] = given;
  }

  const std::string& text(const std::string& key) const { return all_.at(key).text; }

  double number(const std::string& key, double least, double most, bool whole = false) {
    const entry& given = all_.at(key);
    double value = 0;
    if (!YAML::convert<double>::decode(YAML::Node(given.text), value) || std::isnan(value) ||
        value < least || value > most || (whole && value != std::floor(value))) {
      fail("{}: {} is '{}', but must be a {}number from {} to {}", given.origin, key, given.text,
           whole ? "whole " : "", least, most);
    }
    checksum = checksum_with(checksum, value);
    return value;
  }

  /// A number, or nothing for the word `any`. That leaves the checksum as it is, so that tables of
  /// weights from before such an entry existed still resume.
  std::optional<double> number_or_any(const std::string& key, double least, double most,
                                      bool whole = false) {
    if (apps::lower_case(text(key)) == "any") return {};
    for (const char letter : key) checksum = checksum_with(checksum, letter);
    return number(key, least, most, whole);
  }

  std::uint32_t checksum = 0;

 private:
  bool is_section(const std::string& key) const {
    const auto next = all_.lower_bound(key + ".");
    return next != all_.end() && next->first.starts_with(key + ".");
  }

  void add(const YAML::Node& map, const std::string& prefix, const std::string& path,
           std::map<std::string, entry>& found) const {
    for (const auto& pair : map) {
      const std::string key = prefix + apps::lower_case(pair.first.Scalar());
      const std::string origin = fmt::format("{}, line {}", path, pair.first.Mark().line + 1);
      // Such as `masses:`, with all its entries commented out.
      if (pair.second.IsNull() && is_section(key)) continue;
      // Each entry gets a copy of its prefix, which must therefore stay short.
      if (pair.second.IsMap() && key.size() < 100) {
        add(pair.second, key + ".", path, found);
      } else if (!pair.second.IsScalar()) {
        fail("{}: {} needs a plain value", origin, key);
      } else if (!found.emplace(key, entry{pair.second.Scalar(), origin}).second) {
        fail("{}: {} is given twice", origin, key);
      }
    }
  }

  std::map<std::string, entry> all_;
};

model model_of(entry_table& given) {
  const auto mass = [&](const std::string& name) {
    return given.number("masses." + name, 0.01, 1e4);
  };
  const auto fraction = [&](const std::string& name, double most = 1) {
    return given.number("branching." + name, 0, most);
  };
  const auto cuts = [&](const std::string& name) {
    return acceptance{given.number("cuts." + name + ".pt", 0.1, 1e4),
                      given.number("cuts." + name + ".eta", 0.1, 10)};
  };
  const auto peak = [&](const std::string& key) {
    return response_peak{
        given.number(key + ".response", 0.1, 10), given.number(key + ".noise", 0.01, 1e3),
        given.number(key + ".stochastic", 0, 100), given.number(key + ".constant", 0, 1)};
  };
  const auto transfer = [&](const std::string& name) {
    const std::string key = "transfer." + name;
    return transfer_function{peak(key + ".core"), peak(key + ".tail"),
                             given.number(key + ".tail_share", 0, 1)};
  };
  const auto strays = [&](const std::string& key) {
    return stray_objects{given.number(key + ".rate", 0, 10),
                         given.number(key + ".pt_slope", 1, 1e4)};
  };
  const auto count = [&](const std::string& name, double least, double most) {
    return given.number("integration." + name, least, most, true);
  };
  return {given.number("collision_energy", 1, 1e6),
          given.number("scale", 1, 1e6),
          given.number("alpha_s", 0.01, 1),
          // Below 76 GeV, the Standard Model's couplings have no real solution.
          {mass("top"), mass("higgs"), given.number("masses.z", 80, 1e4), mass("w"),
           given.number("masses.b", 0, 100), mass("tau"), mass("tau_hadrons")},
          {fraction("higgs_to_taus"), fraction("z_to_leptons"), fraction("w_to_lepton"),
           fraction("w_to_jets"), fraction("tau_to_lepton", 0.5)},
          cuts("lepton"),
          cuts("tau"),
          cuts("jet"),
          transfer("light_jet"),
          transfer("b_jet"),
          transfer("hadronic_tau"),
          transfer("lepton_as_tau"),
          {given.number("recoil.sigma_x", 0.1, 1e4), given.number("recoil.sigma_y", 0.1, 1e4),
           given.number("recoil.correlation", -0.99, 0.99)},
          given.number("lepton_as_tau_rate", 0, 1),
          strays("fake_leptons"),
          strays("extra_jets"),
          {.points = static_cast<index>(count("points", 2, 1e9)),
           .warm_up = static_cast<int>(count("warm_up", 0, 1000)),
           .iterations = static_cast<int>(count("iterations", 1, 1000)),
           .seed = static_cast<std::uint64_t>(count("seed", 0, 1e15))}};
}

void check_thresholds(const model& given) {
  const particle_masses& of = given.masses;
  if (of.top <= of.w + of.b) fail("masses.top must be above masses.w plus masses.b");
  if (of.tau <= of.tau_hadrons) fail("masses.tau must be above masses.tau_hadrons");
  if (std::min(of.higgs, of.z) <= 2 * of.tau)
    fail("masses.higgs and masses.z must be above twice masses.tau");
  if (given.collision_energy <= 2 * of.top + std::max(of.higgs, of.z))
    fail("collision_energy is {} GeV, which cannot make two tops and a boson",
         given.collision_energy);
}

}  // namespace

configuration::configuration(const std::string& file, const std::vector<std::string>& entries) {
  entry_table given;
  if (!file.empty()) given.read(file);
  for (const std::string& each : entries) {
    const std::size_t sign = each.find('=');
    if (sign == std::string::npos)
      fail("--set takes KEY=VALUE, such as masses.higgs=130, and not '{}'", each);
    given.set(apps::lower_case(each.substr(0, sign)), {each.substr(sign + 1), "--set"});
  }
  values = model_of(given);
  check_thresholds(values);
  lhco = {given.number_or_any("lhco.btag_mask", 1, 4294967295, true),
          given.number_or_any("lhco.muon_ptiso", 0, 1e6),
          given.number_or_any("lhco.muon_etrat", 0, 1)};
  pdf = given.text("pdf");
  checksum = given.checksum;
}

}  // namespace bkma::mem
