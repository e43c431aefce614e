// The regions of the `Rect` commands.
#pragma once

#include "cuda.hpp"
#include "range.hpp"

namespace bkma::opencl {

/// Bytes, rows and slices. None may be 0.
sizes make_region(const std::size_t* region);

/// Where a region lies in memory.
struct rectangle {
  /// A pitch of 0 is a tight one. All of it must lie within `limit` bytes.
  rectangle(const std::size_t* origin, const sizes& region, std::size_t row, std::size_t slice,
            std::size_t limit);

  std::size_t row_pitch;
  std::size_t slice_pitch;
  std::size_t first;
  std::size_t end;
};

/// One side of a copy, with the address from which its rectangle counts.
struct located_rectangle {
  CUmemorytype memory;
  std::uintptr_t base;
  rectangle layout;
};

/// Whether they share a byte.
bool overlap(const located_rectangle& one, const located_rectangle& other, const sizes& region);

void copy_rectangle(const located_rectangle& to, const located_rectangle& from, const sizes& region,
                    CUstream stream);

}  // namespace bkma::opencl
