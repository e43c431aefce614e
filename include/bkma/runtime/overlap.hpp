// Decides whether strided arrays share bytes. Comparing address ranges would refuse interleaved
// arrays that never meet, so this solves the bounded linear equation for a shared address.
#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/runtime/footprint.hpp>

#include <cstdlib>
#include <numeric>

namespace bkma::detail {

/// Asks whether a sum of terms, each a stride times a bounded integer, can land in an interval.
class bounded_sum {
 public:
  __attribute__((noinline)) void add(index stride, index first, index last) {
    if (stride == 0) return;
    least_ += lesser(stride * first, stride * last);
    std::size_t place = 0;
    while (place < count_ && terms_[place].stride < std::abs(stride)) ++place;
    if (place == count_ || terms_[place].stride != std::abs(stride)) {
      for (std::size_t k = count_++; k > place; --k) terms_[k] = terms_[k - 1];
      terms_[place] = {std::abs(stride), 0};
    }
    terms_[place].steps += last - first;
  }

  /// Also true when the search is given up, which takes strides made to be hard.
  bool may_reach(index low, index high) const {
    index common = 0;
    for (std::size_t k = 0; k < count_; ++k) common = std::gcd(common, terms_[k].stride);
    if (common > 0 && round_up(greater<index>(low - least_, 0), common) > high - least_)
      return false;
    index tries_left = 100'000;
    return search(count_, low - least_, high - least_, tries_left);
  }

 private:
  struct term {
    index stride;
    index steps;
  };

  __attribute__((noinline)) bool search(std::size_t count, index low, index high,
                                        index& tries_left) const {
    if (high < 0) return false;
    if (count == 0) return low <= 0;
    index rest = 0;
    for (std::size_t k = 0; k + 1 < count; ++k) rest += terms_[k].stride * terms_[k].steps;
    const auto [stride, steps] = terms_[count - 1];
    const index last = lesser(steps, high / stride);
    for (index x = divide_up(greater<index>(low - rest, 0), stride); x <= last; ++x) {
      --tries_left;
      if (tries_left < 0 || search(count - 1, low - x * stride, high - x * stride, tries_left))
        return true;
    }
    return false;
  }

  /// By rising stride.
  term terms_[2 * max_rank] = {};
  std::size_t count_ = 0;
  index least_ = 0;
};

inline bool overlaps_itself(const footprint& array) {
  if (array.empty) return false;
  // Two distinct coordinates first differ on some axis.
  for (int first = 0; first < array.shape.rank(); ++first) {
    if (array.shape[first] == 1) continue;
    bounded_sum distance;
    distance.add(array.strides[first], 1, array.shape[first] - 1);
    for (int axis = first + 1; axis < array.shape.rank(); ++axis) {
      if (array.shape[axis] == 1) continue;
      distance.add(array.strides[axis], 1 - array.shape[axis], array.shape[axis] - 1);
    }
    if (distance.may_reach(0, 0)) return true;
  }
  return false;
}

/// Whether the two address ranges meet, when `b` starts `gap` bytes after `a`.
inline bool ranges_meet(const footprint& a, const footprint& b, index gap) {
  return !a.empty && !b.empty && gap + b.lowest < a.end && a.lowest < gap + b.end;
}

/// Whether the two share bytes, when `b` starts `gap` bytes after `a`.
inline bool overlap(const footprint& a, const footprint& b, index gap) {
  if (!ranges_meet(a, b, gap)) return false;
  bounded_sum distance;
  const auto add = [&distance](const footprint& array, index sign) {
    for (int axis = 0; axis < array.shape.rank(); ++axis) {
      if (array.shape[axis] == 1) continue;
      distance.add(sign * array.strides[axis] * array.element_bytes, 0, array.shape[axis] - 1);
    }
  };
  add(a, 1);
  add(b, -1);
  return distance.may_reach(gap - a.element_bytes + 1, gap + b.element_bytes - 1);
}

}  // namespace bkma::detail
