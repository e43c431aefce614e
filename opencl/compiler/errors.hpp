#pragma once

#include <stdexcept>

namespace bkma::opencl {

struct option_error : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The log already says why.
struct already_reported : std::exception {};

}  // namespace bkma::opencl
