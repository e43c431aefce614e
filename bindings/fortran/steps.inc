  ! The routines that add a step to a list. Their arguments and defaults are those of C++.

  ! If there is no memory for a list, adding to it reports that it is null.
  type(c_ptr) function list_of(self)
    class(bkma_steps), intent(inout) :: self
    list_of = self%handle
    if (c_associated(list_of)) return
    if (bkma_steps_create(self%handle) == bkma_ok) list_of = self%handle
  end function

  subroutine correlate1d(self, weights, boundary, fill, origin, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    type(*), target, intent(in) :: weights(..)
    integer, optional, intent(in) :: boundary, origin
    real(c_double), optional, intent(in) :: fill
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_correlate1d(list_of(self), values_of(weights), &
      chosen(boundary, bkma_reflect), chosen_real(fill, 0d0), int(chosen(origin, 0), c_int64_t)), &
      stat, errmsg)
  end subroutine

  subroutine convolve1d(self, weights, boundary, fill, origin, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    type(*), target, intent(in) :: weights(..)
    integer, optional, intent(in) :: boundary, origin
    real(c_double), optional, intent(in) :: fill
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_convolve1d(list_of(self), values_of(weights), &
      chosen(boundary, bkma_reflect), chosen_real(fill, 0d0), int(chosen(origin, 0), c_int64_t)), &
      stat, errmsg)
  end subroutine

  subroutine conv1d(self, weight, bias, stride, pad_before, pad_after, dilation, groups, &
      boundary, activation, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    type(*), target, intent(in) :: weight(..)
    type(*), optional, target, intent(in) :: bias(..)
    integer, optional, intent(in) :: stride, pad_before, pad_after, dilation, groups
    integer, optional, intent(in) :: boundary, activation
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(bkma_array), allocatable :: biases
    if (present(bias)) biases = values_of(bias)
    call report(bkma_add_conv1d(list_of(self), values_of(weight), biases, &
      int(chosen(stride, 1), c_int64_t), int(chosen(pad_before, 0), c_int64_t), &
      int(chosen(pad_after, 0), c_int64_t), int(chosen(dilation, 1), c_int64_t), &
      int(chosen(groups, 1), c_int64_t), chosen(boundary, bkma_constant), &
      chosen(activation, bkma_no_activation)), stat, errmsg)
  end subroutine

  subroutine shift(self, by, method, degree, boundary, fill, max_shift, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    type(*), target, intent(in) :: by(..)
    integer, optional, intent(in) :: method, degree, boundary
    real(c_double), optional, intent(in) :: fill, max_shift
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_shift(list_of(self), values_of(by), chosen(method, bkma_spline), &
      chosen(degree, 3), chosen(boundary, bkma_periodic), chosen_real(fill, 0d0), &
      chosen_real(max_shift, ieee_value(0d0, ieee_positive_inf))), stat, errmsg)
  end subroutine

  subroutine spline_filter1d(self, order, boundary, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    integer, optional, intent(in) :: order, boundary
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_spline_filter1d(list_of(self), chosen(order, 3), &
      chosen(boundary, bkma_mirror)), stat, errmsg)
  end subroutine

  subroutine interpolate(self, grid, at, degree, ends, first, last, knots, period, derivative, &
      beyond, fill, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    type(*), target, intent(in) :: grid(..), at(..)
    integer, optional, intent(in) :: degree, ends, derivative, beyond
    type(bkma_derivative), optional, intent(in) :: first(:), last(:)
    type(*), optional, target, intent(in) :: knots(..)
    real(c_double), optional, intent(in) :: period, fill
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(c_spline) :: spline
    logical :: fits
    spline = c_spline(grid=values_of(grid), knots=bkma_array(), derivatives=bkma_array(), &
      degree=chosen(degree, 3), period=chosen_real(period, 0d0), derivative=chosen(derivative, 0), &
      ends=chosen(ends, merge(bkma_given, bkma_not_a_knot, present(first) .or. present(last))), &
      beyond=chosen(beyond, bkma_extrapolate), fill=chosen_real(fill, 0d0))
    if (present(knots)) spline%knots = values_of(knots)
    fits = .true.
    if (present(first)) call take(first, 0)
    if (present(last)) call take(last, 2)
    if (fits) then
      call report(bkma_add_interpolate(list_of(self), spline, values_of(at)), stat, errmsg)
    else
      call report(bkma_invalid_argument, stat, errmsg, &
        "an end has two derivatives at most, of order 1 or more")
    end if
  contains
    subroutine take(given, before)
      type(bkma_derivative), intent(in) :: given(:)
      integer, intent(in) :: before
      fits = fits .and. size(given) <= 2 .and. all(given%order >= 1)
      if (.not. fits) return
      spline%orders(before + 1:before + size(given)) = given%order
      spline%derivatives(before + 1:before + size(given)) = given%values
    end subroutine
  end subroutine

  subroutine solve_tridiagonal(self, lower, diag, upper, periodic, check, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    type(*), target, intent(in) :: lower(..), diag(..), upper(..)
    logical, optional, intent(in) :: periodic, check
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_solve_tridiagonal(list_of(self), values_of(lower), values_of(diag), &
      values_of(upper), flag(periodic, .true., 1) + flag(check, .false., 2)), stat, errmsg)
  end subroutine

  ! As in LAPACK's band storage, ab(upper + 1 + i - j, j) is A(i, j).
  subroutine solve_banded(self, lower, upper, ab, periodic, check, transposed, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    integer, intent(in) :: lower, upper
    type(*), target, intent(in) :: ab(..)
    logical, optional, intent(in) :: periodic, check, transposed
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_solve_banded(list_of(self), lower, upper, values_of(ab), &
      flag(periodic, .true., 1) + flag(check, .false., 2) + flag(transposed, .true., 4)), &
      stat, errmsg)
  end subroutine

  subroutine cumsum(self, reverse, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    logical, optional, intent(in) :: reverse
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_cumsum(list_of(self), flag(reverse, .true., 1)), stat, errmsg)
  end subroutine

  subroutine linear_recurrence(self, a, reverse, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    type(*), target, intent(in) :: a(..)
    logical, optional, intent(in) :: reverse
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_linear_recurrence(list_of(self), values_of(a), flag(reverse, .true., 1)), &
      stat, errmsg)
  end subroutine

  subroutine sosfilt(self, sos, zi, zf, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    type(*), target, intent(in) :: sos(..)
    type(*), optional, target, intent(in) :: zi(..)
    type(*), optional, target :: zf(..)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(bkma_array), allocatable :: entering, leaving
    if (present(zi)) entering = values_of(zi)
    if (present(zf)) leaving = bkma_refer(zf)
    call report(bkma_add_sosfilt(list_of(self), values_of(sos), entering, leaving), stat, errmsg)
  end subroutine

  subroutine free_steps(self)
    class(bkma_steps), intent(inout) :: self
    call bkma_steps_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
