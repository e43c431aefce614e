// The census as JSON, in the form that `python3 -m benchmarks.census chart` reads.
#pragma once

#include "draws.hpp"

#include <algorithm>
#include <iomanip>
#include <map>
#include <ostream>
#include <string>
#include <vector>

namespace census {

struct outcome {
  /// The time of a copy of the bytes that must move, over the call's time.
  double score;
  double copy_gb_per_s;
  bool right;
};

struct row {
  std::uint32_t draw;
  const char* family;
  const char* what;
  const char* dtype;
  layout array;
  outcome found;
};

inline std::ostream& operator<<(std::ostream& out, const row& each) {
  return out << std::fixed << std::setprecision(3) << std::boolalpha << R"({"draw": )" << each.draw
             << R"(, "family": )" << std::quoted(each.family) << R"(, "what": )"
             << std::quoted(each.what) << R"(, "dtype": )" << std::quoted(each.dtype)
             << R"(, "shape": [)" << each.array.slabs << ", " << each.array.length << ", "
             << each.array.columns << R"(], "halo": )" << each.array.halo << R"(, "score": )"
             << each.found.score << R"(, "right": )" << each.found.right << '}';
}

/// Interpolates between neighbouring values, as NumPy does.
inline double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double place = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values[below], values[above], place - static_cast<double>(below));
}

inline void print_quantiles(std::ostream& out, const std::vector<double>& scores) {
  out << R"("worst": )" << quantile(scores, 0) << R"(, "tenth": )" << quantile(scores, 0.1)
      << R"(, "median": )" << quantile(scores, 0.5);
}

inline std::ptrdiff_t count_wrong(const std::vector<row>& rows) {
  return std::ranges::count_if(rows, [](const row& each) { return !each.found.right; });
}

/// There must be at least one row.
inline void print_report(std::ostream& out, const std::string& device, std::uint32_t seed,
                         const std::vector<row>& rows) {
  std::vector<double> scores;
  std::vector<double> copy_rates;
  std::map<std::string, std::vector<double>> scores_by_family;
  for (const row& each : rows) {
    scores.push_back(each.found.score);
    copy_rates.push_back(each.found.copy_gb_per_s);
    scores_by_family[each.family].push_back(each.found.score);
  }
  out << std::fixed << std::setprecision(3) << R"({"wrong": )" << count_wrong(rows) << ", ";
  print_quantiles(out, scores);
  out << R"(, "seed": )" << seed << R"(, "device": )" << std::quoted(device)
      << R"(, "copy_gb_per_s": )" << std::llround(quantile(copy_rates, 0.5))
      << R"(, "families": {)";
  const char* separator = "";
  for (const auto& [family, of_family] : scores_by_family) {
    out << separator << std::quoted(family) << ": {";
    print_quantiles(out, of_family);
    out << '}';
    separator = ", ";
  }
  out << R"(}, "rows": [)";
  for (const row& each : rows) out << (&each == rows.data() ? "" : ", ") << each;
  out << "]}\n";
}

}  // namespace census
