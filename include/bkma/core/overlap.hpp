// Decides whether strided arrays share bytes. Comparing address ranges would refuse interleaved
// arrays that never meet, so this solves the bounded linear equation for a shared address.
#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/core/view.hpp>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

namespace bkma::detail {

/// The bytes that one argument covers, whatever its element type.
struct footprint {
  template <class T>
  footprint(std::string argument, const view<T>& array)
      : name(std::move(argument)),
        data(array.data()),
        shape(array.shape()),
        strides(array.strides()),
        element_bytes(sizeof(T)),
        alignment(alignof(T)),
        written(!std::is_const_v<T>),
        empty(array.size() == 0),
        memory(array.memory()) {}

  index address() const { return static_cast<index>(reinterpret_cast<std::uintptr_t>(data)); }

  std::string name;
  const void* data;
  dims shape;
  dims strides;
  index element_bytes;
  index alignment;
  bool written;
  bool empty;
  memory_kind memory;
};

/// Asks whether a sum of terms, each a stride times a bounded integer, can land in an interval.
class bounded_sum {
 public:
  void add(index stride, index first, index last) {
    if (stride == 0) return;
    least_ += std::min(stride * first, stride * last);
    const auto same = std::ranges::find(terms_, std::abs(stride), &term::stride);
    if (same != terms_.end()) {
      same->steps += last - first;
    } else {
      terms_.insert(std::ranges::upper_bound(terms_, std::abs(stride), {}, &term::stride),
                    {std::abs(stride), last - first});
    }
  }

  /// Also true when the search is given up, which takes strides made to be hard.
  bool may_reach(index low, index high) const {
    index common = 0;
    for (const term& each : terms_) common = std::gcd(common, each.stride);
    if (common > 0 && round_up(std::max<index>(low - least_, 0), common) > high - least_)
      return false;
    index tries_left = 100'000;
    return search(terms_.size(), low - least_, high - least_, tries_left);
  }

 private:
  struct term {
    index stride;
    index steps;
  };

  bool search(std::size_t count, index low, index high, index& tries_left) const {
    if (high < 0) return false;
    if (count == 0) return low <= 0;
    index rest = 0;
    for (std::size_t k = 0; k + 1 < count; ++k) rest += terms_[k].stride * terms_[k].steps;
    const auto [stride, steps] = terms_[count - 1];
    const index last = std::min(steps, high / stride);
    for (index x = divide_up(std::max<index>(low - rest, 0), stride); x <= last; ++x) {
      --tries_left;
      if (tries_left < 0 || search(count - 1, low - x * stride, high - x * stride, tries_left))
        return true;
    }
    return false;
  }

  std::vector<term> terms_;  // by rising stride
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

inline bool overlap(const footprint& a, const footprint& b) {
  if (a.empty || b.empty) return false;
  bounded_sum distance;
  const auto add = [&distance](const footprint& array, index sign) {
    for (int axis = 0; axis < array.shape.rank(); ++axis) {
      if (array.shape[axis] == 1) continue;
      distance.add(sign * array.strides[axis] * array.element_bytes, 0, array.shape[axis] - 1);
    }
  };
  add(a, 1);
  add(b, -1);
  const index gap = b.address() - a.address();
  return distance.may_reach(gap - a.element_bytes + 1, gap + b.element_bytes - 1);
}

/// Refuses arguments of which one that is written shares bytes with itself or with another.
inline void check_disjoint(const std::vector<footprint>& arguments) {
  for (const footprint& output : arguments) {
    if (!output.written) continue;
    if (overlaps_itself(output)) {
      refuse(output.name, " has zero or overlapping strides ", to_string(output.strides),
             " for shape ", to_string(output.shape), "; give each element its own address");
    }
    for (const footprint& other : arguments) {
      if (&other != &output && overlap(output, other)) {
        refuse(output.name, " overlaps ", other.name, "; copy one of them first");
      }
    }
  }
}

}  // namespace bkma::detail
