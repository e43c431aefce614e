#pragma once

#include <bkma/backend/cpu/interruption.hpp>

#ifdef _OPENMP
#include <bkma/backend/cpu/stand_in.hpp>

#include <omp.h>
#endif

// A file built without OpenMP runs on one thread. The namespace keeps the linker from giving its
// functions to files built with it.
#ifdef _OPENMP
#define BKMA_DETAIL_THREADS with_openmp
#else
#define BKMA_DETAIL_THREADS one_thread
#endif

namespace bkma::detail::cpu {
inline namespace BKMA_DETAIL_THREADS {

struct threads {
#ifdef _OPENMP
  static constexpr bool parallel = true;
  static index available() { return omp_get_max_threads(); }
#else
  static constexpr bool parallel = false;
  static index available() { return 1; }
#endif

  /// Gives each worker one run of [0, count), as work(worker, first, last).
  template <class Work>
  static void share(index workers, index count, const Work& work,
                    [[maybe_unused]] interruption* watched = nullptr) {
    if (workers == 1) return work(0, 0, count);
    const auto start = [&](index worker) {
      return worker * (count / workers) + lesser(worker, count % workers);
    };
#ifdef _OPENMP
    index unfinished = workers;
    const auto region = [&] {
#pragma omp parallel num_threads(static_cast<int>(workers))
      {
#pragma omp for schedule(static) nowait
        for (index worker = 0; worker < workers; ++worker) {
          work(worker, start(worker), start(worker + 1));
          if (watched != nullptr) __atomic_fetch_sub(&unfinished, 1, __ATOMIC_RELAXED);
        }
        if (watched != nullptr) watched->poll_until_zero(unfinished);
      }
    };
    // A region inside another does not use the thread's pool.
    stand_in* other = omp_get_level() == 0 ? stand_in::for_this_thread() : nullptr;
    if (other != nullptr) return other->run(region, watched);
    region();
#else
    for (index worker = 0; worker < workers; ++worker)
      work(worker, start(worker), start(worker + 1));
#endif
  }
};

}  // namespace BKMA_DETAIL_THREADS
}  // namespace bkma::detail::cpu
