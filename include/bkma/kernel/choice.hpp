// A place in a kernel for a step that is chosen when the call is planned. A built-in operator picks
// its steps from its arguments, so a kernel that chains it with other steps holds all the
// candidates, and all its threads take the same one.
#pragma once

#include <bkma/core/arithmetic.hpp>

namespace bkma::detail {

template <class... Works>
struct choice_of {
  static constexpr std::size_t largest_work() {
    std::size_t largest = 1;
    ((largest = greater(largest, sizeof(Works))), ...);
    return largest;
  }

  /// Calls `visit` with the chosen work, if there is one.
  template <class Visit>
  BKMA_DETAIL_GPU void visit(const Visit& visit) const {
    int candidate = 0;
    // Nothing is tested after a candidate has run, so that no register has to last through it.
    static_cast<void>(
        ((which == candidate++ && (visit(*reinterpret_cast<const Works*>(bytes)), true)) || ...));
  }

  alignas(int) alignas(Works...) std::byte bytes[largest_work()];
  /// Counts the candidates from 0. It is -1 if the place is empty.
  int which;
};

template <class Work>
inline constexpr bool is_choice = false;

template <class... Works>
inline constexpr bool is_choice<choice_of<Works...>> = true;

}  // namespace bkma::detail
