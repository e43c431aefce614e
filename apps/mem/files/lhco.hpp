// The LHC Olympics format: a row that opens each event, and then, in any order, a row for each
// object and one for the missing momentum.
#pragma once

#include "../simulation/observation.hpp"
#include "configuration.hpp"
#include "text_file.hpp"

#include <optional>

namespace bkma::mem {

struct lhco_event {
  /// What the file calls it.
  std::int64_t number;
  observation seen;
  /// Of its numbers, with the rows in the order of their labels and the missing momentum last.
  std::uint32_t key;
  /// The same, unless the missing momentum is last in the file. Then it follows the file's order,
  /// as stored tables of weights expect.
  std::uint32_t checksum;
};

class lhco_reader {
 public:
  /// The file is at its first line.
  lhco_reader(text_file& file, const lhco_settings& settings) : file_(file), settings_(settings) {}

  std::optional<lhco_event> next();
  /// About the part of the file that has been read.
  std::vector<std::string> warnings() const;

 private:
  using row = std::vector<double>;

  std::vector<std::string> next_words();
  row read_row(const std::vector<std::string>& words);
  std::vector<row> read_rows(std::int64_t number);
  void note_doubts(const row& values);
  void add_object(const row& values, observation& seen) const;

  text_file& file_;
  lhco_settings settings_;
  bool line_is_unread_ = true;
  std::size_t columns_ = 0;
  std::string btag_warning_;
  std::string muon_warning_;
};

inline constexpr const char* lhco_heading =
    "#  typ      eta      phi       pt     jmas  ntrk  btag  had/em  dum1  dum2\n";

std::string as_lhco(std::int64_t number, const observation& seen);

}  // namespace bkma::mem
