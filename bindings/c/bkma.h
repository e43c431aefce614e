// bkma's built-in operators for C99, in the shared library bkma-c. docs/c-and-fortran.md is the
// manual. A function that returns a bkma_status throws nothing, and refuses bad arguments before it
// writes anything.
#ifndef BKMA_H
#define BKMA_H

// NOLINTBEGIN(modernize-*,performance-enum-size,cppcoreguidelines-*): this is C.
#include <stdint.h>

// A later minor version only adds functions and enumerators. The major one is in the library's
// name.
#define BKMA_C_VERSION_MAJOR 1
#define BKMA_C_VERSION_MINOR 0
#define BKMA_MAX_RANK 8

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bkma_status {
  BKMA_OK,
  BKMA_INVALID_ARGUMENT,
  BKMA_OUT_OF_MEMORY,
  /// The device is absent, or its driver failed.
  BKMA_DEVICE_ERROR,
  /// A shift was larger than its `max_shift`.
  BKMA_BROKEN_REACH,
  /// A matrix is singular.
  BKMA_ZERO_PIVOT,
  BKMA_INTERNAL_ERROR
} bkma_status;

/// The message of this thread's last failure. It lasts until the thread's next one.
const char* bkma_error_message(void);

/// The version of the library that is loaded: 1000 times the major, plus the minor.
int bkma_c_version(void);

// Arrays

/// A complex number is its two parts, of 64 or 32 bits each, as in C99 and Fortran.
enum bkma_type {
  BKMA_FLOAT64 = 1,
  BKMA_FLOAT32,
  BKMA_FLOAT16,
  BKMA_BFLOAT16,
  BKMA_COMPLEX128,
  BKMA_COMPLEX64
};

enum bkma_memory {
  /// On the queue's device, which for a CPU is the host. Each run uses this very memory.
  BKMA_ON_DEVICE,
  /// For coefficients on the host. They are copied when their step is added.
  BKMA_COPIED
};

typedef struct bkma_array {
  void* data;
  int32_t type;
  int32_t memory;
  int32_t rank;
  int64_t shape[BKMA_MAX_RANK];
  /// In elements. They may be negative, and a coefficient's may be 0.
  int64_t strides[BKMA_MAX_RANK];
} bkma_array;

/// An array whose last axis is contiguous. With a rank of 0 it is one number.
bkma_array bkma_dense(const void* data, int type, int memory, int rank, const int64_t* shape);

// Queues: a device, and an order for the work given to it

typedef struct bkma_queue bkma_queue;

/// `device` is "auto", "gpu", "cpu", "cpu:THREADS", "cuda:INDEX" or the like.
bkma_status bkma_queue_create(const char* device, bkma_queue** made);
/// On a cudaStream_t or a hipStream_t of that card, which must outlive the queue and its plans.
bkma_status bkma_queue_on_stream(void* stream, int card, bkma_queue** made);
/// On a GPU, calls return before their work is done. This waits for it.
bkma_status bkma_queue_wait(bkma_queue* queue);
const char* bkma_queue_name(const bkma_queue* queue);
/// Also releases what is left of the memory from `bkma_allocate`. Its plans stay usable.
void bkma_queue_destroy(bkma_queue* queue);

// Device memory, for programs that have no allocator of their own. Copies wait for the queue.
bkma_status bkma_allocate(bkma_queue* queue, int64_t bytes, void** memory);
bkma_status bkma_release(bkma_queue* queue, void* memory);
bkma_status bkma_copy_to_device(bkma_queue* queue, void* to, const void* from, int64_t bytes);
bkma_status bkma_copy_to_host(bkma_queue* queue, void* to, const void* from, int64_t bytes);

// Steps: a list of operators, which run in order on each line. Their arguments are the members of
// the structs in <bkma/ops/built_in.hpp>. Shapes are checked when a plan is made.

typedef struct bkma_steps bkma_steps;

