#pragma once

#include <bkma/backend/device.hpp>
#include <bkma/core/occupancy.hpp>
#include <bkma/core/plan_summary.hpp>

#include <algorithm>
#include <optional>
#include <vector>

namespace bkma::detail {

/// Planned work, with its types forgotten. This base is the work on an empty array.
class job {
 public:
  explicit job(plan_summary summary = {}) : summary_(std::move(summary)) {}
  job(const job&) = delete;
  job& operator=(const job&) = delete;
  virtual ~job() = default;

  const plan_summary& summary() const { return summary_; }

  /// What `run` must be given: the summary's scratch, less any that the job holds itself.
  virtual index scratch_bytes() const { return summary_.scratch_bytes; }
  /// Does once whatever may block, so that `run` never does.
  virtual void load(device&) const {}
  virtual void run(device&, std::byte* /*scratch*/) const {}
  /// Of the kernel that the summary describes. Empty where the back end cannot ask.
  virtual std::optional<kernel_facts> inspect(device&) const { return std::nullopt; }

 private:
  plan_summary summary_;
};

/// Steps that each take their own pass through memory, and share one scratch.
class job_sequence : public job {
 public:
  explicit job_sequence(std::vector<std::unique_ptr<job>> passes)
      : job(combined(passes)), passes_(std::move(passes)) {}

  void load(device& on) const override {
    for (const auto& pass : passes_) pass->load(on);
  }

  void run(device& on, std::byte* scratch) const override {
    for (const auto& pass : passes_) pass->run(on, scratch);
  }

  std::optional<kernel_facts> inspect(device& on) const override { return passes_[0]->inspect(on); }

 private:
  static plan_summary combined(const std::vector<std::unique_ptr<job>>& passes) {
    plan_summary all = passes[0]->summary();
    all.passes = std::ssize(passes);
    for (const auto& pass : passes) {
      all.scratch_bytes = std::max(all.scratch_bytes, pass->summary().scratch_bytes);
    }
    return all;
  }

  std::vector<std::unique_ptr<job>> passes_;
};

}  // namespace bkma::detail
