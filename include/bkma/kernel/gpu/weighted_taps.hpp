// What the inner loops of a map whose operator gives weights have in common.
#pragma once

#include <bkma/kernel/gpu/words.hpp>
#include <bkma/kernel/map_work.hpp>

namespace bkma::detail::gpu {

/// Finishes a block of sums with the function that `choose_finish` gives it. That is compiled for
/// the host too, and so could not call a lambda from device code.
template <class T, class Sum, int Count>
struct block_finisher {
  BKMA_DETAIL_INLINE void operator()(const auto& finish) const {
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k) results[k] = static_cast<T>(finish(sums[k]));
  }

  const Sum* sums;
  T* results;
};

/// An operator on one line, with the number of its weights and the distance between them.
template <class T, class Op>
struct weighted_taps : weighted_sum<T, Op> {
  BKMA_DETAIL_GPU static constexpr bool is_spaced() { return spaces_taps<std::remove_cvref_t<Op>>; }

  BKMA_DETAIL_GPU weighted_taps(const weighted_sum<T, Op>& point, int width)
      : weighted_sum<T, Op>(point),
        apart(is_spaced() ? static_cast<int>(lesser<index>(point.spacing(), width)) : 1),
        count(apart == 1 ? width : (width - 1) / apart + 1) {}

  template <class Sum, int Count>
  BKMA_DETAIL_GPU void finish_block(const Sum (&sums)[Count], T* results) const {
    if constexpr (chooses_finish<Op>) {
      this->op.choose_finish(block_finisher<T, Sum, Count>{sums, results});
    } else {
      BKMA_UNROLL
      for (int k = 0; k < Count; ++k) results[k] = this->finish(sums[k]);
    }
  }

  int apart;
  int count;
};

/// The rows from `first` to `last` of a line's results, of which `lanes` threads each make a share.
template <class Result, class Stride>
struct result_rows {
  Result* line;
  Stride stride;
  int first;
  int last;
  int lane;
  int lanes;
};

/// Calls step(first), step(first + 1), ... while that returns true, each with a constant. This
/// jumps into the sequence because a step that an `if` disables still costs issue slots on a GPU.
template <class Step>
BKMA_DETAIL_GPU void each_from(int first, const Step& step) {
  // clang-format off
  switch (first) {
    case 0: if (!step(0)) return; [[fallthrough]];
    case 1: if (!step(1)) return; [[fallthrough]];
    case 2: if (!step(2)) return; [[fallthrough]];
    case 3: if (!step(3)) return; [[fallthrough]];
    case 4: if (!step(4)) return; [[fallthrough]];
    case 5: if (!step(5)) return; [[fallthrough]];
    case 6: if (!step(6)) return; [[fallthrough]];
    default: step(7);
  }
  // clang-format on
}

}  // namespace bkma::detail::gpu
