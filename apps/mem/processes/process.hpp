// What every generated process includes. See docs/matrix-elements.md.
#pragma once

#include <processes/param_card.hpp>

#include <bkma/core/config.hpp>

#include <cmath>

// Defined while the compiler reads this file for a GPU. For CUDA and HIP, clang also names the
// card's architecture while it reads for the host, so that is a sign only under OpenMP offload.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__) || \
    (defined(BKMA_OMP_TARGET) && (defined(__NVPTX__) || defined(__AMDGCN__)))
#define BKMA_MEM_DEVICE_PASS
#endif

// The CPU back end would inline a process's thousands of operations at every call, once for each
// instruction set, and take minutes to compile.
#ifdef BKMA_MEM_DEVICE_PASS
#define BKMA_MEM_OUT_OF_LINE
#else
#define BKMA_MEM_OUT_OF_LINE __attribute__((noinline))
#endif

// A loop over spins has a long body, which a GPU's compiler would otherwise copy for each round.
#ifdef BKMA_MEM_DEVICE_PASS
#define BKMA_MEM_NO_UNROLL _Pragma("unroll 1")
#else
#define BKMA_MEM_NO_UNROLL
#endif

// The statements are in an order that keeps few values alive. ptxas would mix them all, and need up
// to three times the stack. It moves no arithmetic past this event, which only a profiler sees.
#if defined(BKMA_MEM_DEVICE_PASS) && \
    ((defined(__CUDA_ARCH__) && __CUDA_ARCH__ > 0) || defined(__SYCL_CUDA_ARCH__))
#define BKMA_MEM_KEEP_ORDER asm volatile("pmevent 0;");
#else
#define BKMA_MEM_KEEP_ORDER
#endif
