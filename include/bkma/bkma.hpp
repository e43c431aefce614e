// Batched kernels with memory allocations: the whole public interface.
#pragma once

#include <bkma/array.hpp>
#include <bkma/core/line_table.hpp>
#include <bkma/logistic.hpp>
#include <bkma/ops/built_in.hpp>
#include <bkma/ops/copy.hpp>
#include <bkma/ops/filter.hpp>
#include <bkma/ops/interpolate.hpp>
#include <bkma/ops/lagrange.hpp>
#include <bkma/ops/recurrence.hpp>
#include <bkma/ops/vegas.hpp>
#include <bkma/pattern/along.hpp>
#include <bkma/pattern/for_each.hpp>
#include <bkma/pattern/map.hpp>
#include <bkma/pattern/reduce.hpp>
#include <bkma/pattern/sweep.hpp>

#if defined(BKMA_DETAIL_CUDA)
#include <bkma/backend/cuda/queue.hpp>
#elif defined(BKMA_DETAIL_HIP)
#include <bkma/backend/hip/queue.hpp>
#elif defined(BKMA_DETAIL_SYCL)
#include <bkma/backend/sycl/queue.hpp>
#include <bkma/pattern/sycl_submit.hpp>
#endif
