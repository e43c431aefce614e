// Where the doctor runs other programs: under one deadline, and so that they leave nothing behind.
#pragma once

#include "../child.hpp"
#include "../files.hpp"

#include <atomic>
#include <chrono>

namespace bkma::cli::doctor {

struct outcome {
  /// Empty if the time ran out.
  std::optional<int> status;
  /// The start of both streams.
  std::string output;

  bool succeeded() const { return status == 0; }
  bool says(std::string_view words) const { return output.find(words) != std::string::npos; }
  /// The line that best says what went wrong.
  std::string complaint() const;
};

/// Threads may share one.
class workshop {
 public:
  explicit workshop(std::chrono::duration<double> allowed);

  /// A folder of its own for one trial.
  std::filesystem::path new_folder();

  /// `share` is how much of the whole time may have passed when this must end.
  outcome run(const arguments& command, const std::filesystem::path& folder,
              double share = 1) const;

  /// Runs one of the tasks of drivers.hpp in a copy of this program, as a driver may hang or crash.
  outcome ask_driver(const std::string& task, double share = 1);

  /// The signal that cut the work short, or 0.
  static int interruption();

 private:
  temporary_folder root_;
  std::atomic<int> folders_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::duration<double> allowed_;
};

/// In the first folder of the PATH that has any of these names, the first of them.
std::optional<std::filesystem::path> find_program(const std::vector<std::string>& names);

}  // namespace bkma::cli::doctor
