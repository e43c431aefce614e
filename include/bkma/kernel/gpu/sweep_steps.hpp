// The steps with which a lane gathers points and pieces.
//
// If a summary's steps guard against a rare case, a GPU pays for the branch in every one. The
// summary may then name a shortcut: the same steps without the guard, and a test of their result.
// Work that fails the test is done again by the operator's own steps.
#pragma once

#include <bkma/kernel/sweep_work.hpp>

namespace bkma::detail::gpu {

template <class Summary>
concept has_shortcut_for_long_runs = Summary::detail_shortcut::suits_long_runs;

/// This kind would fail its test too often on more than a block of points.
template <class Summary>
concept has_shortcut_for_blocks = !Summary::detail_shortcut::suits_long_runs;

template <class Work>
struct own_steps {
  using summary = typename Work::summary;
  using state = typename Work::state;

  BKMA_DETAIL_GPU void extend(summary& piece, const typename Work::element& x, index i,
                              const typename Work::operands_type& operands) const {
    Work::extend(line, piece, x, i, operands);
  }
  BKMA_DETAIL_GPU summary combine(const summary& first, const summary& second) const {
    return line.op.combine(first, second);
  }
  BKMA_DETAIL_GPU state advance(const state& before, const summary& piece) const {
    return Work::advance(line, before, piece);
  }

  const typename Work::line_type& line;
};

template <class Work>
struct shortcut_steps : Work::summary::detail_shortcut {
  BKMA_DETAIL_GPU void extend(typename Work::summary& piece, const typename Work::element& x,
                              index i, const typename Work::operands_type& operands) const {
    piece = this->combine(piece, Work::summarise(line, x, i, operands));
  }

  const typename Work::line_type& line;
};

/// Returns `loop(steps)`. The loop runs a second time if a shortcut went wrong.
template <class Work, class Loop>
BKMA_DETAIL_GPU auto fold_quickly(const typename Work::line_type& line, const Loop& loop) {
  if constexpr (has_shortcut_for_long_runs<typename Work::summary>) {
    shortcut_steps<Work> steps{{}, line};
    auto result = loop(steps);
    if (steps.is_right(result)) return result;
  }
  return loop(own_steps<Work>{line});
}

}  // namespace bkma::detail::gpu
