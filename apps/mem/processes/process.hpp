// What every generated process includes. See docs/matrix-elements.md.
#pragma once

#include <processes/param_card.hpp>

#include <bkma/backend/ptx.hpp>
#include <bkma/core/config.hpp>

#include <cmath>

// The CPU back end would inline a process's thousands of operations at every call, once for each
// instruction set, and take minutes to compile.
#ifdef BKMA_DETAIL_DEVICE_PASS
#define BKMA_MEM_OUT_OF_LINE
#else
#define BKMA_MEM_OUT_OF_LINE __attribute__((noinline))
#endif

// The statements are in an order that keeps few values alive. ptxas would mix them all, and need up
// to three times the stack. It moves no arithmetic past this event, which only a profiler sees.
#ifdef BKMA_DETAIL_NVIDIA_PASS
#define BKMA_MEM_KEEP_ORDER BKMA_DETAIL_PTX("pmevent 0;");
#else
#define BKMA_MEM_KEEP_ORDER
#endif
