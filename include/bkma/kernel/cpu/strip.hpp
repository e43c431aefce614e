// A thread's points in `team.strips`: a few vectors of neighbours.
#pragma once

#include <bkma/backend/cpu/vectors.hpp>
#include <bkma/core/arithmetic.hpp>
#include <bkma/core/strip.hpp>

namespace bkma::detail::cpu {

/// A strip of a row: as many neighbouring points as leave `Held` sets of values in registers.
template <class T, int Bytes, int Held>
class vector_strip {
 public:
  using values = vectors<T, Bytes, clamped((Bytes == 64 ? 16 : 12) / Held, 1, 4)>;

  BKMA_DETAIL_INLINE vector_strip(index first, index points) : first_(first), points_(points) {}

  BKMA_DETAIL_INLINE void read(values& into, const T* row, index stride) const {
    if (stride == 1) return into.load(row + first_);
    T gathered[values::size];
    BKMA_DETAIL_SCALAR
    for (int k = 0; k < values::size; ++k) gathered[k] = row[(first_ + k) * stride];
    into.load(gathered);
  }

  template <class Function>
  BKMA_DETAIL_INLINE void update(values& held, const Function& function) const {
    T stored[values::size];
    held.store(stored);
    BKMA_DETAIL_SIMD
    for (int k = 0; k < values::size; ++k) stored[k] = function(stored[k]);
    held.load(stored);
  }

  template <class V>
  BKMA_DETAIL_INLINE void write(const values& held, V* row, index stride) const {
    T stored[values::size];
    held.store(stored);
    if (stride != 1 || first_ + values::size > points_) {
      // Not a call, however rare this is: the other sets of values would be kept out of registers.
      const auto count = lesser<index>(values::size, points_ - first_);
      BKMA_DETAIL_SCALAR
      for (index k = 0; k < count; ++k) row[(first_ + k) * stride] = static_cast<V>(stored[k]);
      return;
    }
    BKMA_DETAIL_SIMD
    for (int k = 0; k < values::size; ++k) row[first_ + k] = static_cast<V>(stored[k]);
  }

 private:
  index first_;
  index points_;
};

}  // namespace bkma::detail::cpu
