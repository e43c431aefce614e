#include "lhco.hpp"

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

}  // namespace

std::vector<std::string> lhco_reader::next_row() {
  while (std::exchange(line_is_unread_, false) || file_.advance()) {
    if (std::vector<std::string> row = file_.words(); !row.empty()) return row;
  }
  return {};
}

bool lhco_reader::add_row(const std::vector<std::string>& row, observation& seen) {
  // Some programs leave out the two spare columns.
  if (columns_ == 0 && row.size() >= 9) columns_ = row.size();
  if (row.size() != columns_)
    file_.refuse("an object's row needs {} columns, and has {}", columns_ > 0 ? columns_ : 11,
                 row.size());
  std::vector<double> values;
  for (const std::string& word : row) values.push_back(file_.number(word, -1e15, 1e15));
  const std::int64_t type = file_.whole(row[1], 0, 6);
  if (values[4] < 0 || values[4] > 1e7) file_.refuse("the pt is {} GeV", values[4]);
  if (std::abs(values[2]) > 100) file_.refuse("the eta is {}", values[2]);
  const momentum p = massless(values[4], values[2], values[3]);
  const int charge = (values[6] > 0 ? 1 : 0) - (values[6] < 0 ? 1 : 0);
  switch (type) {
    case lhco_type::photon: break;
    case lhco_type::electron: seen.objects.push_back({object_kind::electron, charge, p}); break;
    case lhco_type::muon: seen.objects.push_back({object_kind::muon, charge, p}); break;
    case lhco_type::tau: seen.objects.push_back({object_kind::tau, charge, p}); break;
    case lhco_type::jet:
      seen.objects.push_back({values[7] > 0 ? object_kind::b_jet : object_kind::light_jet, 0, p});
      break;
    case lhco_type::missing: seen.missing = p; break;
    default: file_.refuse("LHCO has no object of type {}", type);
  }
  return type == lhco_type::missing;
}

std::optional<observation> lhco_reader::next() {
  const auto opens_event = [](const std::vector<std::string>& row) {
    return row[0] == "0" && row.size() <= 3;
  };
  std::vector<std::string> row = next_row();
  if (row.empty()) return {};
  if (!opens_event(row) || row.size() < 2)
    file_.refuse("expected the row that opens an LHCO event: 0, its number, and its trigger word");
  number_ = file_.whole(row[1], 0, 9e15);
  observation seen;
  for (int rows = 0; rows < 10000; ++rows) {
    row = next_row();
    if (row.empty())
      file_.refuse("the file is truncated: event {} has no row of missing momentum", number_);
    if (opens_event(row)) {
      line_is_unread_ = true;
      seen.problem = "has no missing momentum";
      return seen;
    }
    if (add_row(row, seen)) return seen;
  }
  file_.refuse("an event has at most 10000 objects");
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
