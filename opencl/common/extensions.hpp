#pragma once

#include <array>

namespace bkma::opencl {

/// The device lists exactly those that the compiler turns on.
inline constexpr std::array language_extensions = {
    "cl_khr_byte_addressable_store",    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics", "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",  "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",        "cl_khr_int64_extended_atomics"};

}  // namespace bkma::opencl
