// What a step's library for the CPU is built on. The program that loads it owns the threads.
#pragma once

#include <bkma/jit/carrier.hpp>
#include <bkma/jit/outline.hpp>
#include <bkma/kernel/cpu/entry_points.hpp>

#define BKMA_DETAIL_EXPORT extern "C" __attribute__((visibility("default")))

// glibc has these for whole vectors, but tells GCC so only under -ffast-math.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define BKMA_DETAIL_IN_VECTORS(name, ...)                      \
  extern "C" __attribute__((simd("notinbranch"))) double name( \
      double __VA_OPT__(, double)) noexcept;                   \
  extern "C" __attribute__((simd("notinbranch"))) float name##f(float __VA_OPT__(, float)) noexcept
BKMA_DETAIL_IN_VECTORS(exp);
BKMA_DETAIL_IN_VECTORS(log);
BKMA_DETAIL_IN_VECTORS(sin);
BKMA_DETAIL_IN_VECTORS(cos);
BKMA_DETAIL_IN_VECTORS(pow, of_two);
#if __GLIBC_PREREQ(2, 35)
BKMA_DETAIL_IN_VECTORS(expm1);
BKMA_DETAIL_IN_VECTORS(log1p);
BKMA_DETAIL_IN_VECTORS(log10);
BKMA_DETAIL_IN_VECTORS(tanh);
BKMA_DETAIL_IN_VECTORS(atan);
BKMA_DETAIL_IN_VECTORS(atan2, of_two);
BKMA_DETAIL_IN_VECTORS(hypot, of_two);
#endif
#undef BKMA_DETAIL_IN_VECTORS
#endif

namespace bkma::detail::jit {

using any_team = cpu::solo_team<16>;

/// The step runs on arrays of `OwnTypes`, and its trip loads and stores those of `TripTypes`.
template <class Checked, class OwnTypes, class TripTypes>
constexpr cpu::kernel_entries entries_of() {
  using Work = typename Checked::work;
  cpu::kernel_entries all;
  if constexpr (Checked::fault == protocol::fault::none) {
    if constexpr (outline_of<Work, typename Checked::op>().suits != team_kind::wide) {
      cpu::add_step_entries<OwnTypes, Work>(all);
      if constexpr (!std::is_same_v<typename Work::element, no_element>)
        cpu::add_copy_entries<TripTypes>(all);
      if constexpr (fading_sweep<Work>) all.is_finite = cpu::is_finite_at<typename Work::element>;
    }
  }
  return all;
}

}  // namespace bkma::detail::jit
