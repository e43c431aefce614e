// Batched kernels with memory allocations: the whole public interface.
#pragma once

#include <bkma/backend/array.hpp>
#include <bkma/ops/lagrange.hpp>
#include <bkma/ops/lagrange_shift.hpp>
#include <bkma/pattern/for_each.hpp>
#include <bkma/pattern/map.hpp>
#include <bkma/pattern/sweep.hpp>

#ifdef __CUDACC__
#include <bkma/backend/cuda/queue.hpp>
#endif
