! Each operator, on sections of several ranks and both kinds, and the errors that Fortran adds.
program fortran_test
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use bkma
  implicit none
  type(bkma_queue) :: queue
  type(bkma_steps) :: steps
  integer :: failures = 0

  call queue%open("cpu")
  call each_operator()
  call sections()
  call referred_coefficients()
  call complex_numbers()
  call errors()
  call steps%free()
  call queue%free()
  if (failures > 0) error stop

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, "failed: ", what
    failures = failures + 1
  end subroutine

  ! Runs the steps on 1, 2, 4, 8, and empties their list.
  subroutine gives(expected, what)
    real(real64), intent(in) :: expected(4)
    character(*), intent(in) :: what
    real(real64) :: x(1, 4)
    x(1, :) = [1, 2, 4, 8]
    call queue%run(x, steps, dim=2)
    call steps%free()
    call expect(all(abs(x(1, :) - expected) < 1d-13), what)
  end subroutine

  subroutine each_operator()
    real(real64), target :: slope = 1, zf(1, 1, 2)
    real(real64), parameter :: grid(4) = [1, 2, 4, 8]
    call steps%correlate1d([1d0, 0d0, 2d0], boundary=bkma_constant, fill=5d0)
    call gives([9d0, 9d0, 18d0, 14d0], "correlate1d")
    call steps%convolve1d([1.0, 0.0, 0.0], boundary=bkma_nearest, origin=1)
    call gives([4d0, 8d0, 8d0, 8d0], "convolve1d")
    call steps%conv1d(reshape([1d0, 1d0], [1, 1, 2]), [-2d0], pad_before=1, activation=bkma_relu)
    call gives([0d0, 1d0, 4d0, 10d0], "conv1d")
    call steps%shift(0.5d0, method=bkma_lagrange, degree=1)
    call gives([4.5d0, 1.5d0, 3d0, 6d0], "shift")
    call steps%spline_filter1d(boundary=bkma_periodic)
    call steps%correlate1d([1d0, 4d0, 1d0] / 6, boundary=bkma_periodic)
    call gives(grid, "spline_filter1d")
    call steps%interpolate(grid, [0d0, 3d0, 5d0, 9d0], beyond=bkma_fill, fill=-1d0, &
      first=[bkma_derivative(1, bkma_refer(slope))], last=[bkma_derivative(1, bkma_refer(slope))])
    call gives([-1d0, 3d0, 5d0, -1d0], "interpolate")
    call steps%solve_tridiagonal(-1d0, 1d0, 0d0)
    call gives([1d0, 3d0, 7d0, 15d0], "solve_tridiagonal")
    call steps%solve_banded(1, 0, reshape([1, -1, 1, -1, 1, -1, 1, 0] * 1d0, [2, 4]), transposed=.true.)
    call gives([15d0, 14d0, 12d0, 8d0], "solve_banded")
    call steps%cumsum(reverse=.true.)
    call gives([15d0, 14d0, 12d0, 8d0], "cumsum")
    call steps%linear_recurrence(2d0)
    call gives([1d0, 4d0, 12d0, 32d0], "linear_recurrence")
    call steps%sosfilt(reshape([0, 1, 0, 1, 0, 0] * 1d0, [1, 6]), reshape([3d0, 0d0], [1, 1, 2]), zf)
    call gives([3d0, 1d0, 2d0, 4d0], "sosfilt")
    call expect(abs(zf(1, 1, 1) - 8) < 1d-13, "the state that sosfilt leaves")
  end subroutine

  subroutine sections()
    real(real32) :: x(5, 6, 2, 3, 2), expected(5, 6, 2, 3, 2)
    integer :: j
    call random_number(x)
    expected = x
    do j = 4, 2, -2
      expected(2:4, j, :, 1:3:2, 2) = expected(2:4, j, :, 1:3:2, 2) + expected(2:4, j + 2, :, 1:3:2, 2)
    end do
    call steps%cumsum()
    call queue%run(x(2:4, 6:1:-2, :, 1:3:2, 2:2), steps, dim=2)
    call queue%run(x(3:2, :, :, :, :), steps, dim=1)
    call steps%free()
    call expect(all(abs(x - expected) < 1e-6), "a reversed section of rank 5, and an empty one")
  end subroutine

  subroutine referred_coefficients()
    real(real64), target :: by(1, 2), x(3, 2), y(3, 2)
    type(bkma_plan) :: plan
    by = 0
    call steps%shift(bkma_refer(by), method=bkma_lagrange)
    call plan%make(queue, x, steps, dim=1)
    call steps%free()
    by(1, :) = [1, -1]
    y = reshape([1, 2, 3, 1, 2, 3], [3, 2])
    call plan%run(y)
    call expect(all(abs(y - reshape([3, 1, 2, 2, 3, 1], [3, 2])) < 1d-13), "a plan on other arrays")
    call expect(index(plan%summary(), "Schedule") == 1, "the summary")
    call plan%free()
  end subroutine

  subroutine complex_numbers()
    complex(real64) :: x(4, 2)
    x = (0, 2)
    call steps%cumsum()
    call steps%solve_tridiagonal(0d0, (0d0, 2d0), 0d0)
    call queue%run(x(::2, :), steps, dim=2)
    call steps%free()
    call expect(all(abs(x(::2, 2) - 2) < 1d-14) .and. all(abs(x(2::2, :) - (0, 2)) < 1d-14), "complex")
  end subroutine

  subroutine errors()
    real(real64) :: x(3, 2)
    integer :: whole(3), stat
    character(200) :: message
    type(bkma_queue) :: absent
    x = 1
    whole = 1
    call steps%cumsum()
    call queue%run(x, steps, dim=0, stat=stat, errmsg=message)
    call expect(stat == bkma_invalid_argument .and. message == "dim is 0, but must be 1 to 2", "dim")
    call queue%run(whole, steps, dim=1, stat=stat, errmsg=message)
    call expect(stat == bkma_invalid_argument .and. index(message, "real numbers") > 0, "integers")
    call steps%solve_banded(0, 0, [0d0])
    call queue%run(x, steps, dim=1, stat=stat)
    call expect(stat == bkma_zero_pivot .and. all(abs(x - 1) < 1d-300), "a singular matrix")
    call absent%open("cuda:99", stat, message)
    call expect(stat == bkma_device_error, "an absent device")
  end subroutine
end program
