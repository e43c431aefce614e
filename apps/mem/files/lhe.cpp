#include "lhe.hpp"

#include <algorithm>
#include <map>

namespace bkma::mem {
namespace {

constexpr std::size_t event_columns = 6;
constexpr std::size_t particle_columns = 13;

/// It starts with a code and a status, and has a particle's columns or more.
bool looks_like_particle(const std::vector<std::string>& words) {
  const auto is_whole = [](const std::string& word) {
    return word.find_first_not_of("+-0123456789") == std::string::npos;
  };
  return words.size() >= particle_columns && is_whole(words[0]) && is_whole(words[1]);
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

lhe_reader::lhe_reader(text_file& file, double collision_energy)
    : file_(file), scanner_(file), collision_energy_(collision_energy) {
  bool in_header = false;
  while (const std::optional<xml_piece> piece = scanner_.next(false)) {
    // A header may hold prose that mentions a tag, and it may lack its end.
    if (piece->tag == "header" || piece->tag == "/header")
      in_header = piece->tag == "header" && !piece->closes_itself;
    if (piece->tag == "event" && !in_header) file_.refuse("there is an event before <init>");
    if (piece->tag != "init" || (in_header && !piece->tag_starts_line)) continue;
    enter(*piece);
    read_beams();
    hidden_in_header_ = scanner_.hidden_events();
    return;
  }
  file_.refuse_format("the file is truncated or is not LHE: it ends before <init>");
}

void lhe_reader::enter(const xml_piece& start) {
  if (start.closes_itself) file_.refuse("this <{}/> is empty", start.tag);
  element_ = start.tag;
  depth_ = 0;
}

/// Reads a piece of the open element. What stands in the elements inside it is left out.
std::vector<std::string> lhe_reader::next_own_words(bool cdata_is_text) {
  const std::optional<xml_piece> piece = scanner_.next(cdata_is_text);
  if (!piece) file_.refuse("the file is truncated: it ends before </{}>", element_);
  line_ = piece->line;
  std::vector<std::string> words = words_of(depth_ == 0 ? piece->text : "");
  if (piece->tag == "event") file_.refuse("the <{0}> before this event has no </{0}>", element_);
  if (piece->tag == "/" + element_) {
    element_.clear();
  } else if (piece->tag.starts_with('/')) {
    depth_ = std::max<std::int64_t>(depth_ - 1, 0);
  } else if (!piece->tag.empty() && !piece->closes_itself) {
    ++depth_;
  }
  return words;
}

/// Reads until there are `count` words or more, or the element ends.
void lhe_reader::gather(std::vector<word>& words, std::size_t count) {
  while (words.size() < count && !element_.empty())
    for (std::string& each : next_own_words(true)) words.push_back({std::move(each), line_});
}

void lhe_reader::read_beams() {
  std::vector<word> row;
  gather(row, 10);
  if (row.size() < 10)
    file_.refuse("the row of the beams needs 10 columns, and has {}", row.size());
  constexpr int proton = 2212;
  for (const word& beam : {row[0], row[1]}) {
    if (file_.whole(beam.text, -2e9, 2e9, beam.line) != proton)
      file_.refuse("the beams are {} and {}, but must both be protons", row[0].text, row[1].text);
  }
  const double first = file_.number(row[2].text, 1e-3, 1e7, row[2].line);
  const double second = file_.number(row[3].text, 1e-3, 1e7, row[3].line);
  if (std::abs(first / second - 1) > 1e-3) file_.refuse("the beams must have equal energies");
  if (std::abs((first + second) / collision_energy_ - 1) > 1e-3) {
    file_.refuse(
        "the beams have {0} GeV together, and the configuration has {1}; pass --set "
        "collision_energy={0}",
        first + second, collision_energy_);
  }
  file_.take_checksum();
  while (!element_.empty()) next_own_words(false);
}

/// Lines may break anywhere between values. If the count is wrong, or each row seems to have a
/// line of its own, a line of another length is the fault.
void lhe_reader::check_rows(const std::vector<word>& words, std::size_t particles) const {
  std::map<std::int64_t, std::size_t> lengths;
  for (const word& each : words) ++lengths[each.line];
  const std::size_t needed = event_columns + particles * particle_columns;
  if (words.size() == needed && lengths.size() != particles + 1) return;
  for (const auto& [line, length] : lengths) {
    const bool is_first = line == words.front().line;
    const std::size_t columns = is_first ? event_columns : particle_columns;
    if (length >= columns + particle_columns) break;
    if (length != columns) {
      file_.refuse_at(line, "{} row needs {} columns, and has {}",
                      is_first ? "an event's first" : "a particle's", columns, length);
    }
  }
  if (words.size() != needed)
    file_.refuse("an event of {} particles needs {} values, and this one has {}", particles, needed,
                 words.size());
}

lhe_event lhe_reader::read_event() {
  std::vector<word> words;
  gather(words, event_columns);
  if (words.empty()) file_.refuse("the event is empty");
  const auto count = static_cast<std::size_t>(file_.whole(words[0].text, 0, 10000, words[0].line));
  gather(words, event_columns + count * particle_columns);
  check_rows(words, count);
  const double weight = file_.number(words[2].text, -1e100, 1e100, words[2].line);
  std::vector<lhe_particle> all;
  for (std::size_t first = event_columns; first < words.size(); first += particle_columns) {
    const word* row = &words[first];
    const auto whole = [&](int column, double least, double most) {
      return file_.whole(row[column].text, least, most, row[column].line);
    };
    const auto component = [&](int column) {
      return file_.number(row[column].text, -1e7, 1e7, row[column].line);
    };
    all.push_back({{static_cast<int>(whole(0, -2e9, 2e9)),
                    {component(9), component(6), component(7), component(8)}},
                   whole(1, -9, 9) == 1,
                   static_cast<std::size_t>(whole(2, 0, static_cast<double>(count)))});
  }
  while (!element_.empty()) {
    if (looks_like_particle(next_own_words(false)))
      file_.refuse("the event has more than the {} particles that it declares", count);
  }
  return {final_particles(all), weight};
}

std::optional<lhe_event> lhe_reader::next() {
  bool ended = false;
  while (const std::optional<xml_piece> piece = scanner_.next(false)) {
    if (looks_like_particle(words_of(piece->text)))
      file_.refuse("this row of a particle is outside any <event>");
    if (piece->tag == "/event" && !piece->has_remark) file_.refuse("this </event> has no <event>");
    if (piece->tag == "eventfile")
      file_.refuse("the events are in other files; name each of those");
    ended = ended || piece->tag == "/leshouchesevents";
    if (piece->tag == "init") {
      enter(*piece);
      read_beams();
    } else if (piece->tag == "event") {
      // Files that were joined with cat would otherwise lose all but the first one's events.
      if (ended) file_.refuse("there is an event after </LesHouchesEvents>");
      enter(*piece);
      return read_event();
    }
  }
  if (!ended) file_.refuse("the file is truncated: it ends before </LesHouchesEvents>");
  return {};
}

std::vector<std::string> lhe_reader::warnings() const {
  const std::int64_t hidden = scanner_.hidden_events() - hidden_in_header_;
  if (hidden == 0) return {};
  return {fmt::format("{}: events inside comments are left out, and it has {}",
                      file_.path().string(), hidden)};
}

}  // namespace bkma::mem
