! The C interface as it is, for the module bkma to call.
module bkma_c_interface
  use, intrinsic :: iso_c_binding
  implicit none

  !> Describes an array section. `bkma_refer` makes one.
  type, bind(c) :: bkma_array
    !> The address of the section's first element.
    type(c_ptr) :: data = c_null_ptr
    !> As in the C struct: the element type, where the array is, and its number of dimensions.
    integer(c_int32_t) :: type = 0, memory = 0, rank = 0
    !> The extent of each dimension, and the distance between its neighbours, counted in elements.
    integer(c_int64_t) :: shape(8) = 0, strides(8) = 0
  end type

  type, bind(c) :: c_spline
    type(bkma_array) :: grid, knots
    integer(c_int32_t) :: degree = 3, ends = 0, orders(4) = 0
    type(bkma_array) :: derivatives(4)
    real(c_double) :: period = 0
    integer(c_int32_t) :: derivative = 0, beyond = 0
    real(c_double) :: fill = 0
  end type

  integer(c_int), parameter :: on_device = 0, copied = 1

  abstract interface
    integer(c_int) function copies_bytes(queue, to, from, bytes) bind(c)
      import
      type(c_ptr), value :: queue, to, from
      integer(c_int64_t), value :: bytes
    end function

    integer(c_int) function adds_filter(steps, weights, boundary, fill, origin) bind(c)
      import
      type(c_ptr), value :: steps
      type(bkma_array), intent(in) :: weights
      integer(c_int), value :: boundary
      real(c_double), value :: fill
      integer(c_int64_t), value :: origin
    end function
  end interface

  procedure(copies_bytes), bind(c) :: bkma_copy_to_device, bkma_copy_to_host
  procedure(adds_filter), bind(c) :: bkma_add_correlate1d, bkma_add_convolve1d

  interface
    integer(c_int) function bkma_queue_create(device, made) bind(c)
      import
      character(kind=c_char), intent(in) :: device(*)
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function bkma_queue_on_stream(stream, card, made) bind(c)
      import
      type(c_ptr), value :: stream
      integer(c_int), value :: card
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function bkma_queue_wait(queue) bind(c)
      import
      type(c_ptr), value :: queue
    end function

    integer(c_int) function bkma_allocate(queue, bytes, memory) bind(c)
      import
      type(c_ptr), value :: queue
      integer(c_int64_t), value :: bytes
      type(c_ptr), intent(out) :: memory
    end function

    integer(c_int) function bkma_release(queue, memory) bind(c)
      import
      type(c_ptr), value :: queue, memory
    end function

    integer(c_int) function bkma_steps_create(made) bind(c)
      import
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function bkma_add_conv1d(steps, weight, bias, stride, before, after, &
        dilation, groups, boundary, activation) bind(c)
      import
      type(c_ptr), value :: steps
      type(bkma_array), intent(in) :: weight
      type(bkma_array), intent(in), optional :: bias
      integer(c_int64_t), value :: stride, before, after, dilation, groups
      integer(c_int), value :: boundary, activation
    end function

    integer(c_int) function bkma_add_shift(steps, by, method, degree, boundary, fill, max_shift) &
        bind(c)
      import
      type(c_ptr), value :: steps
      type(bkma_array), intent(in) :: by
      integer(c_int), value :: method, degree, boundary
      real(c_double), value :: fill, max_shift
    end function

    integer(c_int) function bkma_add_spline_filter1d(steps, order, boundary) bind(c)
      import
      type(c_ptr), value :: steps
      integer(c_int), value :: order, boundary
    end function

    integer(c_int) function bkma_add_interpolate(steps, spline, at) bind(c)
      import
      type(c_ptr), value :: steps
      type(c_spline), intent(in) :: spline
      type(bkma_array), intent(in) :: at
    end function

    integer(c_int) function bkma_add_solve_tridiagonal(steps, lower, diag, upper, flags) bind(c)
      import
      type(c_ptr), value :: steps
      type(bkma_array), intent(in) :: lower, diag, upper
      integer(c_int), value :: flags
    end function

    integer(c_int) function bkma_add_solve_banded(steps, lower, upper, ab, flags) bind(c)
      import
      type(c_ptr), value :: steps
      integer(c_int), value :: lower, upper
      type(bkma_array), intent(in) :: ab
      integer(c_int), value :: flags
    end function

    integer(c_int) function bkma_add_cumsum(steps, reverse) bind(c)
      import
      type(c_ptr), value :: steps
      integer(c_int), value :: reverse
    end function

    integer(c_int) function bkma_add_linear_recurrence(steps, a, reverse) bind(c)
      import
      type(c_ptr), value :: steps
      type(bkma_array), intent(in) :: a
      integer(c_int), value :: reverse
    end function

    integer(c_int) function bkma_add_sosfilt(steps, sos, zi, zf) bind(c)
      import
      type(c_ptr), value :: steps
      type(bkma_array), intent(in) :: sos
      type(bkma_array), intent(in), optional :: zi, zf
    end function

    integer(c_int) function bkma_plan_create(queue, input, output, axis, steps, made) bind(c)
      import
      type(c_ptr), value :: queue
      type(bkma_array), intent(in) :: input
      type(bkma_array), intent(in), optional :: output
      integer(c_int), value :: axis
      type(c_ptr), value :: steps
      type(c_ptr), intent(out) :: made
    end function

    integer(c_int) function bkma_plan_run(plan, input, output) bind(c)
      import
      type(c_ptr), value :: plan
      type(bkma_array), intent(in), optional :: input, output
    end function

    subroutine bkma_queue_destroy(queue) bind(c)
      import
      type(c_ptr), value :: queue
    end subroutine

    subroutine bkma_steps_destroy(steps) bind(c)
      import
      type(c_ptr), value :: steps
    end subroutine

    subroutine bkma_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    type(c_ptr) function bkma_error_message() bind(c)
      import
    end function

    type(c_ptr) function bkma_queue_name(queue) bind(c)
      import
      type(c_ptr), value :: queue
    end function

    type(c_ptr) function bkma_plan_summary(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end function

    subroutine bkma_describe_section(section, memory, described) bind(c)
      import
      type(*), target :: section(..)
      integer(c_int), value :: memory
      type(bkma_array), intent(out) :: described
    end subroutine

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface
end module
