// Steps along another axis than their call's lines. See docs/composition.md.
#pragma once

#include <bkma/pattern/plan.hpp>
#include <bkma/runtime/cpu_plane_pass.hpp>

#ifndef BKMA_DETAIL_CPU_ONLY
#include <bkma/runtime/gpu_plane_pass.hpp>
#endif

namespace bkma {
namespace detail {

template <class... Steps>
struct along_step {
  using is_step = void;
  using steps_along_axis = step_list<Steps...>;
  static constexpr bool holds_temporary = (detail::holds_temporary<Steps> || ...);

  int axis;
  tuple<Steps...> inner;
};

template <class Step>
struct steps_along_any_axis : std::type_identity<Step> {};

template <turns_axis Step>
struct steps_along_any_axis<Step> : std::type_identity<typename Step::steps_along_axis> {};

/// It is made before a call's steps are added, so that their lines are numbered plane by plane.
/// Afterwards, `join` makes one pass of the trips that can share the planes.
template <class Toolchain, class Types, class... Steps>
class plane_joiner {
  using T = typename Types::working;
  using launcher = typename Toolchain::launcher;

 public:
  template <class Lines>
  __attribute__((cold)) plane_joiner(call_builder& call, const Lines& lines, const Steps&... steps)
      : call_(call), lines_(lines, true), outer_(call.placed().pair), first_(call.trips().size()) {
    pair_ = find_pair(lines_.output, {axis_of(lines, steps)...});
    if (pair_ && !suits_device(*pair_)) pair_.reset();
    call.placed().pair = pair_ ? &*pair_ : nullptr;
  }

  plane_joiner(const plane_joiner&) = delete;
  plane_joiner& operator=(const plane_joiner&) = delete;
  ~plane_joiner() { call_.placed().pair = outer_; }

  __attribute__((cold)) void join() const {
    if (!pair_) return;
    for_each_plane_run(call_, first_, lines_, *pair_, [&](const plane_trips& run) {
      const pass* planned =
          call_.on().limits().gpu ? plan_for_gpu(run, places{}) : cpu::plan_plane_pass(call_, run);
      if (planned != nullptr) replace_trips(run.trips, *planned);
    });
  }

 private:
  /// A chain converts its input by a map of its own, unless its first step is a plain one.
  using conversion =
      std::conditional_t<converts<Types>, decltype(map_step(unchanged{}, nearest)), step_list<>>;
  using places =
      typename places_for<step_list<conversion, typename steps_along_any_axis<Steps>::type...>,
                          T>::type;

  template <class Lines, class Step>
  static int axis_of(const Lines& lines, [[maybe_unused]] const Step& step) {
    if constexpr (turns_axis<Step>) {
      return Lines(lines.input(), lines.output(), step.axis).axis();
    } else {
      return lines.axis();
    }
  }

  /// Sizes and schedules that the caller has forced are those of a pass along one axis.
  bool suits_device(const paired_axes& pair) const {
    const plan_options& options = call_.options();
    const footprint& array = pair.array;
    if (array.empty || options.schedule != schedule::automatic ||
        (options.columns | options.slabs | options.lanes | options.chunk | options.stages |
         options.segments) != 0)
      return false;
    const device_limits& limits = call_.on().limits();
#ifndef BKMA_DETAIL_CPU_ONLY
    if (limits.gpu) return gpu::planes_fit(limits, pair);
#endif
    return !limits.gpu && cpu::planes_fit(limits, array.shape[pair.one] * array.shape[pair.other] *
                                                      array.element_bytes);
  }

  template <class... Places>
  const pass* plan_for_gpu([[maybe_unused]] const plane_trips& run,
                           step_list<Places...> /*places*/) const {
#ifndef BKMA_DETAIL_CPU_ONLY
    if constexpr (sizeof...(Places) > 1 && sizeof...(Places) <= most_places) {
      using kernel = gpu::plane_kernel<Types, Places...>;
      if constexpr (sizeof(kernel) <= gpu::most_kernel_bytes) {
        static constexpr kernel_place all[] = {{candidates_of<Places>::all}...};
        if (call_.on().backend() != launcher::kind) return nullptr;
        return gpu::plan_plane_pass(call_, run,
                                    {gpu::use_kernel<launcher, kernel, gpu::plane_arguments>, all,
                                     &type_tag<typename Types::input>});
      }
    }
#endif
    return nullptr;
  }

  call_builder& call_;
  untyped_lines lines_;
  const paired_axes* outer_;
  std::size_t first_;
  std::optional<paired_axes> pair_;
};

}  // namespace detail

/// A step that runs `steps` along another axis of the same array, as in
/// `bkma::run(queue, bkma::lines(images, 1), blur, bkma::along(2, blur))`.
///
/// If the plane of the two axes fits in shared memory, or in a CPU's cache, the steps along both
/// share one pass through memory. See docs/composition.md#two-axes-in-one-pass.
template <any_step... Steps>
auto along(int axis, const Steps&... steps) {
  static_assert(sizeof...(Steps) > 0, "give at least one step");
  static_assert(!(detail::turns_axis<Steps> || ...),
                "put one `along` after another, not inside it");
  return detail::along_step<Steps...>{axis, {{steps}...}};
}

}  // namespace bkma
