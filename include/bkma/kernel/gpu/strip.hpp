// A thread's points in `team.strips`. They alternate with its neighbours', so that a sub-group's
// accesses are adjacent whatever their alignment.
#pragma once

#include <bkma/core/strip.hpp>
#include <bkma/kernel/tuning.hpp>

namespace bkma::detail::gpu {

template <class T, int Count>
struct register_values {
  BKMA_DETAIL_GPU void fill(T value) {
    BKMA_UNROLL
    for (T& part : parts) part = value;
  }

  BKMA_DETAIL_GPU void add_product(T factor, const register_values& other) {
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k) parts[k] += factor * other.parts[k];
  }

  T parts[Count];
};

/// With a constant `Spacing`, all of a strip's addresses are one register and a constant.
template <class T, int Count, int Spacing>
class register_strip {
 public:
  using values = register_values<T, Count>;

  BKMA_DETAIL_GPU register_strip(int first, int points) : first_(first), points_(points) {}

  BKMA_DETAIL_GPU void read(values& into, const T* row, index stride) const {
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k)
      into.parts[k] = row[(first_ + k * Spacing) * static_cast<int>(stride)];
  }

  template <class Function>
  BKMA_DETAIL_GPU void update(values& held, const Function& function) const {
    BKMA_UNROLL
    for (T& value : held.parts) value = function(value);
  }

  template <class V>
  BKMA_DETAIL_GPU void write(const values& held, V* row, index stride) const {
    row += first_ * stride;
    if (stride == 1 && first_ + (Count - 1) * Spacing < points_) {
      BKMA_UNROLL
      for (int k = 0; k < Count; ++k) row[k * Spacing] = static_cast<V>(held.parts[k]);
      return;
    }
    BKMA_UNROLL
    for (int k = 0; k < Count; ++k, row += Spacing * stride) {
      if (first_ + k * Spacing < points_) *row = static_cast<V>(held.parts[k]);
    }
  }

 private:
  int first_;
  int points_;
};

}  // namespace bkma::detail::gpu