enum bkma_boundary { BKMA_PERIODIC, BKMA_NEAREST, BKMA_CONSTANT, BKMA_REFLECT, BKMA_MIRROR };
enum bkma_method { BKMA_SPLINE, BKMA_LAGRANGE };
enum bkma_activation { BKMA_NO_ACTIVATION, BKMA_RELU, BKMA_SILU };
/// For the `flags` of a solve, in any combination.
enum bkma_solve_flag { BKMA_RING = 1, BKMA_UNCHECKED = 2, BKMA_TRANSPOSED = 4 };

enum bkma_spline_ends {
  BKMA_NOT_A_KNOT,
  BKMA_PERIODIC_ENDS,
  BKMA_NATURAL,
  BKMA_CLAMPED,
  BKMA_GIVEN
};
enum bkma_beyond_grid { BKMA_EXTRAPOLATE, BKMA_HOLD, BKMA_FILL };

/// Members that are left 0 are not used, apart from `degree`. `grid` and `knots` are on the host.
typedef struct bkma_spline {
  bkma_array grid;
  bkma_array knots;
  int32_t degree;
  int32_t ends;
  /// For BKMA_GIVEN: up to two derivatives at the first point, and then two at the last.
  int32_t orders[4];
  bkma_array derivatives[4];
  double period;
  int32_t derivative;
  int32_t beyond;
  double fill;
} bkma_spline;

bkma_status bkma_steps_create(bkma_steps** made);
void bkma_steps_destroy(bkma_steps* steps);

bkma_status bkma_add_correlate1d(bkma_steps* steps, const bkma_array* weights, int boundary,
                                 double value, int64_t origin);
bkma_status bkma_add_convolve1d(bkma_steps* steps, const bkma_array* weights, int boundary,
                                double value, int64_t origin);
/// `bias` may be null. The padding holds zeros if `boundary` is BKMA_CONSTANT.
bkma_status bkma_add_conv1d(bkma_steps* steps, const bkma_array* weight, const bkma_array* bias,
                            int64_t stride, int64_t pad_before, int64_t pad_after, int64_t dilation,
                            int64_t groups, int boundary, int activation);
/// `max_shift` is INFINITY if the shifts have no known bound.
bkma_status bkma_add_shift(bkma_steps* steps, const bkma_array* by, int method, int degree,
                           int boundary, double value, double max_shift);
bkma_status bkma_add_spline_filter1d(bkma_steps* steps, int order, int boundary);
bkma_status bkma_add_interpolate(bkma_steps* steps, const bkma_spline* spline,
                                 const bkma_array* at);
bkma_status bkma_add_solve_tridiagonal(bkma_steps* steps, const bkma_array* lower,
                                       const bkma_array* diag, const bkma_array* upper, int flags);
bkma_status bkma_add_solve_banded(bkma_steps* steps, int lower, int upper, const bkma_array* ab,
                                  int flags);
bkma_status bkma_add_cumsum(bkma_steps* steps, int reverse);
bkma_status bkma_add_linear_recurrence(bkma_steps* steps, const bkma_array* a, int reverse);
/// `zi` and `zf` may be null.
bkma_status bkma_add_sosfilt(bkma_steps* steps, const bkma_array* sos, const bkma_array* zi,
                             const bkma_array* zf);

// Plans. `output` is null to work in place, and a negative axis counts from the last.

typedef struct bkma_plan bkma_plan;

/// The steps may be destroyed afterwards.
bkma_status bkma_plan_create(bkma_queue* queue, const bkma_array* input, const bkma_array* output,
                             int axis, const bkma_steps* steps, bkma_plan** made);
/// If `input` is not null, it and `output` take the place of the planned arrays for this run, and
/// must have their types, shapes and strides.
bkma_status bkma_plan_run(bkma_plan* plan, const bkma_array* input, const bkma_array* output);
/// Its schedule, scratch and trips through memory, in words.
const char* bkma_plan_summary(const bkma_plan* plan);
void bkma_plan_destroy(bkma_plan* plan);

/// Plans the steps, and runs them once.
bkma_status bkma_run(bkma_queue* queue, const bkma_array* input, const bkma_array* output, int axis,
                     const bkma_steps* steps);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,performance-enum-size,cppcoreguidelines-*)

#endif
