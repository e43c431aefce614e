// The devices that the shared suite runs on. Under nvcc that is the real GPU; otherwise it is the
// CPU with each instruction set, and the emulated GPU with roomy and with tiny limits.
#pragma once

#ifndef __CUDACC__
#include "emulated_gpu.hpp"
#endif

#include <bkma/bkma.hpp>

#include <gtest/gtest.h>

#include <optional>

std::vector<std::string> device_names();

/// Skips the test if its device is absent.
class on_device : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  virtual bkma::queue open() const;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  const bkma::queue& queue() const { return *queue_; }
  bool emulated() const { return GetParam().starts_with("emulated"); }
  /// The tiny device refuses most forced plans, so it is left to the planner.
  bool takes_forced_plans() const { return GetParam() != "emulated_tiny"; }

 private:
  std::optional<bkma::queue> queue_;
};

#define BKMA_DEVICE_SUITE(name)                                              \
  class name : public on_device {}; /* NOLINT(bugprone-macro-parentheses) */ \
  INSTANTIATE_TEST_SUITE_P(on, name, testing::ValuesIn(device_names()),      \
                           [](const auto& each) { return each.param; })

/// Runs `action`, which must throw this kind of error with these words in its message.
void expect_error(bkma::error_kind kind, const std::string& words,
                  const std::function<void()>& action);
