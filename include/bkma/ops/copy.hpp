#pragma once

#include <bkma/pattern/map.hpp>

namespace bkma {
inline namespace BKMA_DETAIL_ABI {

/// Copies between two arrays on the queue's device, which have the same shape and any strides.
/// Elements are converted if the two types differ.
template <class From, class To>
void copy(const queue& on, From&& from, To&& to) {
  const auto all = lines(std::forward<From>(from), std::forward<To>(to), -1);
  all.check_shapes(false);
  map(on, all, detail::unchanged{}, nearest);
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
