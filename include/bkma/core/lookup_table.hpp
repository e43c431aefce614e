#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// As a map operator's member `table`: values that are the same for every line, and that any point
/// may look up. A GPU brings a small one on chip with whole lines, where a look-up does not wait
/// behind the loads of per-point operands.
template <class V>
struct lookup_table {
  static_assert(alignof(V) <= 16, "a lookup_table's values are aligned to 16 bytes at most");

  BKMA_DETAIL_INLINE const V& operator[](index k) const { return data[k]; }

  const V* data = nullptr;
  index size = 0;
};

}  // namespace bkma
