#include "plots.hpp"

#include "common/chart.hpp"
#include "files/weights_file.hpp"

#include <algorithm>

namespace bkma::mem {
namespace {

constexpr std::array colours{"#1f5fbf", "#d1495b", "#e09f1f", "#2a9d6f", "#7b52ab"};

double share_from(const sample& of, std::vector<double>::const_iterator first) {
  return of.shares_from[static_cast<std::size_t>(first - of.ratios.begin())];
}

double share_at_least(const sample& of, double cut) {
  return share_from(of, std::ranges::lower_bound(of.ratios, cut));
}
double share_above(const sample& of, double cut) {
  return share_from(of, std::ranges::upper_bound(of.ratios, cut));
}

std::vector<charts::point> histogram(const sample& of) {
  constexpr double bins = 20;
  std::vector<charts::point> steps;
  for (int bin = 0; bin < bins; ++bin) {
    const double share = share_at_least(of, bin / bins) -
                         (bin + 1 < bins ? share_at_least(of, (bin + 1) / bins) : 0);
    steps.insert(steps.end(), {{bin / bins, share}, {(bin + 1) / bins, share}});
  }
  return steps;
}

std::vector<charts::point> roc_curve(const sample& signal, const sample& background) {
  std::vector<charts::point> curve{{1, 1}};
  const std::size_t step = signal.ratios.size() / 200 + 1;
  for (std::size_t k = 0; k < signal.ratios.size(); k += step) {
    const double cut = signal.ratios[k];
    curve.push_back({share_at_least(background, cut), share_at_least(signal, cut)});
    curve.push_back({share_above(background, cut), share_above(signal, cut)});
  }
  curve.push_back({0, 0});
  return curve;
}

}  // namespace

sample::sample(const std::string& weights_path) : name(std::filesystem::path(weights_path).stem()) {
  std::vector<rated_event> events = read_likelihood_ratios(weights_path);
  std::ranges::sort(events, {}, &rated_event::likelihood_ratio);
  for (const rated_event& each : events) ratios.push_back(each.likelihood_ratio);
  shares_from.resize(events.size() + 1);
  for (std::size_t k = events.size(); k > 0; --k)
    shares_from[k - 1] = shares_from[k] + events[k - 1].generator_weight;
  const double total = shares_from.front();
  if (total <= 0) fail("the sum of generator_weight in {} is not above zero", weights_path);
  for (double& share : shares_from) {
    share /= total;
    if (std::abs(share) > 1e12)
      fail("the values of generator_weight in {} cancel, so no share can be drawn", weights_path);
  }
}

double roc_area(const sample& signal, const sample& background) {
  double sum = 0;
  for (std::size_t k = 0; k < background.ratios.size(); ++k) {
    const double ratio = background.ratios[k];
    sum += (background.shares_from[k] - background.shares_from[k + 1]) *
           (share_above(signal, ratio) + share_at_least(signal, ratio));
  }
  return sum / 2;
}

std::string plot(const sample& signal, const std::vector<sample>& backgrounds) {
  std::vector<sample> all{signal};
  all.insert(all.end(), backgrounds.begin(), backgrounds.end());
  double highest = 0;
  for (const sample& each : all)
    for (const charts::point& step : histogram(each)) highest = std::max(highest, step.y);

  charts::chart shapes("The discriminant", {"likelihood ratio", 0, 1},
                       {"share of the events", 0, 1.05 * highest});
  charts::chart curves("ROC curve of " + signal.name,
                       {"share of the background that passes a cut", 0, 1},
                       {"share of the signal that passes it", 0, 1});
  for (std::size_t k = 0; k < all.size(); ++k) {
    const char* colour = colours[k % colours.size()];
    shapes.curve(histogram(all[k]), colour, false,
                 fmt::format("{}, {} events", all[k].name, all[k].ratios.size()));
    if (k > 0) {
      curves.curve(roc_curve(signal, all[k]), colour, false,
                   fmt::format("against {}: area {:.3f}", all[k].name, roc_area(signal, all[k])));
    }
  }
  curves.curve({{0, 0}, {1, 1}}, "#888", true, "chance");
  return charts::stacked({shapes, curves});
}

}  // namespace bkma::mem
