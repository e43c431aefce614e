// Steps over the same lines, planned once and run as often as wanted.
#pragma once

#include <bkma/backend/half.hpp>
#include <bkma/pattern/make_job.hpp>

namespace bkma {

/// Work that has been checked and planned, with its scratch. It refers to its arrays' memory, not
/// their values. Copies share the scratch, so run them from one thread at a time.
class plan {
 public:
  plan(bkma::queue on, detail::planned_call call)
      : queue_(std::move(on)), job_(std::move(call.work)) {
    detail::check_arguments(queue_, call.arguments);
    job_->load(detail::device_of(queue_));
    if (job_->scratch_bytes() > 0)
      scratch_ = detail::device_of(queue_).allocate_scratch(job_->scratch_bytes());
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

/// What `map_step`, `sweep_step` and `for_each_step` return, or a built-in operator.
template <class Step>
concept any_step = requires { typename Step::is_step; };

namespace detail {

/// What a call says beside its lines and steps.
struct call_context {
  const queue& on;
  const plan_options& options;
  /// Nothing may be allocated, or put on the queue.
  bool preview;
};

/// Its kernels are in the compiled library, so any compiler can use it on any of that one's
/// devices.
template <class Step>
concept built_in = requires { Step::takes_halves; };

template <class T, class Step>
planned_call plan_built_in(const call_context& call, const line_set<T>& lines, const Step& step);

template <class Toolchain, class T, class... Steps>
planned_call plan_call(const call_context& call, const line_set<T>& lines, const Steps&... steps) {
  static_assert(sizeof...(Steps) > 0, "give at least one step");
  if constexpr ((built_in<Steps> || ...)) {
    static_assert(sizeof...(Steps) == 1,
                  "a built-in operator runs alone; compose the operators of bkma/ops instead");
    constexpr bool full = std::is_same_v<T, float> || std::is_same_v<T, double>;
    static_assert(full || (!std::is_same_v<T, accumulator_t<T>> && (Steps::takes_halves && ...)),
                  "a built-in operator takes float and double; convolutions and scans also take "
                  "bkma::float16 and bkma::bfloat16");
    return plan_built_in(call, lines, steps...);
  } else {
    return plan_steps<Toolchain>(call.on, lines, call.options, steps...);
  }
}

template <bool Temporary, class... Culprits>
auto refuse_temporaries() {
  static_assert(!Temporary,
                "a plan refers to its arrays' memory, which a temporary's would not outlast; name "
                "the array, or use bkma::run");
}

}  // namespace detail

inline namespace BKMA_DETAIL_ABI {

/// Plans the steps to run in order on each line: in one trip through memory if a line fits on chip.
template <class T, any_step... Steps>
plan make_plan(const queue& on, const line_set<T>& lines, const plan_options& options,
               const Steps&... steps) {
  detail::refuse_temporaries<(detail::holds_temporary<Steps> || ...), Steps...>();
  return {on, detail::plan_call<detail::toolchain>({on, options, false}, lines, steps...)};
}

template <class T, any_step... Steps>
plan make_plan(const queue& on, const line_set<T>& lines, const Steps&... steps) {
  return make_plan(on, lines, plan_options{}, steps...);
}

template <class T, any_step... Steps>
plan make_plan(const queue& on, const detail::temporary_lines<T>& lines,
               const plan_options& options, const Steps&... steps) {
  detail::refuse_temporaries<true, T>();
  return make_plan(on, static_cast<const line_set<T>&>(lines), options, steps...);
}

template <class T, any_step... Steps>
plan make_plan(const queue& on, const detail::temporary_lines<T>& lines, const Steps&... steps) {
  return make_plan(on, lines, plan_options{}, steps...);
}

/// What `make_plan` would choose. Allocates nothing and reads no array, so pointers may be null.
template <class T, any_step... Steps>
plan_summary preview(const queue& on, const line_set<T>& lines, const plan_options& options,
                     const Steps&... steps) {
  return detail::plan_call<detail::toolchain>({on, options, true}, lines, steps...).work->summary();
}

/// Plans the steps and runs them once.
template <class T, any_step... Steps>
void run(const queue& on, const line_set<T>& lines, const Steps&... steps) {
  plan(on, detail::plan_call<detail::toolchain>({on, {}, false}, lines, steps...)).run();
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
