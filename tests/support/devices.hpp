// The devices that the shared suite runs on: those of this file's GPU back end, or else the CPU
// with each instruction set and the emulated GPUs.
#pragma once

#ifndef BKMA_TEST_GPU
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
  /// A CPU is playing the GPU, so large cases are cut down.
  bool slow() const { return queue().limits().gpu && queue().limits().units <= 16; }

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
