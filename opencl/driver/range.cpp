#include "range.hpp"

#include "error.hpp"

namespace bkma::opencl {
namespace {

constexpr std::size_t warp = 32;
/// Enough for a full multiprocessor from few groups, and few enough to leave each its registers.
constexpr std::size_t usual_group = 256;

std::size_t largest_divisor(std::size_t of, std::size_t at_most, std::size_t step) {
  for (std::size_t size = std::min(of, at_most) / step * step; size > 0; size -= step) {
    if (of % size == 0) return size;
  }
  return 0;
}

/// OpenCL 1.2 has no partial groups, so each side divides the range's.
sizes group_within(std::size_t items, const sizes& global, const range_limits& limits) {
  sizes group{};
  for (std::size_t d = 0; d < 3; ++d) {
    const std::size_t at_most = std::min(items, limits.group[d]);
    if (d == 0) group[d] = largest_divisor(global[d], at_most, warp);
    if (group[d] == 0) group[d] = largest_divisor(global[d], at_most, 1);
    items /= group[d];
  }
  return group;
}

std::size_t items_in(const sizes& group) { return group[0] * group[1] * group[2]; }

sizes choose_group(const sizes& global, const range_limits& limits) {
  const sizes usual = group_within(std::min(usual_group, limits.items_in_group), global, limits);
  return items_in(usual) >= 2 * warp ? usual : group_within(limits.items_in_group, global, limits);
}

}  // namespace

range make_range(unsigned dimensions, const std::size_t* offset, const std::size_t* global,
                 const std::size_t* local, const sizes& required, const range_limits& limits) {
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
  require(global != nullptr, CL_INVALID_GLOBAL_WORK_SIZE);
  range made{dimensions};
  sizes items{1, 1, 1};
  for (unsigned d = 0; d < dimensions; ++d) {
    items[d] = global[d];
    if (offset != nullptr) made.offset[d] = offset[d];
    if (local != nullptr) made.group[d] = local[d];
    require(items[d] > 0, CL_INVALID_GLOBAL_WORK_SIZE);
    require(made.offset[d] <= SIZE_MAX - items[d], CL_INVALID_GLOBAL_OFFSET);
    require(made.group[d] <= limits.group[d], CL_INVALID_WORK_ITEM_SIZE);
    require(made.group[d] > 0 && items[d] % made.group[d] == 0, CL_INVALID_WORK_GROUP_SIZE);
  }
  require(required[0] == 0 || (local != nullptr && made.group == required),
          CL_INVALID_WORK_GROUP_SIZE);
  require(items_in(made.group) <= limits.items_in_group, CL_INVALID_WORK_GROUP_SIZE);
  if (local == nullptr) made.group = choose_group(items, limits);
  for (std::size_t d = 0; d < 3; ++d) made.groups[d] = items[d] / made.group[d];
  return made;
}

}  // namespace bkma::opencl
