// The steps with which a lane gathers pieces.
//
// If a summary's steps guard against a rare case, a GPU pays for the branches in every one. The
// summary may then name a shortcut: the same steps without the guards, which say whether their
// result is right. One that is not is made again by the operator's own step.
#pragma once

#include <bkma/kernel/sweep_work.hpp>

namespace bkma::detail::gpu {

template <class Summary>
concept has_shortcut = Summary::detail_shortcut::block_points > 0;

template <class Line, class Summary>
BKMA_DETAIL_GPU Summary combined(const Line& line, const Summary& first, const Summary& second) {
  if constexpr (has_shortcut<Summary>) {
    Summary both{};
    if (Summary::detail_shortcut::combine(first, second, both)) return both;
  }
  return line.op.combine(first, second);
}

template <class Work>
BKMA_DETAIL_GPU typename Work::state advanced(const typename Work::line_type& line,
                                              const typename Work::state& before,
                                              const typename Work::summary& piece) {
  if constexpr (has_shortcut<typename Work::summary>) {
    typename Work::state after{};
    if (Work::summary::detail_shortcut::advance(before, piece, after)) return after;
  }
  return Work::advance(line, before, piece);
}

}  // namespace bkma::detail::gpu
