// The output: a CSV file with a row for each event, in the order of the events. It is its own
// checkpoint, as each row's fingerprint says which event and which settings gave it.
#pragma once

#include "../physics/integrator.hpp"
#include "event_file.hpp"

namespace bkma::mem {

struct tally {
  std::int64_t read = 0;
  std::int64_t weighted = 0;
};

class weights_file {
 public:
  /// `settings` is a checksum of all but the event that a row depends on.
  weights_file(std::filesystem::path path, std::uint32_t settings, bool overwrite);
  weights_file(const weights_file&) = delete;
  weights_file& operator=(const weights_file&) = delete;
  ~weights_file();

  /// Passes up to `most` of the events that have their rows. Nothing is written before this.
  void resume(event_file& events, std::int64_t most);

  /// Each returns why the event was skipped, or nothing.
  std::string add(const record& source, const event_weights& found);
  std::string add_skipped(const record& source, const std::string& reason);
  /// Writes the rows that were added. If that fails, the file ends with a whole row.
  void flush();
  /// Call it after the last row, as a network file system may report a full disk only now.
  void finish();

  const tally& rows() const { return rows_; }

 private:
  std::uint32_t fingerprint(const record& source) const;
  void add_row(const record& source, const std::string& figures, const std::string& reason);
  [[noreturn]] void fail_to_write(int error_number) const;

  std::filesystem::path path_;
  std::uint32_t settings_;
  bool overwrite_;
  int descriptor_ = -1;
  /// The length of the whole rows in the file, and the rows that are to follow them.
  std::int64_t length_ = 0;
  std::string unwritten_;
  tally rows_;
};

struct rated_event {
  double likelihood_ratio;
  double generator_weight;
};

/// Of the events that were not skipped.
std::vector<rated_event> read_likelihood_ratios(const std::filesystem::path& path);

}  // namespace bkma::mem
