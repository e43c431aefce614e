// The functions through which the run time calls the CPU's kernels. They know the types that it
// does not.
#pragma once

#include <bkma/kernel/cpu/for_each.hpp>
#include <bkma/kernel/cpu/map.hpp>
#include <bkma/kernel/cpu/sweep.hpp>

namespace bkma::detail::cpu {

template <class Types, class Work>
void run_step(const void* erased, const task& given, const worker& me) {
  const Work& work = *static_cast<const Work*>(erased);
  if constexpr (Work::kind == pattern::map) {
    // The loops of a map choose their instruction set themselves.
    map_stager<Types>(point_mapper<Work>::outline(work), given, me).run();
  } else if constexpr (Work::kind == pattern::sweep) {
    run_sweep<Types>(work.as_forward(), Work::is_backward, given, me);
  } else if constexpr (Work::vectorised) {
    run_with(me.simd, [&](auto vectors) { run_teams<decltype(vectors)::value>(work, given, me); });
  } else {
    run_teams<16>(work, given, me);
  }
}

template <class Types, class Work>
void publish_segment(const void* erased, const task& given, const worker& me) {
  const Work& work = *static_cast<const Work*>(erased);
  if constexpr (Work::kind == pattern::map) {
    map_stager<Types>(point_mapper<Work>::outline(work), given, me).save_halos();
  } else {
    summarise_segment<Types>(work.as_forward(), Work::is_backward, given, me);
  }
}

template <class To, class From>
void copy_lines(instruction_set simd, const untyped_block& to, const untyped_block& from,
                index lines, index points, prefetcher* ahead) {
  copy_block(simd, to.as<To>(), from.as<const From>(), lines, points, ahead);
}

template <class T>
bool is_finite_at(const void* value) {
  return std::isfinite(static_cast<accumulator_t<T>>(*static_cast<const T*>(value)));
}

template <class Work>
constexpr bool has_segments() {
  if constexpr (Work::kind == pattern::sweep) {
    return Work::combines;
  } else {
    return Work::kind == pattern::map;
  }
}

template <class Types, class Work>
constexpr void add_step_entries(kernel_entries& all) {
  using T = typename Types::working;
  // A for_each that converts works on a copy of its lines, as a step of the working type.
  if constexpr (!converts<Types> || Work::kind != pattern::for_each)
    all.run = run_step<Types, Work>;
  if constexpr (has_segments<Work>()) all.publish = publish_segment<Types, Work>;
  if constexpr (Work::kind == pattern::sweep) all.copy = copy_lines<T, T>;
}

template <class Types>
constexpr void add_copy_entries(kernel_entries& all) {
  all.load = copy_lines<typename Types::working, typename Types::input>;
  all.store = copy_lines<typename Types::output, typename Types::working>;
}

}  // namespace bkma::detail::cpu
