// Steps over the same lines, planned once and run as often as wanted.
#pragma once

#include <bkma/float16.hpp>
#include <bkma/pattern/recipe.hpp>

namespace bkma {

class plan;

namespace detail {

const planned_call& call_of(const plan& planned);

}  // namespace detail

/// Work that has been checked and planned, with its scratch. It refers to its arrays' memory, not
/// their values. Copies share the scratch, so run them from one thread at a time.
class plan {
 public:
  BKMA_DETAIL_RARE plan(bkma::queue on, const std::shared_ptr<detail::planned_call>& call)
      : queue_(std::move(on)), call_(call) {
    call->start(detail::device_of(queue_));
  }

  /// Adds the work to the queue. On a GPU this neither allocates nor blocks, and a graph can
  /// capture it.
  void run() const { call_->run(detail::device_of(queue_)); }

  /// The same on other arrays, with the element types, shapes and strides that the plan was made
  /// for. They are checked first. `arrays` are those of all the steps' operands, in order, or else
  /// none, which keeps the planned ones. The plan itself does not change.
  template <class T, class Input, class Output, class... Arrays>
  void run(const line_set<T, Input, Output>& lines, Arrays&&... arrays) const {
    call_->run_on(detail::device_of(queue_), {lines, true},
                  {detail::footprint("", view_of(arrays))...});
  }

  const plan_summary& summary() const { return call_->summary; }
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

/// Plans the steps to run in order on each line: in one pass through memory if a line fits on chip.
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

/// What `make_plan` would choose. Allocates nothing and reads no array, so pointers may be null.
template <class T, class Input, class Output, any_step... Steps>
plan_summary preview(const queue& on, const line_set<T, Input, Output>& lines,
                     const plan_options& options, const Steps&... steps) {
  return detail::plan_call<detail::toolchain>(on, lines, options, true, steps...)->summary;
}

/// Plans the steps and runs them once.
template <class T, class Input, class Output, any_step... Steps>
void run(const queue& on, const line_set<T, Input, Output>& lines, const Steps&... steps) {
  plan(on, detail::plan_call<detail::toolchain>(on, lines, {}, false, steps...)).run();
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
