#pragma once

#include "../physics/model.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bkma::mem {

/// The text of default.yaml.
extern const char* const default_configuration;

/// How to read the columns that detector simulations fill differently. default.yaml explains them.
struct lhco_settings {
  std::optional<double> btag_mask;
  std::optional<double> muon_ptiso;
  std::optional<double> muon_etrat;
};

struct configuration {
  /// The defaults, then the file if it is named, then entries such as `masses.higgs=130`.
  explicit configuration(const std::string& file = "",
                         const std::vector<std::string>& entries = {});

  model values{};
  lhco_settings lhco;
  std::string pdf;
  /// Of `values`, and of those entries of `lhco` that are set.
  std::uint32_t checksum = 0;
};

}  // namespace bkma::mem
