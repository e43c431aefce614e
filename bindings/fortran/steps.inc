  ! The routines that add a step to a list. Their arguments and defaults are those of C++.

  ! If there is no memory for a list, adding to it reports that it is null.
  type(c_ptr) function list_of(self)
    class(bkma_steps), intent(inout) :: self
    list_of = self%handle
    if (c_associated(list_of)) return
    if (bkma_steps_create(self%handle) == bkma_ok) list_of = self%handle
  end function

  !> Appends a filter: `new(i)` is the sum over k of
  !> `weights(k) * old(i + k - 1 - size(weights) / 2 - origin)`. By default, `boundary` is
  !> `bkma_reflect`, and `fill` and `origin` are 0.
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

  !> Appends a filter with its weights reversed: `new(i)` is the sum over k of
  !> `weights(k) * old(i - k + 1 + size(weights) / 2 + origin)`. The defaults are those of
  !> `correlate1d`.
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

  !> Appends a convolution layer, along the last dimension of an array of shape ([batch,] channels,
  !> length). `weight` has the shape (output channels, input channels / groups, taps), and `bias`
  !> has a number for each output channel.
  !>
  !> By default, `stride`, `dilation` and `groups` are 1, and there is no padding or activation. The
  !> padding holds zeros, unless `boundary` says otherwise.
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

  !> Appends a shift by any number of cells: `new(i) = old(i - by)`, interpolated between points.
  !> `by` broadcasts against the array, so an extent of 1 on the lines' dimension gives one shift to
  !> each line.
  !>
  !> `method` is `bkma_spline`, of `degree` 3 or 5, or `bkma_lagrange`, of `degree` 1, 3, 5 or 7.
  !> The default is a cubic spline, with the `boundary` `bkma_periodic`. `max_shift` promises that
  !> no shift is larger in size, which saves long lines time and memory.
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

  !> Appends a step that replaces each line's values by the coefficients of the B-spline through
  !> them. `order` is its degree, from 0 to 5, and by default 3. `boundary` is `bkma_mirror`, the
  !> default, or `bkma_reflect` or `bkma_periodic`.
  subroutine spline_filter1d(self, order, boundary, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    integer, optional, intent(in) :: order, boundary
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_spline_filter1d(list_of(self), chosen(order, 3), &
      chosen(boundary, bkma_mirror)), stat, errmsg)
  end subroutine

  !> Appends interpolation on any grid: `new(i)` is the value at `at(i)` of the spline through the
  !> line's old values. `grid` has the increasing positions of a line's points. `at` is a vector
  !> along the lines, or broadcasts against the output, whose lines may have any length.
  !>
  !> - `degree` is 1, 3 or 5, and by default 3.
  !> - `ends` is `bkma_not_a_knot` by default, or `bkma_given` if `first` or `last` is present. Each
  !>   of those lists up to two derivatives at its end of the grid.
  !> - `knots` has all the places where the polynomials meet, if you choose them yourself.
  !> - `period` is for `bkma_periodic_ends`, with the grid's last point left out. Without it the
  !>   grid spans one period, and a line's last value is taken to be its first.
  !> - `derivative` is the derivative of the spline to evaluate, by default 0.
  !> - `beyond` says what lies outside the grid, by default `bkma_extrapolate`. `fill` is for
  !>   `bkma_fill`.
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

  !> Appends a step that replaces each line by the x that solves
  !> `lower(i) * x(i - 1) + diag(i) * x(i) + upper(i) * x(i + 1) = old(i)`. Each diagonal is a
  !> number, a vector along the lines, or an array that broadcasts against theirs.
  !>
  !> If `periodic` is true, `lower(1)` multiplies `x(n)` and `upper(n)` multiplies `x(1)`; by
  !> default they are ignored. A line whose matrix is singular becomes NaN. Unless `check` is false,
  !> each run waits for its work, and then fails with `bkma_zero_pivot`.
  subroutine solve_tridiagonal(self, lower, diag, upper, periodic, check, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    type(*), target, intent(in) :: lower(..), diag(..), upper(..)
    logical, optional, intent(in) :: periodic, check
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_solve_tridiagonal(list_of(self), values_of(lower), values_of(diag), &
      values_of(upper), flag(periodic, .true., 1) + flag(check, .false., 2)), stat, errmsg)
  end subroutine

  !> Appends a step that replaces each line by the x that solves `A x = old`. The matrix A has
  !> `lower` diagonals below its main one, and `upper` above it. As in LAPACK's band storage,
  !> `ab(upper + 1 + i - j, j)` is `A(i, j)`. If `ab` is a vector, each diagonal is one number.
  !>
  !> If `periodic` is true, i counts modulo the line's length, so that the corners of `ab` are those
  !> of A. If `transposed` is true, the system is that of A's transpose. A singular matrix fails
  !> with `bkma_zero_pivot`, unless `check` is false. See docs/splines.md#banded-solves.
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

  !> Appends running sums: `new(i)` is the sum of the old values up to and including i, or from i on
  !> if `reverse` is true.
  subroutine cumsum(self, reverse, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    logical, optional, intent(in) :: reverse
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_cumsum(list_of(self), flag(reverse, .true., 1)), stat, errmsg)
  end subroutine

  !> Appends the recurrence `new(i) = a(i) * new(i - 1) + old(i)`, which starts from 0. If `reverse`
  !> is true, it runs from the line's end, and takes `new(i + 1)`. `a` broadcasts against the array.
  subroutine linear_recurrence(self, a, reverse, stat, errmsg)
    class(bkma_steps), intent(inout) :: self
    type(*), target, intent(in) :: a(..)
    logical, optional, intent(in) :: reverse
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_add_linear_recurrence(list_of(self), values_of(a), flag(reverse, .true., 1)), &
      stat, errmsg)
  end subroutine

  !> Appends a recursive (IIR) filter. `sos(k, :)` is (b0, b1, b2, a0, a1, a2) for its k-th
  !> second-order section.
  !>
  !> `zi` has the states that the filter starts from, and `zf` gets the final ones. Their first
  !> dimension is the section, and the others are those of the lines' array, with 2 on the lines'
  !> dimension. `zf` is on the device, and needs the `target` attribute.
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

  !> Frees the list, which is then empty. Plans that were made from it stay usable.
  subroutine free_steps(self)
    class(bkma_steps), intent(inout) :: self
    call bkma_steps_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
