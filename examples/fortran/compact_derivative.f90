! The sixth-order compact derivative along y, in the interior of a field that has ghost cells.
program compact_derivative
  use, intrinsic :: iso_fortran_env, only: real64
  use bkma
  implicit none
  integer, parameter :: n = 64
  real(real64), parameter :: h = 8 * atan(1d0) / n, near = 7 / (9 * h), far = 1 / (36 * h)
  real(real64) :: u(0:9, 0:n + 1, 3), dudy(8, n, 3), error
  type(bkma_queue) :: queue
  type(bkma_steps) :: derivative
  integer :: j

  do j = 0, n + 1
    u(:, j, :) = sin(j * h)
  end do

  call queue%open("cpu")
  call derivative%correlate1d([-far, -near, 0d0, near, far], boundary=bkma_periodic)
  call derivative%solve_banded(1, 1, [1d0 / 3, 1d0, 1d0 / 3], periodic=.true.)
  call queue%run(u(1:8, 1:n, :), derivative, dim=2, out=dudy)

  error = maxval([(abs(dudy(:, j, :) - cos(j * h)), j = 1, n)])
  print "(a, es8.1)", queue%name()//": the largest error is ", error
  call derivative%free()
  call queue%free()
  if (.not. error < 1d-9) error stop
end program
