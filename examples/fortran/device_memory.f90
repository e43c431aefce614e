! Advects a field that stays on the GPU, if there is one, along an uneven grid. The field is a
! cubic, which a cubic spline moves exactly.
program device_memory
  use, intrinsic :: iso_c_binding
  use bkma
  implicit none
  integer, parameter :: n = 40, lines = 100
  real(c_double), target :: f(lines, n)
  real(c_double) :: grid(n), error
  real(c_double), pointer :: on_device(:, :)
  integer(c_int64_t), parameter :: bytes = 8 * lines * n
  type(c_ptr) :: memory
  type(bkma_queue) :: queue
  type(bkma_steps) :: advection
  type(bkma_plan) :: plan
  integer :: i, step

  grid = [((real(i, c_double) / n)**1.5d0, i = 1, n)]
  f = spread(grid**3, 1, lines)

  call queue%open("auto")
  call queue%allocate(memory, bytes)
  call queue%copy_to_device(memory, c_loc(f), bytes)
  ! The host only takes addresses from this pointer, and never reads through it.
  call c_f_pointer(memory, on_device, shape(f))
  call advection%interpolate(grid, at=grid + 1d-3)
  call plan%make(queue, on_device(1:lines:2, :), advection, dim=2)
  do step = 1, 5
    call plan%run()
  end do
  call queue%copy_to_host(c_loc(f), memory, bytes)

  error = maxval(abs(f(1, :) - (grid + 5d-3)**3) + abs(f(2, :) - grid**3))
  print "(a, es8.1)", queue%name()//": the largest error is ", error
  call plan%free()
  call advection%free()
  call queue%free()
  if (.not. error < 1d-12) error stop
end program
