// CUDA's driver, loaded when first asked for, so that this library also loads where there is none.
#pragma once

#include "error.hpp"

#include <cuda.h>

#include <vector>

// CUDA 13's header names a version of this that drivers before 12.8 lack.
#undef cuEventElapsedTime
// NOLINTNEXTLINE(readability-redundant-declaration)
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);

// All are in drivers from CUDA 10 on.
// clang-format off
#define BKMA_CUDA_FUNCTIONS(X) \
  X(cuInit) X(cuGetErrorString) X(cuDriverGetVersion) \
  X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceTotalMem) \
  X(cuDevicePrimaryCtxRetain) X(cuCtxPushCurrent) X(cuCtxPopCurrent) \
  X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamQuery) X(cuStreamSynchronize) X(cuStreamWaitEvent) \
  X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery) X(cuEventSynchronize) \
  X(cuEventElapsedTime) \
  X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) \
  X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) X(cuMemcpy3DAsync) \
  X(cuMemsetD8Async) X(cuMemsetD16Async) X(cuMemsetD32Async) \
  X(cuModuleLoadDataEx) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncGetAttribute) \
  X(cuLaunchKernel)
// clang-format on

namespace bkma::opencl {

struct cuda_functions {
#define BKMA_DECLARE(name) decltype(&::name) name = nullptr;
  BKMA_CUDA_FUNCTIONS(BKMA_DECLARE)
#undef BKMA_DECLARE
};

/// Those of sm_60 and later. There are none if the driver is missing or does not start.
const std::vector<CUdevice>& usable_cards();

/// Only for where there is a usable card.
const cuda_functions& cuda();

inline void check(CUresult result) { require(result == CUDA_SUCCESS, CL_OUT_OF_RESOURCES); }

int attribute_of(CUdevice card, CUdevice_attribute attribute);

/// 90 for sm_90.
int architecture_of(CUdevice card);

}  // namespace bkma::opencl
