#pragma once

#include <string>
#include <vector>

namespace bkma::mem {

/// The likelihood ratios of some events, in rising order.
struct sample {
  explicit sample(const std::string& weights_path);

  std::string name;
  std::vector<double> ratios;
  /// The share of the generator's weights from each event on, and then a zero.
  std::vector<double> shares_from;
};

/// The chance that a signal event has the higher ratio, a tie counting half.
double roc_area(const sample& signal, const sample& background);

/// In SVG: the ratio's distributions above, and a ROC curve for each background below.
std::string plot(const sample& signal, const std::vector<sample>& backgrounds);

}  // namespace bkma::mem
