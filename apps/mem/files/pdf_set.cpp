#include "pdf_set.hpp"

#include "text_file.hpp"

#include <algorithm>
#include <sstream>

namespace bkma::mem {
namespace {

std::filesystem::path member_file(const std::string& name) {
  namespace fs = std::filesystem;
  if (fs::is_regular_file(name)) return name;
  const fs::path installed =
      fs::canonical("/proc/self/exe").parent_path().parent_path() / "share/LHAPDF";
  const char* listed =
      std::getenv("LHAPDF_DATA_PATH");  // NOLINT(concurrency-mt-unsafe): no one sets it
  std::vector<fs::path> places{"."};
  std::istringstream list(listed != nullptr ? listed : "");
  for (std::string place; std::getline(list, place, ':');) places.emplace_back(place);
  places.push_back(installed);
  for (const fs::path& place : places) {
    const fs::path folder = (place / name / "").lexically_normal().parent_path();
    fs::path member = folder / (folder.filename().string() + "_0000.dat");
    if (fs::is_regular_file(member)) return member;
  }
  fail(
      "there is no PDF set '{}' here, on LHAPDF_DATA_PATH or in {}. In bkma's source, "
      "`scripts/get_pdf_set.sh {}` gets the default set. For any other, run `lhapdf install NAME` "
      "and set LHAPDF_DATA_PATH to the folder that holds it",
      name, installed.string(), installed.string());
}

/// A cubic between two knots, whose slope at each is the mean of the slopes beside it.
double hermite(const std::vector<double>& knots, const std::vector<double>& values, double at) {
  const std::ptrdiff_t last = std::ssize(knots) - 2;
  const auto k =
      std::clamp<std::ptrdiff_t>(std::ranges::upper_bound(knots, at) - knots.begin() - 1, 0, last);
  const auto slope = [&](std::ptrdiff_t from) {
    const auto i = static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(from, 0, last));
    return (values[i + 1] - values[i]) / (knots[i + 1] - knots[i]);
  };
  const auto i = static_cast<std::size_t>(k);
  const double step = knots[i + 1] - knots[i];
  const double t = (at - knots[i]) / step;
  const double bend = (1 - t) * (slope(k - 1) - slope(k)) - t * (slope(k + 1) - slope(k));
  return std::lerp(values[i], values[i + 1], t) + step * t * (1 - t) * bend / 2;
}

/// Moves to the next line that is neither blank nor a comment, if there is one.
bool advance_to_content(text_file& file) {
  while (file.advance())
    if (!file.line().starts_with('#')) return true;
  return false;
}

std::vector<std::string> next_words(text_file& file) {
  if (!advance_to_content(file)) file.refuse("the grid is truncated");
  return file.words();
}

bool ends_block(const std::vector<std::string>& words) {
  return words.size() == 1 && words[0] == "---";
}

std::vector<double> logarithms_of_knots(text_file& file, double most) {
  std::vector<double> knots;
  for (const std::string& word : file.words())
    knots.push_back(std::log(file.number(word, 1e-300, most)));
  if (knots.size() < 2 || std::ranges::adjacent_find(knots, std::greater_equal{}) != knots.end())
    file.refuse("a grid needs two knots or more, in rising order");
  return knots;
}

}  // namespace

pdf_set::pdf_set(const std::string& name, double scale) : path_(member_file(name)) {
  text_file file(path_, "A PDF set is read from an LHAPDF6 member file, such as NAME_0000.dat");
  while (!ends_block(file.words())) {
    if (!file.advance()) file.refuse("there is no '---', so this is not an LHAPDF6 member file");
    if (file.line().starts_with("format:") && file.line().find("lhagrid1") == std::string::npos)
      file.refuse("only the format lhagrid1 can be read");
  }
  // Each block covers a range of scales. At a quark's threshold the upper one holds.
  while (advance_to_content(file)) {
    const std::vector<double> log_x = logarithms_of_knots(file, 1);
    next_words(file);
    const std::vector<double> log_q = logarithms_of_knots(file, 1e30);
    std::vector<std::int64_t> partons;
    for (const std::string& word : next_words(file)) partons.push_back(file.whole(word, -1e7, 1e7));
    std::vector<std::vector<double>> values(partons.size());
    for (std::size_t x = 0; x < log_x.size(); ++x) {
      std::vector<std::vector<double>> along_q(partons.size());
      for (std::size_t q = 0; q < log_q.size(); ++q) {
        const std::vector<std::string> row = next_words(file);
        if (row.size() != partons.size())
          file.refuse("expected {} values, and found {}", partons.size(), row.size());
        for (std::size_t k = 0; k < row.size(); ++k)
          along_q[k].push_back(file.number(row[k], -1e100, 1e100));
      }
      for (std::size_t k = 0; k < values.size(); ++k)
        values[k].push_back(hermite(log_q, along_q[k], std::log(scale)));
    }
    if (!ends_block(next_words(file))) file.refuse("expected '---' after the grid");
    if (std::log(scale) < log_q.front() || std::log(scale) > log_q.back()) continue;
    std::ranges::replace(partons, 0, 21);
    std::tie(log_x_, partons_, values_) = std::tie(log_x, partons, values);
  }
  if (log_x_.empty()) fail("{} does not cover the scale {} GeV", path_.string(), scale);
  checksum_ = file.take_checksum();
}

double pdf_set::operator()(int parton, double x) const {
  if (std::log(x) < log_x_.front()) fail("{} does not reach down to x = {:g}", path_.string(), x);
  const auto found = std::ranges::find(partons_, parton);
  if (found == partons_.end() || std::log(x) > log_x_.back()) return 0;
  return hermite(log_x_, values_[static_cast<std::size_t>(found - partons_.begin())], std::log(x));
}

tabulated_pdf pdf_set::tabulate(const model& given) const {
  // Straight lines between this many are within 1e-4 of the cubics, up to x = 0.6.
  constexpr int count = 4096;
  tabulated_pdf table{{}, 2 * std::log(2 * given.masses.top / given.collision_energy)};
  for (int knot = 0; knot < count; ++knot) {
    const double x = std::exp(table.least_log_x * (count - 1 - knot) / (count - 1));
    // A set may dip below zero near x = 1, which no probability can.
    const auto density = [&](int parton) { return std::max(0.0, (*this)(parton, x)); };
    table.knots.push_back({density(21),
                           {density(1), density(2), density(3), density(4)},
                           {density(-1), density(-2), density(-3), density(-4)}});
  }
  return table;
}

}  // namespace bkma::mem
