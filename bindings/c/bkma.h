// bkma's built-in operators for C99, in the shared library bkma-c. docs/c-and-fortran.md is the
// manual. A function that returns a bkma_status throws nothing, and refuses bad arguments before it
// writes anything.
#ifndef BKMA_H
#define BKMA_H

// NOLINTBEGIN(modernize-*,performance-enum-size,cppcoreguidelines-*): this is C.
#include <stdint.h>

/// The major version of this interface, which is also in the shared library's name.
#define BKMA_C_VERSION_MAJOR 1
/// The minor version of this interface. A later one only adds functions and enumerators.
#define BKMA_C_VERSION_MINOR 0
/// The most axes that an array can have.
#define BKMA_MAX_RANK 8

#ifdef __cplusplus
extern "C" {
#endif

/// What a function returns if it can fail. After a failure, `bkma_error_message` says what was
/// wrong.
typedef enum bkma_status {
  /// The call succeeded.
  BKMA_OK,
  /// A bad axis, shape, type or option. Nothing was written.
  BKMA_INVALID_ARGUMENT,
  /// The device or the host has too little memory.
  BKMA_OUT_OF_MEMORY,
  /// The device is absent, or its driver failed.
  BKMA_DEVICE_ERROR,
  /// A shift was larger than its `max_shift`.
  BKMA_BROKEN_REACH,
  /// A matrix is singular.
  BKMA_ZERO_PIVOT,
  /// Any other failure.
  BKMA_INTERNAL_ERROR
} bkma_status;

/// The message of this thread's last failure. The text stays valid until the thread's next failure.
const char* bkma_error_message(void);

/// The version of the library that is loaded: 1000 times the major, plus the minor.
int bkma_c_version(void);

// Arrays

/// The type of an array's elements.
enum bkma_type {
  /// `double`.
  BKMA_FLOAT64 = 1,
  /// `float`.
  BKMA_FLOAT32,
  /// IEEE binary16. Only convolutions and scans take lines of this type.
  BKMA_FLOAT16,
  /// The upper half of a `float`. Only convolutions and scans take lines of this type.
  BKMA_BFLOAT16,
  /// `double _Complex`.
  BKMA_COMPLEX128,
  /// `float _Complex`.
  BKMA_COMPLEX64
};

/// Where an array is, and when it is read.
enum bkma_memory {
  /// On the queue's device, which for a CPU queue is the host. Each run uses this very memory.
  BKMA_ON_DEVICE,
  /// On the host, for coefficients only. They are copied when their step is added.
  BKMA_COPIED
};

/// Describes an array in memory that you own. `bkma_dense` fills one in for a row-major array.
typedef struct bkma_array {
  /// The address of the element whose coordinates are all 0.
  void* data;
  /// A `bkma_type`.
  int32_t type;
  /// A `bkma_memory`.
  int32_t memory;
  /// The number of axes, up to `BKMA_MAX_RANK`.
  int32_t rank;
  /// The extent of each axis.
  int64_t shape[BKMA_MAX_RANK];
  /// The distance between neighbours along each axis, counted in elements. A stride may be
  /// negative, and a coefficient's may be 0.
  int64_t strides[BKMA_MAX_RANK];
} bkma_array;

/// Describes a dense array whose last axis is contiguous. `type` is a `bkma_type`, `memory` is a
/// `bkma_memory`, and `shape` has `rank` extents. With a rank of 0 the array is one number.
bkma_array bkma_dense(const void* data, int type, int memory, int rank, const int64_t* shape);

// Queues

/// A device, and an order for the work given to it.
typedef struct bkma_queue bkma_queue;

/// Opens a device, and stores its queue in `*made`. `device` is "auto" for a GPU if there is one
/// and otherwise the CPU, or "gpu", "cpu", "cpu:THREADS", "cuda:INDEX" or the like.
bkma_status bkma_queue_create(const char* device, bkma_queue** made);
/// Stores in `*made` a queue that puts its work on your `cudaStream_t` or `hipStream_t`. The stream
/// belongs to the GPU `card`, counted from 0, and must outlive the queue and its plans.
bkma_status bkma_queue_on_stream(void* stream, int card, bkma_queue** made);
/// Waits for all the work given to the queue. On a GPU, other calls return before their work is
/// done.
bkma_status bkma_queue_wait(bkma_queue* queue);
/// The device's name, for people to read. The text lasts as long as the queue.
const char* bkma_queue_name(const bkma_queue* queue);
/// Frees a queue, and what is left of its memory from `bkma_allocate`. Its plans stay usable.
void bkma_queue_destroy(bkma_queue* queue);

// Device memory, for programs that have no allocator of their own

/// Allocates `bytes` bytes on the queue's device, 1 or more, and stores their address in `*memory`.
bkma_status bkma_allocate(bkma_queue* queue, int64_t bytes, void** memory);
/// Frees memory that `bkma_allocate` gave for this queue. A null pointer is ignored.
bkma_status bkma_release(bkma_queue* queue, void* memory);
/// Copies from the host to the device after the queue's earlier work, and waits until that is done.
bkma_status bkma_copy_to_device(bkma_queue* queue, void* to, const void* from, int64_t bytes);
/// Copies from the device to the host after the queue's earlier work, and waits until that is done.
bkma_status bkma_copy_to_host(bkma_queue* queue, void* to, const void* from, int64_t bytes);

// Steps

/// A list of operators, which run in order on each line of an array. Each `bkma_add_` function
/// appends one. The shapes of their coefficients are checked when a plan is made.
typedef struct bkma_steps bkma_steps;

/// What lies beyond the ends of a line.
enum bkma_boundary {
  /// The line repeats.
  BKMA_PERIODIC,
  /// The end values go on for ever.
  BKMA_NEAREST,
  /// The step's `value`.
  BKMA_CONSTANT,
  /// The line turns round at its edges: c b a | a b c.
  BKMA_REFLECT,
  /// The line turns round on its end values: c b | a b c.
  BKMA_MIRROR
};
/// How `bkma_add_shift` finds a value between two points.
enum bkma_method {
  /// By the B-spline through all the line's points, of degree 3 or 5.
  BKMA_SPLINE,
  /// By the polynomial through the nearest points, of degree 1, 3, 5 or 7.
  BKMA_LAGRANGE
};
/// The function that a convolution layer applies to each of its sums.
enum bkma_activation {
  /// The sum is left as it is.
  BKMA_NO_ACTIVATION,
  /// max(x, 0).
  BKMA_RELU,
  /// x / (1 + e^-x).
  BKMA_SILU
};
/// The `flags` of a solve. Combine them with `|`, or give 0 for none.
enum bkma_solve_flag {
  /// The matrix is periodic: its diagonals go on in its corners.
  BKMA_RING = 1,
  /// A singular matrix is no error, and only makes its line NaN. A run does not wait to find out.
  BKMA_UNCHECKED = 2,
  /// Solves with the matrix's transpose. For `bkma_add_solve_banded` only.
  BKMA_TRANSPOSED = 4
};

/// The conditions that a `bkma_spline` meets at the two ends of its grid.
enum bkma_spline_ends {
  /// The first two cells share a polynomial, as do the last two; three, for degree 5.
  BKMA_NOT_A_KNOT,
  /// The spline repeats.
  BKMA_PERIODIC_ENDS,
  /// The second derivative is 0; the third and fourth, for degree 5.
  BKMA_NATURAL,
  /// The first derivative is 0; the first and second, for degree 5.
  BKMA_CLAMPED,
  /// The spline's `orders` and `derivatives` list the derivatives.
  BKMA_GIVEN
};
/// What a `bkma_spline` gives at positions outside its grid.
enum bkma_beyond_grid {
  /// The end cells' polynomials go on, or a periodic spline repeats.
  BKMA_EXTRAPOLATE,
  /// The value at the nearer end.
  BKMA_HOLD,
  /// The spline's `fill`.
  BKMA_FILL
};

/// Describes the spline through each line's values, for `bkma_add_interpolate`. Set it to all
/// zeros, and then set `grid`, `degree` and any others that you need. See docs/splines.md.
typedef struct bkma_spline {
  /// The increasing positions of a line's points: a vector that is `BKMA_COPIED`.
  bkma_array grid;
  /// If its `data` is not null, all the places where the polynomials meet: a vector that is
  /// `BKMA_COPIED`, with `degree + 1` more values than there are points and given derivatives.
  bkma_array knots;
  /// The degree of the polynomials: 1, 3 or 5.
  int32_t degree;
  /// A `bkma_spline_ends`.
  int32_t ends;
  /// For `BKMA_GIVEN`, the orders of up to two derivatives at the first point, and then of up to
  /// two at the last. An order of 0 marks an entry that is not used.
  int32_t orders[4];
  /// The values of those derivatives. Each is one number, or has one for each line.
  bkma_array derivatives[4];
  /// For `BKMA_PERIODIC_ENDS`, the period, with the grid's last point left out. If it is 0, the
  /// grid spans one period, and a line's last value is taken to be its first.
  double period;
  /// Which derivative of the spline to evaluate, or 0 for its value.
  int32_t derivative;
  /// A `bkma_beyond_grid`.
  int32_t beyond;
  /// The value outside the grid, for `BKMA_FILL`.
  double fill;
} bkma_spline;

/// Stores an empty list of steps in `*made`.
bkma_status bkma_steps_create(bkma_steps** made);
/// Frees a list of steps. Plans that were made from it stay usable.
void bkma_steps_destroy(bkma_steps* steps);

/// Appends a filter, as `scipy.ndimage.correlate1d`: `new[i]` is the sum of
/// `weights[k] * old[i + k - width / 2 - origin]`, where `weights` is a vector of `width` values.
/// `boundary` is a `bkma_boundary`, and `value` is for `BKMA_CONSTANT`.
bkma_status bkma_add_correlate1d(bkma_steps* steps, const bkma_array* weights, int boundary,
                                 double value, int64_t origin);
/// Appends a filter with its weights reversed: `new[i]` is the sum of
/// `weights[k] * old[i - k + width / 2 + origin]`. The arguments are those of
/// `bkma_add_correlate1d`.
bkma_status bkma_add_convolve1d(bkma_steps* steps, const bkma_array* weights, int boundary,
                                double value, int64_t origin);
/// Appends a convolution layer, as `torch.nn.functional.conv1d`, along the last axis of an array of
/// shape ([batch,] channels, length).
///
/// `weight` has the shape (output channels, input channels / groups, taps). `bias` is null, or has
/// a number for each output channel. For a plain layer, `stride`, `dilation` and `groups` are 1.
/// The padding follows `boundary`, a `bkma_boundary`, and holds zeros if that is `BKMA_CONSTANT`.
/// `activation` is a `bkma_activation`.
bkma_status bkma_add_conv1d(bkma_steps* steps, const bkma_array* weight, const bkma_array* bias,
                            int64_t stride, int64_t pad_before, int64_t pad_after, int64_t dilation,
                            int64_t groups, int boundary, int activation);
/// Appends a shift by any number of cells: `new[i] = old(i - by)`, interpolated by the
/// `bkma_method` `method`. `by` broadcasts against the array, so an extent of 1 on the lines' axis
/// gives one shift to each line.
///
/// `boundary` is a `bkma_boundary`, and `value` is for `BKMA_CONSTANT`. `max_shift` promises that
/// no shift is larger in size, which saves long lines time and memory. Give `INFINITY` if there is
/// no known bound.
bkma_status bkma_add_shift(bkma_steps* steps, const bkma_array* by, int method, int degree,
                           int boundary, double value, double max_shift);
/// Appends a step that replaces each line's values by the coefficients of the B-spline through
/// them. `order` is its degree, from 0 to 5. `boundary` is `BKMA_MIRROR`, `BKMA_REFLECT` or
/// `BKMA_PERIODIC`.
bkma_status bkma_add_spline_filter1d(bkma_steps* steps, int order, int boundary);
/// Appends interpolation on any grid: `new[i]` is the value at `at[i]` of the spline through the
/// line's old values. `at` is a vector along the axis, or broadcasts against the output, whose
/// lines may have any length.
bkma_status bkma_add_interpolate(bkma_steps* steps, const bkma_spline* spline,
                                 const bkma_array* at);
/// Appends a step that replaces each line by the x that solves
/// `lower[i] * x[i - 1] + diag[i] * x[i] + upper[i] * x[i + 1] = old[i]`.
///
/// Each diagonal is a number, a vector along the axis, or an array that broadcasts against the
/// lines' array. `flags` may have `BKMA_RING` and `BKMA_UNCHECKED`. Without the second, each run
/// waits for its work, and returns `BKMA_ZERO_PIVOT` if a matrix is singular.
bkma_status bkma_add_solve_tridiagonal(bkma_steps* steps, const bkma_array* lower,
                                       const bkma_array* diag, const bkma_array* upper, int flags);
/// Appends a step that replaces each line by the x that solves `A x = old`. The matrix A has
/// `lower` diagonals below its main one, and `upper` above it.
///
/// `ab[upper + i - j][j]` is `A[i][j]`. Each diagonal `ab[k]` is a number, a vector along the axis,
/// or an array that broadcasts against the lines' array. `flags` is any combination of
/// `bkma_solve_flag`. See docs/splines.md#banded-solves.
bkma_status bkma_add_solve_banded(bkma_steps* steps, int lower, int upper, const bkma_array* ab,
                                  int flags);
/// Appends running sums: `new[i]` is the sum of the old values up to and including i, or from i on
/// if `reverse` is not 0.
bkma_status bkma_add_cumsum(bkma_steps* steps, int reverse);
/// Appends the recurrence `new[i] = a[i] * new[i - 1] + old[i]`, which starts from 0. If `reverse`
/// is not 0, it runs from the line's end, and takes `new[i + 1]`. `a` broadcasts against the array.
bkma_status bkma_add_linear_recurrence(bkma_steps* steps, const bkma_array* a, int reverse);
/// Appends a recursive (IIR) filter, as `scipy.signal.sosfilt`. `sos` has a row (b0, b1, b2, a0,
/// a1, a2) for each second-order section.
///
/// `zi` has the states that the filter starts from, and `zf` gets the final ones; either may be
/// null. Their first axis is the section, and the others are those of the lines' array, with 2 on
/// the lines' axis. `zf` must be `BKMA_ON_DEVICE`.
bkma_status bkma_add_sosfilt(bkma_steps* steps, const bkma_array* sos, const bkma_array* zi,
                             const bkma_array* zf);

// Plans

/// Steps that have been checked and planned for some arrays, with the scratch memory that they
/// need. Keep a plan to run the same work many times, from one thread at a time.
typedef struct bkma_plan bkma_plan;

/// Plans the steps for all the lines of `input` along `axis`, and stores the plan in `*made`. Axes
/// count from 0, or from the last if negative.
///
/// The results go to `output`, or to `input` itself if `output` is null. Both are `BKMA_ON_DEVICE`,
/// and have the same type. The plan refers to their memory, but not to `steps`, which may be
/// destroyed afterwards.
bkma_status bkma_plan_create(bkma_queue* queue, const bkma_array* input, const bkma_array* output,
                             int axis, const bkma_steps* steps, bkma_plan** made);
/// Adds the plan's work to its queue. If `input` and `output` are both null, it uses the planned
/// arrays. Otherwise they take the place of those for this run, and must have their types, shapes
/// and strides.
bkma_status bkma_plan_run(bkma_plan* plan, const bkma_array* input, const bkma_array* output);
/// The plan's schedule, scratch memory and passes through memory, in words. The text lasts as long
/// as the plan.
const char* bkma_plan_summary(const bkma_plan* plan);
/// Frees a plan and its scratch memory.
void bkma_plan_destroy(bkma_plan* plan);

/// Plans the steps and runs them once. The arguments are those of `bkma_plan_create`.
bkma_status bkma_run(bkma_queue* queue, const bkma_array* input, const bkma_array* output, int axis,
                     const bkma_steps* steps);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,performance-enum-size,cppcoreguidelines-*)

#endif
