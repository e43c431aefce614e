// Steps over the same lines, planned once and run as often as wanted.
#pragma once

#include <bkma/float16.hpp>
#include <bkma/pattern/recipe.hpp>

namespace bkma {

class plan;

namespace detail {

const planned_call& call_of(const plan& planned);

}  // namespace detail

/// Steps that have been checked and planned for some lines, with the scratch memory that they need.
/// `make_plan` makes one. Keep it to run the same work many times.
///
/// A plan refers to the memory of its arrays, which must outlive it, and reads their values anew in
/// each run. Copies of a plan share its scratch, so run them from one thread at a time.
class plan {
 public:
  BKMA_DETAIL_RARE plan(bkma::queue on, const std::shared_ptr<detail::planned_call>& call)
      : queue_(std::move(on)), call_(call) {
    call->start(detail::device_of(queue_));
  }

  /// Adds the work to the queue. Under CUDA this neither allocates nor blocks, and a CUDA graph can
  /// capture it. The exceptions are a solve with `check`, and lines that are split over MPI ranks.
  void run() const { call_->run(detail::device_of(queue_)); }

  /// Runs the plan on other arrays, which must have the element types, shapes and strides that it
  /// was made for. They are checked first, and the plan itself does not change.
  ///
  /// `arrays` are those of all the steps' operands, in order, and without `per_line` and the like.
  /// Give none to keep the planned ones. See docs/patterns.md#running-a-plan-on-other-arrays.
  template <class T, class Input, class Output, class... Arrays>
  void run(const line_set<T, Input, Output>& lines, Arrays&&... arrays) const {
    call_->run_on(detail::device_of(queue_), {lines, true},
                  {detail::footprint("", view_of(arrays))...});
  }

  /// What the planner chose. Print it with `to_string`.
  const plan_summary& summary() const { return call_->summary; }
  /// The queue that the plan runs on.
  const bkma::queue& queue() const { return queue_; }

 private:
  friend const detail::planned_call& detail::call_of(const plan& planned);

  bkma::queue queue_;
  std::shared_ptr<detail::planned_call> call_;
};

namespace detail {

inline const planned_call& call_of(const plan& planned) { return *planned.call_; }

/// The lines come first: one entry if they are updated in place, else the output and the input.
inline const plain_list<footprint>& arguments_of(const plan& planned) {
  return call_of(planned).arguments.footprints();
}

/// Takes an address for each of `arguments_of`, for a caller that has compared the layouts itself.
inline void run_at(const plan& planned, address_list addresses) {
  call_of(planned).run_at(device_of(planned.queue()), addresses);
}

template <class Step>
concept is_reduce = is_plain<Step> && Step::reduces;

/// No address is looked at yet. In a preview, nothing is allocated or put on the queue either.
template <class Toolchain, class T, class Input, class Output, class... Steps>
__attribute__((cold)) std::shared_ptr<planned_call> plan_call(
    const queue& on, const line_set<T, Input, Output>& lines, const plan_options& options,
    bool preview, const Steps&... steps) {
  call_builder call(on, {lines, !(is_reduce<Steps> && ...)}, options, preview);
  recipe(call).add<Toolchain>(lines, steps...);
  return call.finish();
}

template <bool Temporary, class... Culprits>
auto refuse_temporaries() {
  static_assert(!Temporary,
                "a plan refers to its arrays' memory, which a temporary's would not outlast; name "
                "the array, or use bkma::run");
}

}  // namespace detail

inline namespace BKMA_DETAIL_ABI {

/// Checks the steps, plans them to run in order on each line, and allocates their scratch memory.
/// The lines are not touched until `plan::run`.
///
/// If a line fits in shared memory, or in a CPU's cache, it is loaded once for all the steps. The
/// arrays cannot be temporaries, since the plan outlives them.
template <class T, class Input, class Output, any_step... Steps>
plan make_plan(const queue& on, const line_set<T, Input, Output>& lines,
               const plan_options& options, const Steps&... steps) {
  detail::refuse_temporaries<(detail::holds_temporary<Steps> || ...), Steps...>();
  return {on, detail::plan_call<detail::toolchain>(on, lines, options, false, steps...)};
}

template <class T, class Input, class Output, any_step... Steps>
plan make_plan(const queue& on, const line_set<T, Input, Output>& lines, const Steps&... steps) {
  return make_plan(on, lines, plan_options{}, steps...);
}

template <class T, class Input, class Output, any_step... Steps>
plan make_plan(const queue& on, const detail::temporary_lines<T, Input, Output>& lines,
               const plan_options& options, const Steps&... steps) {
  detail::refuse_temporaries<true, T>();
  return make_plan(on, static_cast<const line_set<T, Input, Output>&>(lines), options, steps...);
}

template <class T, class Input, class Output, any_step... Steps>
plan make_plan(const queue& on, const detail::temporary_lines<T, Input, Output>& lines,
               const Steps&... steps) {
  return make_plan(on, lines, plan_options{}, steps...);
}

/// What `make_plan` would choose, such as how much scratch memory it would take. This allocates
/// nothing and reads no array, so pointers may be null. But an input and an output at the same
/// address count as lines in place.
template <class T, class Input, class Output, any_step... Steps>
plan_summary preview(const queue& on, const line_set<T, Input, Output>& lines,
                     const plan_options& options, const Steps&... steps) {
  return detail::plan_call<detail::toolchain>(on, lines, options, true, steps...)->summary;
}

/// Runs the steps in order on each line, as in
/// `bkma::run(queue, bkma::lines(f, 1), bkma::cumsum{})`. It plans them in each call, so in a loop
/// use `make_plan`.
template <class T, class Input, class Output, any_step... Steps>
void run(const queue& on, const line_set<T, Input, Output>& lines, const Steps&... steps) {
  plan(on, detail::plan_call<detail::toolchain>(on, lines, {}, false, steps...)).run();
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
