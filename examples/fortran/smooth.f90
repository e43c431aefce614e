! Smooths each column of an array, in place, and then shows how a mistake is reported.
program smooth
  use, intrinsic :: iso_fortran_env, only: real64
  use bkma
  implicit none
  real(real64) :: f(4, 2)
  type(bkma_queue) :: queue
  type(bkma_steps) :: steps
  integer :: stat
  character(200) :: message

  f(:, 1) = [4, 0, 0, 0]
  f(:, 2) = [0, 0, 8, 0]

  call queue%open("cpu")
  call steps%correlate1d([0.25d0, 0.5d0, 0.25d0], boundary=bkma_periodic)
  call queue%run(f, steps, dim=1)
  print "(4f5.1)", f

  call queue%run(f, steps, dim=3, stat=stat, errmsg=message)
  if (stat /= bkma_ok) print "(a)", trim(message)

  call steps%free()
  call queue%free()
  if (any(abs([f] - [2, 1, 0, 1, 0, 2, 4, 2]) > 1d-12) .or. stat == bkma_ok) error stop
end program
