// Binds plain steps to their lines, and asks for them as one trip.
#pragma once

#include <bkma/pattern/compile.hpp>
#include <bkma/pattern/step.hpp>
#include <bkma/runtime/checked_needs.hpp>

namespace bkma::detail {

template <class Work>
const auto& operator_of(const Work& work) {
  if constexpr (Work::kind == pattern::for_each) {
    return work.op;
  } else {
    return work.program.op;
  }
}

/// `Alone` is the `compiled` that runs the step by itself, or void if nothing will ask for that.
template <class Alone, class T, class Step>
void bind_step(trip_binder& binder, const Step& step) {
  using Work = work_of<Step, T>;
  binder.begin_step(Step::reduces);
  const Work& work = binder.call().objects().make<Work>(step.template bind<T>(binder));
  bound_step& bound = binder.end_step(needs_of<Work>(operator_of(work)));
  bound.type = &type_tag<Work>;
  bound.bytes = reinterpret_cast<const std::byte*>(&work);
  bound.size = sizeof(Work);
  bound.kernels = &no_kernels;
  if constexpr (!std::is_void_v<Alone>) bound.kernels = Alone::kernels();
  describe(work, bound);
  check_and_complete(bound.needs, sizeof(T));
}

/// `MayJoin` if the trip can become part of a longer one.
template <class Toolchain, bool MayJoin = false, class T, class Input, class Output, class... Steps>
__attribute__((cold)) void add_trip(call_builder& call, trip_stage stage, bool is_main,
                                    const line_set<T, Input, Output>& lines,
                                    const Steps&... steps) {
  using threads = typename Toolchain::threads;
  using launcher = typename Toolchain::launcher;
  using types = element_types<T, Input, std::remove_const_t<Output>>;
  constexpr bool changes = (!Steps::reduces || ...);
  constexpr bool single = sizeof...(Steps) == 1;
  constexpr bool is_map = single && ((Steps::kind == pattern::map) && ...);
  // A lone map or sweep converts its values itself, as it loads and stores them.
  constexpr bool on_arrays =
      single && !MayJoin && !((Steps::uses_plane || Steps::kind == pattern::for_each) || ...);
  constexpr bool always_streams = converts<types> && on_arrays && !is_map;
  constexpr bool staged = !always_streams && (converts<types> || (Steps::uses_plane || ...) ||
                                              (changes && std::is_const_v<Output>));
  using alone_threads = std::conditional_t<converts<types> && on_arrays, void, threads>;

  lines.check_shapes(is_map);
  trip_binder binder(call, {lines, changes},
                     compiled<threads, launcher, staged, types, work_of<Steps, T>...>::kernels(),
                     stage, is_main);
  (bind_step<std::conditional_t<
                 always_streams, void,
                 compiled<alone_threads, launcher, false, element_types<T>, work_of<Steps, T>>>,
             T>(binder, steps),
   ...);
}

}  // namespace bkma::detail
