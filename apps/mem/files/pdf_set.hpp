// LHAPDF6 sets, in the format lhagrid1.
#pragma once

#include "../physics/model.hpp"
#include "../physics/partons.hpp"

#include <filesystem>

namespace bkma::mem {

/// One member of a set at one scale, interpolated as LHAPDF's default, log-bicubic, does.
class pdf_set {
 public:
  /// `name` is a member's file, a set's folder, or the name of an installed set.
  pdf_set(const std::string& name, double scale);

  /// x f(x) of the parton with this PDG code.
  double operator()(int parton, double x) const;
  /// For every x that can make a top pair.
  tabulated_pdf tabulate(const model& given) const;
  /// The member's file.
  const std::filesystem::path& path() const { return path_; }
  std::uint32_t checksum() const { return checksum_; }

 private:
  std::filesystem::path path_;
  std::vector<double> log_x_;
  std::vector<std::int64_t> partons_;
  /// For each parton, its values at the knots in x.
  std::vector<std::vector<double>> values_;
  std::uint32_t checksum_ = 0;
};

}  // namespace bkma::mem
