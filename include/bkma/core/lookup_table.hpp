#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// A table that is the same for every line, and in which any point may look values up. Give a map's
/// operator a member `bkma::lookup_table<V> table{data, size}`.
///
/// A GPU can then copy a small table to shared memory beside whole lines, where a look-up does not
/// wait behind the loads of per-point operands.
template <class V>
struct lookup_table {
  static_assert(alignof(V) <= 16, "a lookup_table's values are aligned to 16 bytes at most");

  /// Value `k`, from 0 to `size - 1`. The index is not checked.
  BKMA_DETAIL_INLINE const V& operator[](index k) const { return data[k]; }

  /// The values, in the device's memory.
  const V* data = nullptr;
  /// The number of values.
  index size = 0;
};

}  // namespace bkma
