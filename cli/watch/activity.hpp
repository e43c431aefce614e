// What a watched program did on the GPU, and the verdict on it.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

namespace bkma::cli::watch {

struct entry {
  /// A kernel's name, or a transfer's way.
  std::string name;
  std::int64_t count = 0;
  double seconds = 0;
  double small_seconds = 0;
  std::int64_t bytes = 0;
};

struct activity {
  /// The longest first.
  std::vector<entry> kernels;
  std::vector<entry> transfers;
  /// From the start of the GPU's first work to the end of its last.
  double span_seconds = 0;
  bool loaded_cuda = false;
  /// Why there may have been more than this, as clauses.
  std::vector<std::string> blind_spots;
};

/// `why_unhooked` is the blind spot to name if CUDA's driver was not told of our library.
activity read_activity(std::istream& log, const std::string& why_unhooked);

struct judgement {
  const char* verdict;
  std::string explanation;
};

judgement judge(const activity& seen);

/// In the unit that suits it.
std::string duration_text(double seconds);

}  // namespace bkma::cli::watch
