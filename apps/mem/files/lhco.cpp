#include "lhco.hpp"

#include <algorithm>
#include <utility>

namespace bkma::mem {
namespace {

namespace lhco_type {
constexpr int photon = 0;
constexpr int electron = 1;
constexpr int muon = 2;
constexpr int tau = 3;
constexpr int jet = 4;
constexpr int missing = 6;
}  // namespace lhco_type

namespace lhco_column {
constexpr std::size_t label = 0;
constexpr std::size_t type = 1;
constexpr std::size_t eta = 2;
constexpr std::size_t phi = 3;
constexpr std::size_t pt = 4;
constexpr std::size_t tracks = 6;
constexpr std::size_t btag = 7;
/// For a muon: ptiso before the decimal point, and etrat after it.
constexpr std::size_t had_over_em = 8;
}  // namespace lhco_column

bool opens_lhco_event(const std::vector<std::string>& words) {
  return words[0] == "0" && words.size() <= 3;
}

bool is_missing_momentum(const std::vector<double>& row) {
  return row[lhco_column::type] == lhco_type::missing;
}

bool is_isolated(const std::vector<double>& muon, const lhco_settings& limits) {
  double ptiso = 0;
  const double etrat = std::modf(muon[lhco_column::had_over_em], &ptiso);
  // The fraction of 5.2 comes out a little above 0.2.
  constexpr double rounding = 1e-9;
  return ptiso <= limits.muon_ptiso.value_or(ptiso) &&
         etrat <= limits.muon_etrat.value_or(etrat) + rounding;
}

/// Sorts by label, but with the missing momentum last, and labels the rows in their new order.
void put_in_usual_order(std::vector<std::vector<double>>& rows) {
  std::vector<double> labels;
  for (const std::vector<double>& each : rows) labels.push_back(each[lhco_column::label]);
  std::ranges::sort(labels);
  std::ranges::sort(rows, [](const std::vector<double>& one, const std::vector<double>& other) {
    if (is_missing_momentum(one) != is_missing_momentum(other)) return is_missing_momentum(other);
    return one < other;
  });
  for (std::size_t k = 0; k < rows.size(); ++k) rows[k][lhco_column::label] = labels[k];
}

/// Stored tables of weights depend on this sequence, in which each type comes twice.
std::uint32_t checksum_of(std::int64_t number, const std::vector<std::vector<double>>& rows) {
  std::uint32_t checksum = checksum_with(0, static_cast<double>(number));
  for (const std::vector<double>& each : rows) {
    for (const double value : each) checksum = checksum_with(checksum, value + 0.0);
    checksum = checksum_with(checksum, each[lhco_column::type] + 0.0);
  }
  return checksum;
}

}  // namespace

std::vector<std::string> lhco_reader::next_words() {
  while (std::exchange(line_is_unread_, false) || file_.advance()) {
    if (std::vector<std::string> words = file_.words(); !words.empty()) return words;
  }
  return {};
}

lhco_reader::row lhco_reader::read_row(const std::vector<std::string>& words) {
  // Some programs leave out the two spare columns.
  if (columns_ == 0 && words.size() >= 9 && words.size() <= 100) columns_ = words.size();
  if (words.size() != columns_)
    file_.refuse("an object's row needs {} columns, and has {}", columns_ > 0 ? columns_ : 11,
                 words.size());
  row values;
  for (const std::string& word : words) values.push_back(file_.number(word, -1e15, 1e15));
  const std::int64_t type = file_.whole(words[lhco_column::type], 0, lhco_type::missing);
  if (type > lhco_type::jet && type != lhco_type::missing)
    file_.refuse("LHCO has no object of type {}", type);
  const double pt = values[lhco_column::pt];
  if (pt < 0 || pt > 1e7) file_.refuse("the pt is {} GeV", pt);
  if (std::abs(values[lhco_column::eta]) > 100)
    file_.refuse("the eta is {}", values[lhco_column::eta]);
  const double btag = values[lhco_column::btag];
  if (type == lhco_type::jet && settings_.btag_mask && btag != std::floor(btag))
    file_.refuse("the btag is {}, but lhco.btag_mask needs whole numbers", btag);
  note_doubts(values);
  return values;
}

void lhco_reader::note_doubts(const row& values) {
  const double btag = values[lhco_column::btag];
  if (values[lhco_column::type] == lhco_type::jet && btag > 0 && btag != 1 &&
      !settings_.btag_mask && btag_warning_.empty()) {
    btag_warning_ = fmt::format(
        "{}: a jet has the btag {}, and every btag above 0 counts as a b jet. Delphes writes a bit "
        "mask, in which 2 may mean charm. Choose the bits of a b jet, as in --set lhco.btag_mask=1",
        file_.place(), btag);
  }
  constexpr lhco_settings usual{.muon_ptiso = 5, .muon_etrat = 0.11};
  if (values[lhco_column::type] == lhco_type::muon && !is_isolated(values, usual) &&
      !settings_.muon_ptiso && !settings_.muon_etrat && muon_warning_.empty()) {
    muon_warning_ = fmt::format(
        "{}: a muon's had/em is {}, so it may not be isolated, and every muon counts as a lepton. "
        "For a file from PGS, pass limits such as --set lhco.muon_ptiso=5 --set "
        "lhco.muon_etrat=0.11. If the muons were chosen already, as Delphes's are, pass --set "
        "lhco.muon_etrat=1",
        file_.place(), values[lhco_column::had_over_em]);
  }
}

std::vector<std::string> lhco_reader::warnings() const {
  std::vector<std::string> found{btag_warning_, muon_warning_};
  std::erase(found, "");
  return found;
}

/// An event ends where the next one opens, or with the file.
std::vector<lhco_reader::row> lhco_reader::read_rows(std::int64_t number) {
  std::vector<row> rows;
  bool has_missing = false;
  for (std::vector<std::string> words; !(words = next_words()).empty();) {
    line_is_unread_ = opens_lhco_event(words);
    if (line_is_unread_) return rows;
    row values = read_row(words);
    // After a whole event, labels that start again belong to one that has lost its opening row.
    line_is_unread_ = has_missing && is_missing_momentum(rows.back()) &&
                      values[lhco_column::label] == rows.front()[lhco_column::label] &&
                      values[lhco_column::label] < rows.back()[lhco_column::label];
    if (line_is_unread_) return rows;
    if (is_missing_momentum(values) && std::exchange(has_missing, true))
      file_.refuse("event {} has a second row of missing momentum", number);
    if (rows.size() == 10000) file_.refuse("an event has at most 10000 objects");
    rows.push_back(std::move(values));
  }
  if (!has_missing)
    file_.refuse("the file is truncated: event {} has no row of missing momentum", number);
  return rows;
}

void lhco_reader::add_object(const row& values, observation& seen) const {
  const momentum p =
      massless(values[lhco_column::pt], values[lhco_column::eta], values[lhco_column::phi]);
  const double tracks = values[lhco_column::tracks];
  const int charge = (tracks > 0 ? 1 : 0) - (tracks < 0 ? 1 : 0);
  switch (static_cast<int>(values[lhco_column::type])) {
    case lhco_type::electron: seen.objects.push_back({object_kind::electron, charge, p}); break;
    case lhco_type::muon:
      if (is_isolated(values, settings_)) seen.objects.push_back({object_kind::muon, charge, p});
      break;
    case lhco_type::tau: seen.objects.push_back({object_kind::tau, charge, p}); break;
    case lhco_type::jet: {
      const double btag = values[lhco_column::btag];
      const bool is_b = btag > 0 && (!settings_.btag_mask ||
                                     (static_cast<std::uint64_t>(btag) &
                                      static_cast<std::uint64_t>(*settings_.btag_mask)) != 0);
      seen.objects.push_back({is_b ? object_kind::b_jet : object_kind::light_jet, 0, p});
      break;
    }
    case lhco_type::missing: seen.missing = p; break;
    case lhco_type::photon:
    default: break;
  }
}

std::optional<lhco_event> lhco_reader::next() {
  const std::vector<std::string> words = next_words();
  if (words.empty()) return {};
  if (!opens_lhco_event(words) || words.size() < 2) {
    const char* expected =
        "expected the row that opens an LHCO event: 0, its number, and its trigger word";
    if (columns_ == 0) file_.refuse_format(expected);
    file_.refuse("{}", expected);
  }
  lhco_event found{.number = file_.whole(words[1], 0, 9e15)};
  std::vector<row> rows = read_rows(found.number);
  const bool has_missing = std::ranges::any_of(rows, is_missing_momentum);
  const bool keeps_order = !has_missing || is_missing_momentum(rows.back());
  const std::uint32_t as_written = checksum_of(found.number, rows);
  put_in_usual_order(rows);
  found.key = checksum_of(found.number, rows);
  found.checksum = keeps_order ? as_written : found.key;
  for (const row& each : rows) add_object(each, found.seen);
  if (!has_missing) found.seen.problem = "has no missing momentum";
  return found;
}

std::string as_lhco(std::int64_t number, const observation& seen) {
  std::string text = fmt::format("0 {:13} 0\n", number);
  int rows = 0;
  const auto add = [&](int type, double eta, const momentum& p, int tracks, bool tagged) {
    text += fmt::format(
        "{:<2} {:3} {:8.4f} {:8.4f} {:8.3f} {:8.2f} {:5.1f} {:5.1f} {:7.2f}   0.0   0.0\n", ++rows,
        type, eta, std::atan2(p.y, p.x), p.pt(), 0.0, tracks * 1.0, tagged ? 1.0 : 0.0, 0.0);
  };
  constexpr int types[] = {lhco_type::electron, lhco_type::muon, lhco_type::tau, lhco_type::jet,
                           lhco_type::jet};
  for (const object& each : seen.objects) {
    if (each.p.pt() > 0)
      add(types[static_cast<int>(each.kind)], each.p.eta(), each.p, each.charge,
          each.kind == object_kind::b_jet);
  }
  add(lhco_type::missing, 0, seen.missing, 0, false);
  return text;
}

}  // namespace bkma::mem
