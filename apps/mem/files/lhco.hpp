// The LHC Olympics format: a row that opens each event, a row for each object, and last a row for
// the missing momentum.
#pragma once

#include "../simulation/observation.hpp"
#include "text_file.hpp"

#include <optional>

namespace bkma::mem {

class lhco_reader {
 public:
  /// The file is at its first line.
  explicit lhco_reader(text_file& file) : file_(file) {}

  std::optional<observation> next();
  /// What the file calls the last event.
  std::int64_t number() const { return number_; }

 private:
  std::vector<std::string> next_row();
  /// Returns whether the row was the missing momentum.
  bool add_row(const std::vector<std::string>& row, observation& seen);

  text_file& file_;
  bool line_is_unread_ = true;
  std::size_t columns_ = 0;
  std::int64_t number_ = 0;
};

inline constexpr const char* lhco_heading =
    "#  typ      eta      phi       pt     jmas  ntrk  btag  had/em  dum1  dum2\n";

std::string as_lhco(std::int64_t number, const observation& seen);

}  // namespace bkma::mem
