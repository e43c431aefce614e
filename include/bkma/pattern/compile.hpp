// Makes kernel sets from C++ types. Asking for a set is what makes the compiler build its kernels.
#pragma once

#include <bkma/backend/toolchain.hpp>
#include <bkma/kernel/choice.hpp>
#include <bkma/pattern/cpu_entries.hpp>

// A file that is compiled for the CPU alone need not read the GPU's kernels and planner.
#ifndef BKMA_DETAIL_CPU_ONLY
#include <bkma/pattern/gpu_entries.hpp>
#endif

namespace bkma::detail {
namespace gpu {

template <class Launcher>
struct entry_filler;

}  // namespace gpu

/// Its address tells one type from all others. It is not const, because linkers may merge
/// equal constants.
template <class Type>
inline char type_tag = 0;

template <class Work>
struct candidates_of {
  static constexpr const void* all[] = {&type_tag<Work>};
};

template <class... Works>
struct candidates_of<choice_of<Works...>> {
  static constexpr const void* all[] = {&type_tag<Works>...};
};

template <class Work>
constexpr bool is_for(bool gpu) {
  if constexpr (requires { Work::suits; }) {
    return runs_on(Work::suits, gpu);
  } else {
    return true;
  }
}

/// Each of `Works` is one step, or else all are places of a chain. If `Staged`, lines that do not
/// fit on chip go through a working copy. A void `Threads` or `Launcher` leaves out the CPU or the
/// GPU.
template <class Threads, class Launcher, bool Staged, class Types, class... Works>
struct compiled {
  static constexpr kernel_place places[sizeof...(Works)] = {{candidates_of<Works>::all}...};

  static constexpr kernel_set fill() {
    kernel_set set;
    set.working_type = &type_tag<typename Types::working>;
    set.input_type = &type_tag<typename Types::input>;
    set.overlaps = can_overlap<Works...>();
    constexpr bool for_cpu = (is_for<Works>(false) && ...);
    constexpr bool for_gpu = (is_for<Works>(true) && ...);
    if (!for_cpu || !for_gpu) set.suits = for_gpu ? team_kind::wide : team_kind::solo;
    if constexpr (!std::is_void_v<Threads> && for_cpu)
      set.cpu = cpu::entries_for<Threads, Types, Works...>();
    if constexpr (!std::is_void_v<Launcher> && for_gpu)
      gpu::entry_filler<Launcher>{set}.template add_all<Staged, Types, Works...>(places);
    return set;
  }

  static const kernel_set* kernels() {
    static constexpr kernel_set set = fill();
    return &set;
  }
};

}  // namespace bkma::detail
