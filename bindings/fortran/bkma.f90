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

  integer, parameter, public :: bkma_ok = 0, bkma_invalid_argument = 1, bkma_out_of_memory = 2, &
    bkma_device_error = 3, bkma_broken_reach = 4, bkma_zero_pivot = 5, bkma_internal_error = 6
  integer, parameter, public :: bkma_periodic = 0, bkma_nearest = 1, bkma_constant = 2, &
    bkma_reflect = 3, bkma_mirror = 4
  integer, parameter, public :: bkma_spline = 0, bkma_lagrange = 1
  integer, parameter, public :: bkma_no_activation = 0, bkma_relu = 1, bkma_silu = 2
  integer, parameter, public :: bkma_not_a_knot = 0, bkma_periodic_ends = 1, bkma_natural = 2, &
    bkma_clamped = 3, bkma_given = 4
  integer, parameter, public :: bkma_extrapolate = 0, bkma_hold = 1, bkma_fill = 2

  ! These three are handles. Copies stand for the same thing, and one of them is to be freed.
  type, public :: bkma_queue
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: open => open_queue, open_on_stream, wait, name, run => run_once
    procedure :: allocate => allocate_memory, release, copy_to_device, copy_to_host
    procedure :: free => free_queue
  end type

  type, public :: bkma_steps
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: correlate1d, convolve1d, conv1d, shift, spline_filter1d, interpolate
    procedure :: solve_tridiagonal, solve_banded, cumsum, linear_recurrence, sosfilt
    procedure :: free => free_steps
  end type

  type, public :: bkma_plan
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: make => make_plan, run => run_plan, summary
    procedure :: free => free_plan
  end type

  ! A derivative that is given at one end of a spline. Its values have one for each line.
  type, public :: bkma_derivative
    integer :: order
    type(bkma_array) :: values
  end type

contains

  ! The section's own memory, on the queue's device, which each run reads. It needs the target
  ! attribute.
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
