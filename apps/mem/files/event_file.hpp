#pragma once

#include "configuration.hpp"
#include "lhco.hpp"
#include "lhe.hpp"

namespace bkma::mem {

struct record {
  /// Counted from 1.
  std::int64_t place;
  /// What an LHCO file calls it, or else its place.
  std::int64_t number;
  double generator_weight;
  /// Of its numbers in the file.
  std::uint32_t checksum;
  std::variant<event, std::string> selected;
};

/// An LHCO or LHE file, told apart by its first line.
class event_file {
 public:
  event_file(const std::filesystem::path& path, const configuration& settings,
             std::optional<std::uint64_t> smear_seed);
  event_file(const event_file&) = delete;
  event_file& operator=(const event_file&) = delete;
  ~event_file() = default;

  std::optional<record> next();
  /// About the part of the file that has been read.
  std::vector<std::string> warnings() const;

 private:
  record record_of(const observation& seen, std::int64_t number, std::uint32_t checksum,
                   std::uint32_t key);

  text_file file_;
  model model_;
  std::optional<std::uint64_t> smear_seed_;
  std::optional<lhco_reader> lhco_;
  std::optional<lhe_reader> lhe_;
  std::int64_t count_ = 0;
  bool ended_ = false;
};

}  // namespace bkma::mem
