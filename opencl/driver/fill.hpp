#pragma once

#include "cuda.hpp"

#include <string_view>

namespace bkma::opencl {

/// The pattern's size is a power of two that divides both the address and `bytes`.
void fill(CUdeviceptr address, std::size_t bytes, std::string_view pattern, CUstream stream);

}  // namespace bkma::opencl
