// What the run's HDF5 files hold. docs/vlasov.md describes the format.
#pragma once

#include "hdf5.hpp"
#include "simulation.hpp"

namespace vlasov {

/// Each of these fills a file that has just been created.
void write_series(const hdf5::file& out, const plasma_case& run, const history& samples);
/// These two return the variable that the distribution's rows then go into.
hdf5::variable begin_snapshot(const hdf5::file& out, const plasma_case& run, const simulation& now);
hdf5::variable begin_checkpoint(const hdf5::file& out, const plasma_case& run,
                                const history& samples);

/// Refuses a file that is damaged, or is not a checkpoint that this version can read.
class checkpoint {
 public:
  explicit checkpoint(const std::filesystem::path& path);

  const std::string& case_text() const { return case_text_; }
  const history& samples() const { return samples_; }
  void load_into(simulation& fresh, const plasma_case& run) const;

 private:
  std::filesystem::path path_;
  hdf5::file file_;
  std::string case_text_;
  history samples_;
};

}  // namespace vlasov
