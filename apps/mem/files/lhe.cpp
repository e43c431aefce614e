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

/// The number of the tau of whose hadrons this is one, or a descendant of one. Zero for none.
std::size_t hadronic_tau_behind(const lhe_particle& last, const std::vector<lhe_particle>& all) {
  bool through_hadron = false;
  const lhe_particle* own = &last;
  // Bounded, as a damaged file's mothers may go round in a circle.
  for (int generation = 0; generation < 16 && own->mother > 0; ++generation) {
    through_hadron = through_hadron || std::abs(own->own.code) > 100;
    const lhe_particle& mother = all[own->mother - 1];
    if (std::abs(mother.own.code) == code::tau) return through_hadron ? own->mother : 0;
    own = &mother;
  }
  return 0;
}

std::vector<particle> final_particles(const std::vector<lhe_particle>& all) {
  std::vector<particle> found;
  std::map<std::size_t, momentum> hadrons_of_taus;
  for (const lhe_particle& each : all) {
    if (!each.is_final) continue;
    if (const std::size_t tau = hadronic_tau_behind(each, all)) {
      momentum& sum = hadrons_of_taus[tau - 1];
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

std::optional<lhe_event> read_lhe_event(text_file& file) {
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
  const std::vector<std::string> first_row = row_of(file, 6, "an event's first row");
  const std::int64_t count = file.whole(first_row[0], 0, 10000);
  const double weight = file.number(first_row[2], -1e100, 1e100);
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
  return lhe_event{final_particles(all), weight};
}

}  // namespace bkma::mem
