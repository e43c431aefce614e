#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// As a sweep operator's member `table`: a value for each position, which is the same on every
/// line. The operator reads only the value for the point that it is given. A GPU can then bring the
/// table on chip with the lines.
template <class V>
struct point_table {
  static_assert(alignof(V) <= 16, "a point_table's values are aligned to 16 bytes at most");

  BKMA_DETAIL_INLINE const V& operator[](index i) const { return data[i]; }

  const V* data = nullptr;
};

}  // namespace bkma
