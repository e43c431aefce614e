// The part of the standard library that kernels, and the checks of operators, may use.
#pragma once

#ifdef __CUDACC_RTC__

#include <bkma/core/standard_for_nvrtc.hpp>

#else

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <type_traits>
#include <utility>

#endif
