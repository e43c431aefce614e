#include "rectangle.hpp"

namespace bkma::opencl {
namespace {

/// CUDA's largest pitch.
constexpr std::size_t largest_pitch = INT32_MAX;

std::size_t plus_product(std::size_t sum, std::size_t a, std::size_t b) {
  std::size_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product) && !__builtin_add_overflow(sum, product, &sum),
          CL_INVALID_VALUE);
  return sum;
}

/// Rows are numbered through the slices, which is also the order of their addresses.
std::uintptr_t row_address(const located_rectangle& side, const sizes& region, std::size_t row) {
  return side.base + side.layout.first + row / region[1] * side.layout.slice_pitch +
         row % region[1] * side.layout.row_pitch;
}

}  // namespace

sizes make_region(const std::size_t* region) {
  require(region != nullptr && region[0] > 0 && region[1] > 0 && region[2] > 0, CL_INVALID_VALUE);
  return {region[0], region[1], region[2]};
}

rectangle::rectangle(const std::size_t* origin, const sizes& region, std::size_t row,
                     std::size_t slice, std::size_t limit)
    : row_pitch(row == 0 ? region[0] : row) {
  const std::size_t tight_slice = plus_product(0, region[1], row_pitch);
  slice_pitch = slice == 0 ? tight_slice : slice;
  require(origin != nullptr && row_pitch >= region[0] && slice_pitch >= tight_slice &&
              slice_pitch % row_pitch == 0,
          CL_INVALID_VALUE);
  first = plus_product(plus_product(origin[0], origin[1], row_pitch), origin[2], slice_pitch);
  end = plus_product(plus_product(plus_product(first, 1, region[0]), region[1] - 1, row_pitch),
                     region[2] - 1, slice_pitch);
  require(end <= limit, CL_INVALID_VALUE);
}

bool overlap(const located_rectangle& one, const located_rectangle& other, const sizes& region) {
  if (one.base + one.layout.end <= other.base + other.layout.first ||
      other.base + other.layout.end <= one.base + one.layout.first)
    return false;
  const std::size_t rows = region[1] * region[2];
  for (std::size_t i = 0, j = 0; i < rows && j < rows;) {
    const std::uintptr_t a = row_address(one, region, i);
    const std::uintptr_t b = row_address(other, region, j);
    if (std::max(a, b) - std::min(a, b) < region[0]) return true;
    ++(a < b ? i : j);
  }
  return false;
}

void copy_rectangle(const located_rectangle& to, const located_rectangle& from, const sizes& region,
                    CUstream stream) {
  const bool at_once = std::max(to.layout.row_pitch, from.layout.row_pitch) <= largest_pitch;
  for (std::size_t row = 0; row < (at_once ? 1 : region[1] * region[2]); ++row) {
    CUDA_MEMCPY3D copy{.srcMemoryType = from.memory, .dstMemoryType = to.memory};
    copy.WidthInBytes = region[0];
    copy.Height = at_once ? region[1] : 1;
    copy.Depth = at_once ? region[2] : 1;
    // CUDA reads the address that the memory's type names.
    // NOLINTBEGIN(performance-no-int-to-ptr)
    copy.srcDevice = row_address(from, region, row);
    copy.srcHost = reinterpret_cast<const void*>(copy.srcDevice);
    copy.dstDevice = row_address(to, region, row);
    copy.dstHost = reinterpret_cast<void*>(copy.dstDevice);
    // NOLINTEND(performance-no-int-to-ptr)
    if (at_once) {
      copy.srcPitch = from.layout.row_pitch;
      copy.srcHeight = from.layout.slice_pitch / from.layout.row_pitch;
      copy.dstPitch = to.layout.row_pitch;
      copy.dstHeight = to.layout.slice_pitch / to.layout.row_pitch;
    }
    check(cuda().cuMemcpy3DAsync(&copy, stream));
  }
}

}  // namespace bkma::opencl
