// What the tests of readers share.
#pragma once

#include <gtest/gtest.h>

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <functional>

namespace bkma::mem {

/// There is one at a time.
class scratch_file {
 public:
  explicit scratch_file(const std::string& text) { std::ofstream(path) << text; }
  scratch_file(const scratch_file&) = delete;
  scratch_file& operator=(const scratch_file&) = delete;
  ~scratch_file() { std::remove(path.c_str()); }

  std::string path = testing::TempDir() + "bkma_mem_" + std::to_string(getpid()) + ".dat";
};

/// Any exception but a `std::runtime_error` fails the test.
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

/// Repeats a trial that returns what `error_of` does. A property of damaged files shows little
/// unless some of them are read and some are refused.
inline void expect_both_outcomes(const std::function<std::string()>& trial) {
  constexpr int trials = 400;
  int refused = 0;
  for (int k = 0; k < trials; ++k) refused += trial() == "no error" ? 0 : 1;
  EXPECT_GT(refused, 10);
  EXPECT_LT(refused, trials - 10);
}

}  // namespace bkma::mem
