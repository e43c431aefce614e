// An OpenCL range as CUDA launches. It calls no CUDA.
#pragma once

#include <common/launch_values.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace bkma::opencl {

using sizes = std::array<std::size_t, 3>;
using launch_values = std::array<std::uint64_t, launch_value_count>;

struct range_limits {
  std::size_t items_in_group;
  sizes group;
  sizes grid;
};

struct range {
  unsigned dimensions = 1;
  sizes offset{0, 0, 0};
  sizes group{1, 1, 1};
  sizes groups{1, 1, 1};
};

/// Checks the arguments of `clEnqueueNDRangeKernel`, and chooses a group if they give none.
range make_range(unsigned dimensions, const std::size_t* offset, const std::size_t* global,
                 const std::size_t* local, const sizes& required, const range_limits& limits);

/// Calls `launch(grid, values)` for pieces that cover the range, none larger than `largest`.
template <class Launch>
void for_each_piece(const range& whole, const sizes& largest, const Launch& launch) {
  launch_values values{};
  values[launch_dimensions] = whole.dimensions;
  sizes first{};
  while (first[2] < whole.groups[2]) {
    sizes grid{};
    for (std::size_t d = 0; d < 3; ++d) {
      grid[d] = std::min(largest[d], whole.groups[d] - first[d]);
      values[launch_first_item + d] = whole.offset[d] + first[d] * whole.group[d];
      values[launch_first_group + d] = first[d];
      values[launch_groups + d] = whole.groups[d];
      values[launch_offset + d] = whole.offset[d];
    }
    launch(grid, values);
    std::size_t d = 0;
    while ((first[d] += grid[d]) == whole.groups[d] && d < 2) first[d++] = 0;
  }
}

}  // namespace bkma::opencl
