#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// A value for each position, which is the same on every line. Give a sweep's operator a member
/// `bkma::point_table<V> table{data}`. A GPU can then copy it to shared memory beside the lines.
template <class V>
struct point_table {
  static_assert(alignof(V) <= 16, "a point_table's values are aligned to 16 bytes at most");

  /// The value for position `i`, which must be that of the point that the operator was given.
  BKMA_DETAIL_INLINE const V& operator[](index i) const { return data[i]; }

  /// One value for each point of a line, in the device's memory.
  const V* data = nullptr;
};

}  // namespace bkma
