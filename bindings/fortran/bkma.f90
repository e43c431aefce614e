! bkma's built-in operators for Fortran 2018. docs/c-and-fortran.md is the manual.
!
! An array is any section of real or complex numbers of the kind real64 or real32, with up to 8
! dimensions. Coefficients are copied when their step is added, unless they are given as
! bkma_refer(section). Each routine that can fail takes stat and errmsg, as allocate does; without
! stat, a failure stops the program.
module bkma
  use, intrinsic :: ieee_arithmetic, only: ieee_positive_inf, ieee_value
  use bkma_c_interface
  implicit none
  private
  public :: bkma_array, bkma_refer

  !> The values of `stat`. `bkma_ok` is success. The others are, in order: a bad argument, after
  !> which nothing was written; too little memory; a device that is absent or has failed; a shift
  !> larger than its `max_shift`; a singular matrix; and any other failure.
  integer, parameter, public :: bkma_ok = 0, bkma_invalid_argument = 1, bkma_out_of_memory = 2, &
    bkma_device_error = 3, bkma_broken_reach = 4, bkma_zero_pivot = 5, bkma_internal_error = 6
  !> The values of `boundary`, which says what lies beyond the ends of a line. In order: the line
  !> repeats; its end values go on; the value `fill`; it turns round at its edges (c b a | a b c);
  !> it turns round on its end values (c b | a b c).
  integer, parameter, public :: bkma_periodic = 0, bkma_nearest = 1, bkma_constant = 2, &
    bkma_reflect = 3, bkma_mirror = 4
  !> The values of a shift's `method`: the B-spline through all the line's points, or the polynomial
  !> through the nearest points.
  integer, parameter, public :: bkma_spline = 0, bkma_lagrange = 1
  !> The values of a convolution layer's `activation`: none, max(x, 0), or x / (1 + e^-x).
  integer, parameter, public :: bkma_no_activation = 0, bkma_relu = 1, bkma_silu = 2
  !> The values of a spline's `ends`. For degree 3 they mean, in order: the first two cells share a
  !> polynomial, as do the last two; the spline repeats; its second derivative is 0; its first
  !> derivative is 0; `first` and `last` list its derivatives. See docs/splines.md for degree 5.
  integer, parameter, public :: bkma_not_a_knot = 0, bkma_periodic_ends = 1, bkma_natural = 2, &
    bkma_clamped = 3, bkma_given = 4
  !> The values of a spline's `beyond`, which says what lies outside its grid: the end cells'
  !> polynomials (or a periodic spline again), the value at the nearer end, or `fill`.
  integer, parameter, public :: bkma_extrapolate = 0, bkma_hold = 1, bkma_fill = 2

  !> A device, and an order for the work given to it. Call `open` first, and `free` last. It is a
  !> handle: copies stand for the same queue, so free only one of them.
  type, public :: bkma_queue
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: open => open_queue, open_on_stream, wait, name, run => run_once
    procedure :: allocate => allocate_memory, release, copy_to_device, copy_to_host
    procedure :: free => free_queue
  end type

  !> A list of operators, which run in order on each line of an array. It starts empty, and each
  !> procedure but `free` appends one. It is a handle: copies stand for the same list, so free only
  !> one of them.
  !>
  !> Coefficients are numbers or arrays on the host, which are copied when their step is added.
  !> Given as `bkma_refer(section)`, they are instead read from the device in each run. To
  !> **broadcast** against an array, they have its shape, but with 1 for any dimension along which
  !> they do not change. If they have fewer dimensions, these are matched to the array's last ones.
  type, public :: bkma_steps
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: correlate1d, convolve1d, conv1d, shift, spline_filter1d, interpolate
    procedure :: solve_tridiagonal, solve_banded, cumsum, linear_recurrence, sosfilt
    procedure :: free => free_steps
  end type

  !> Steps that have been checked and planned for some arrays, with the scratch memory that they
  !> need. Keep a plan to run the same work many times, from one thread at a time. It is a handle:
  !> copies stand for the same plan, so free only one of them.
  type, public :: bkma_plan
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: make => make_plan, run => run_plan, summary
    procedure :: free => free_plan
  end type

  !> A derivative that is given at one end of a spline, for the `first` and `last` of `interpolate`.
  type, public :: bkma_derivative
    !> Which derivative it is: 1 for the slope.
    integer :: order
    !> Its value for each line, or one for all, as `bkma_refer(section)`.
    type(bkma_array) :: values
  end type

contains

  !> Refers to a section in the memory of the queue's device. A step that is given this in place of
  !> a coefficient reads the section anew in each run, and does not copy it. The section needs the
  !> `target` attribute.
  type(bkma_array) function bkma_refer(section)
    type(*), target, intent(in) :: section(..)
    call bkma_describe_section(section, on_device, bkma_refer)
  end function

  type(bkma_array) function values_of(section)
    type(*), target, intent(in) :: section(..)
    call bkma_describe_section(section, copied, values_of)
  end function

  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  subroutine report(status, stat, errmsg, message)
    integer(c_int), intent(in) :: status
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    character(*), optional, intent(in) :: message
    character(:), allocatable :: text
    if (present(stat)) stat = status
    if (status == bkma_ok) return
    text = text_at(bkma_error_message())
    if (present(message)) text = message
    if (present(errmsg)) errmsg = text
    if (.not. present(stat)) error stop "bkma: "//text
  end subroutine

  integer function chosen(given, default)
    integer, optional, intent(in) :: given
    integer, intent(in) :: default
    chosen = default
    if (present(given)) chosen = given
  end function

  real(c_double) function chosen_real(given, default)
    real(c_double), optional, intent(in) :: given
    real(c_double), intent(in) :: default
    chosen_real = default
    if (present(given)) chosen_real = given
  end function

  ! `bit` if the argument is present and has this value, and else 0.
  integer function flag(given, value, bit)
    logical, optional, intent(in) :: given
    logical, intent(in) :: value
    integer, intent(in) :: bit
    flag = 0
    if (present(given)) flag = merge(bit, 0, given .eqv. value)
  end function

  include "queues.inc"
  include "steps.inc"
end module
