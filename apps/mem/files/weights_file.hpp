// The output: a CSV file with a row for each event, in the order of the events. It is its own
// checkpoint, as each row's fingerprint says which event and which settings gave it.
#pragma once

#include "../physics/integrator.hpp"
#include "event_file.hpp"

#include <cstdio>

namespace bkma::mem {

struct tally {
  std::int64_t read = 0;
  std::int64_t weighted = 0;
};

class weights_file {
 public:
  /// `settings` is a checksum of all but the event that a row depends on.
  weights_file(std::filesystem::path path, std::uint32_t settings, bool overwrite);

  /// Passes up to `most` of the events that have their rows. Nothing is written before this.
  void resume(event_file& events, std::int64_t most);

  /// Each returns why the event was skipped, or nothing.
  std::string add(const record& source, const event_weights& found);
  std::string add_skipped(const record& source, const std::string& reason);
  void flush();

  const tally& rows() const { return rows_; }

 private:
  std::uint32_t fingerprint(const record& source) const;
  void write_row(const record& source, const std::string& figures, const std::string& reason);
  [[noreturn]] void fail_to_write() const;

  std::filesystem::path path_;
  std::uint32_t settings_;
  bool overwrite_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  tally rows_;
};

struct rated_event {
  double likelihood_ratio;
  double generator_weight;
};

/// Of the events that were not skipped.
std::vector<rated_event> read_likelihood_ratios(const std::filesystem::path& path);

}  // namespace bkma::mem
