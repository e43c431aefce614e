// Steps over the same lines, planned once and run as often as wanted.
#pragma once

#include <bkma/pattern/make_job.hpp>

#include <functional>

namespace bkma {

/// Work that has been checked and planned, with its scratch. It refers to its arrays' memory, not
/// their values. Copies share the scratch, so run them from one thread at a time.
class plan {
 public:
  plan(bkma::queue on, detail::planned_call call)
      : queue_(std::move(on)), job_(std::move(call.work)) {
    detail::check_arguments(queue_, call.arguments);
    job_->load(detail::device_of(queue_));
    if (summary().scratch_bytes > 0)
      scratch_ = detail::device_of(queue_).allocate_scratch(summary().scratch_bytes);
  }

  /// Adds the work to the queue. On a GPU this neither allocates nor blocks, and a graph can
  /// capture it.
  void run() const {
    job_->run(detail::device_of(queue_), static_cast<std::byte*>(scratch_.get()));
  }

  const plan_summary& summary() const { return job_->summary(); }
  const bkma::queue& queue() const { return queue_; }

 private:
  bkma::queue queue_;
  std::shared_ptr<const detail::job> job_;
  std::shared_ptr<void> scratch_;
};

/// A step whose kernels are in the compiled library. Any compiler can use it on any of the
/// library's devices, but it does not compose with other steps.
template <class T>
class compiled_step {
 public:
  using planner =
      std::function<detail::planned_call(const queue&, const line_set<T>&, const plan_options&)>;

  explicit compiled_step(planner plans) : plans_(std::move(plans)) {}

  detail::planned_call plan_on(const queue& on, const line_set<T>& lines,
                               const plan_options& options) const {
    return plans_(on, lines, options);
  }

 private:
  planner plans_;
};

/// What `map_step`, `sweep_step` and `for_each_step` return, or a `compiled_step`.
template <class Step, class T>
concept step_for = std::is_same_v<Step, compiled_step<T>> || requires { typename Step::is_step; };

namespace detail {

template <class Toolchain, class T, class... Steps>
planned_call plan_call(const queue& on, const line_set<T>& lines, const plan_options& options,
                       const Steps&... steps) {
  static_assert(sizeof...(Steps) > 0, "give at least one step");
  if constexpr ((std::is_same_v<Steps, compiled_step<T>> || ...)) {
    static_assert(sizeof...(Steps) == 1,
                  "a compiled step runs alone; compose its operator from bkma/ops instead");
    return (steps.plan_on(on, lines, options), ...);
  } else {
    return plan_steps<Toolchain>(on, lines, options, steps...);
  }
}

}  // namespace detail

inline namespace BKMA_DETAIL_ABI {

/// Plans the steps to run in order on each line: in one trip through memory if a line fits on chip.
template <class T, step_for<T>... Steps>
plan make_plan(const queue& on, const line_set<T>& lines, const plan_options& options,
               const Steps&... steps) {
  return {on, detail::plan_call<detail::toolchain>(on, lines, options, steps...)};
}

template <class T, step_for<T>... Steps>
plan make_plan(const queue& on, const line_set<T>& lines, const Steps&... steps) {
  return make_plan(on, lines, plan_options{}, steps...);
}

/// What `make_plan` would choose. Allocates nothing and reads no array, so pointers may be null.
template <class T, step_for<T>... Steps>
plan_summary preview(const queue& on, const line_set<T>& lines, const plan_options& options,
                     const Steps&... steps) {
  return detail::plan_call<detail::toolchain>(on, lines, options, steps...).work->summary();
}

/// Plans the steps and runs them once.
template <class T, step_for<T>... Steps>
void run(const queue& on, const line_set<T>& lines, const Steps&... steps) {
  make_plan(on, lines, steps...).run();
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
