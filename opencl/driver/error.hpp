#pragma once

#include <CL/cl.h>

#include <exception>

namespace bkma::opencl {

/// Becomes an entry point's return code.
struct error : std::exception {
  explicit error(cl_int status) : code(status) {}
  cl_int code;
};

inline void require(bool condition, cl_int otherwise) {
  if (!condition) throw error(otherwise);
}

/// The code of what `action` throws, or CL_SUCCESS.
template <class Action>
cl_int status_of(const Action& action) noexcept {
  try {
    action();
    return CL_SUCCESS;
  } catch (const error& failure) {
    return failure.code;
  } catch (const std::exception&) {
    return CL_OUT_OF_HOST_MEMORY;
  }
}

}  // namespace bkma::opencl
