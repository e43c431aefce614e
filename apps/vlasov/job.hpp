// From what the user asked for to a finished run.
#pragma once

#include "fit.hpp"
#include "output_folder.hpp"
#include "processes.hpp"
#include "run_files.hpp"

namespace vlasov {

struct request {
  /// A preset's name or a file's path. With a restart it may be absent.
  std::optional<std::string> case_name;
  /// Keys of the case, from flags.
  std::vector<std::pair<std::string, std::string>> overrides;
  std::string device = "auto";
  /// The processes along each axis. If it is empty, the run chooses.
  std::vector<index> ranks;
  std::optional<std::filesystem::path> output;
  /// A checkpoint or its folder. An empty path stands for the output folder.
  std::optional<std::filesystem::path> restart;
  bool overwrite = false;
};

struct outcome {
  bkma::queue device;
  history samples;
  std::optional<fitted_wave> fit;
  /// Of the steps that this call took, without writing. Empty if it took none.
  std::optional<double> seconds_per_step;
  /// The most that any process sent, over those steps.
  std::optional<double> bytes_sent_per_step;
  index device_bytes;
  process_grid grid;
};

class job {
 public:
  /// Reads and checks the input, and writes nothing.
  explicit job(request asked);

  const plasma_case& plasma() const { return run_; }
  const std::optional<std::filesystem::path>& output() const { return asked_.output; }
  outcome run(const processes& all);

 private:
  void open_checkpoint(std::filesystem::path path);
  output_request output_in(const std::filesystem::path& folder) const;

  request asked_;
  std::optional<checkpoint> checkpoint_;
  /// The checkpoint is the output folder's own.
  bool continues_ = false;
  plasma_case run_;
};

}  // namespace vlasov
