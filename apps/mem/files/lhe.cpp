#include "lhe.hpp"

#include <map>

namespace bkma::mem {
namespace {

bool opens(const text_file& file, const std::string& tag) {
  return file.line().starts_with("<" + tag + ">") || file.line().starts_with("<" + tag + " ");
}

void advance_before(text_file& file, const char* expected) {
  if (!file.advance()) file.refuse("the file is truncated: it ends before {}", expected);
}

std::vector<std::string> row_of(text_file& file, std::size_t columns, const char* what) {
  do advance_before(file, what);
  while (file.words().empty());
  std::vector<std::string> row = file.words();
  if (row.size() != columns)
    file.refuse("{} needs {} columns, and has {}", what, columns, row.size());
  return row;
}

struct lhe_particle {
  particle own;
  bool is_final;
  std::size_t mother;
};

std::vector<particle> final_particles(const std::vector<lhe_particle>& all) {
  std::vector<particle> found;
  std::map<std::size_t, momentum> hadrons_of_taus;
  for (const lhe_particle& each : all) {
    if (!each.is_final) continue;
    const bool is_hadron = std::abs(each.own.code) > 100;
    if (is_hadron && each.mother > 0 && std::abs(all[each.mother - 1].own.code) == code::tau) {
      momentum& sum = hadrons_of_taus[each.mother - 1];
      sum = sum + each.own.p;
    } else {
      found.push_back(each.own);
    }
  }
  for (const auto& [tau, sum] : hadrons_of_taus)
    found.push_back({all[tau].own.code / code::tau * code::tau_hadrons, sum});
  return found;
}

}  // namespace

void read_lhe_header(text_file& file, double collision_energy) {
  while (!opens(file, "init")) advance_before(file, "<init>, which every LHE file has");
  const std::vector<std::string> row = row_of(file, 10, "the row of the beams");
  constexpr int proton = 2212;
  if (file.whole(row[0], -2e9, 2e9) != proton || file.whole(row[1], -2e9, 2e9) != proton)
    file.refuse("the beams are {} and {}, but must both be protons", row[0], row[1]);
  const double first = file.number(row[2], 0, 1e7);
  const double second = file.number(row[3], 0, 1e7);
  if (std::abs(first / second - 1) > 1e-3) file.refuse("the beams must have equal energies");
  if (std::abs((first + second) / collision_energy - 1) > 1e-3) {
    file.refuse(
        "the beams have {0} GeV together, and the configuration has {1}; pass --set "
        "collision_energy={0}",
        first + second, collision_energy);
  }
  while (!file.line().ends_with("</init>")) advance_before(file, "</init>");
  file.take_checksum();
}

std::optional<std::vector<particle>> read_lhe_event(text_file& file) {
  for (advance_before(file, "</LesHouchesEvents>"); !opens(file, "event");
       advance_before(file, "</LesHouchesEvents>")) {
    if (file.line().starts_with("</leshouchesevents")) {
      // Files that were joined with cat would otherwise lose all but the first one's events.
      while (file.advance())
        if (opens(file, "event")) file.refuse("there is an event after </LesHouchesEvents>");
      return {};
    }
    if (file.line() == "</event>") file.refuse("this </event> has no <event>");
  }
  const std::int64_t count = file.whole(row_of(file, 6, "an event's first row")[0], 0, 10000);
  std::vector<lhe_particle> all;
  while (std::ssize(all) < count) {
    const std::vector<std::string> row = row_of(file, 13, "a particle's row");
    const auto component = [&](std::size_t column) { return file.number(row[column], -1e7, 1e7); };
    all.push_back({{static_cast<int>(file.whole(row[0], -2e9, 2e9)),
                    {component(9), component(6), component(7), component(8)}},
                   file.whole(row[1], -9, 9) == 1,
                   static_cast<std::size_t>(file.whole(row[2], 0, static_cast<double>(count)))});
  }
  advance_before(file, "</event>");
  if (file.words().size() == 13 && !file.line().starts_with('<'))
    file.refuse("the event has more than the {} particles that it declares", count);
  for (; !file.line().ends_with("</event>"); advance_before(file, "</event>"))
    if (opens(file, "event")) file.refuse("the event before this one has no </event>");
  return final_particles(all);
}

}  // namespace bkma::mem
