// What the run's HDF5 files hold. docs/vlasov.md describes the format.
#pragma once

#include "hdf5.hpp"
#include "simulation.hpp"

namespace vlasov {

/// Each of these fills a file that has just been created.
void write_series(const hdf5::file& out, const plasma_case& run, const history& samples);
/// These two return the variable that each species' rows then go into.
std::vector<hdf5::variable> begin_snapshot(const hdf5::file& out, const plasma_case& run,
                                           const simulation& now,
                                           const std::vector<std::vector<double>>& densities);
std::vector<hdf5::variable> begin_checkpoint(const hdf5::file& out, const plasma_case& run,
                                             const history& samples);

/// Refuses a file whose distributions have the wrong shape or are not finite.
void start_from_initial_file(simulation& fresh, const plasma_case& run);

/// Refuses a file that is damaged, or is not a checkpoint that this version can read.
class checkpoint {
 public:
  explicit checkpoint(const std::filesystem::path& path);

  const std::string& case_text() const { return case_text_; }
  index step() const { return step_; }
  void load_into(simulation& fresh, const plasma_case& run) const;

 private:
  history read_samples(const plasma_case& run) const;

  std::filesystem::path path_;
  hdf5::file file_;
  std::string case_text_;
  index version_ = 0;
  index step_ = 0;
};

}  // namespace vlasov
