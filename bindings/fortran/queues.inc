  ! The routines of queues and plans.

  !> Opens a device: "auto" for a GPU if there is one and otherwise the CPU, or "gpu", "cpu",
  !> "cpu:THREADS", "cuda:INDEX" or the like. A queue that was open is freed first.
  subroutine open_queue(self, device, stat, errmsg)
    class(bkma_queue), intent(inout) :: self
    character(*), intent(in) :: device
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call self%free()
    call report(bkma_queue_create(trim(device)//c_null_char, self%handle), stat, errmsg)
  end subroutine

  !> Opens a queue that puts its work on your CUDA or HIP stream, which must outlive the queue and
  !> its plans. The stream belongs to the GPU `card`, counted from 0.
  subroutine open_on_stream(self, stream, card, stat, errmsg)
    class(bkma_queue), intent(inout) :: self
    type(c_ptr), intent(in) :: stream
    integer, intent(in) :: card
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call self%free()
    call report(bkma_queue_on_stream(stream, card, self%handle), stat, errmsg)
  end subroutine

  !> Waits for all the work given to the queue. On a GPU, other calls return before their work is
  !> done.
  subroutine wait(self, stat, errmsg)
    class(bkma_queue), intent(in) :: self
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_queue_wait(self%handle), stat, errmsg)
  end subroutine

  !> The device's name, for people to read.
  function name(self)
    class(bkma_queue), intent(in) :: self
    character(:), allocatable :: name
    name = text_at(bkma_queue_name(self%handle))
  end function

  !> Allocates `bytes` bytes on the device, and sets `memory` to their address. `c_f_pointer` makes
  !> an array of that.
  subroutine allocate_memory(self, memory, bytes, stat, errmsg)
    class(bkma_queue), intent(in) :: self
    type(c_ptr), intent(out) :: memory
    integer(c_int64_t), intent(in) :: bytes
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_allocate(self%handle, bytes, memory), stat, errmsg)
  end subroutine

  !> Frees memory that this queue's `allocate` gave.
  subroutine release(self, memory, stat, errmsg)
    class(bkma_queue), intent(in) :: self
    type(c_ptr), intent(in) :: memory
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_release(self%handle, memory), stat, errmsg)
  end subroutine

  !> Copies from the host to the device after the queue's earlier work, and waits until that is
  !> done. `c_loc` gives a host array's address.
  subroutine copy_to_device(self, to, from, bytes, stat, errmsg)
    class(bkma_queue), intent(in) :: self
    type(c_ptr), intent(in) :: to, from
    integer(c_int64_t), intent(in) :: bytes
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_copy_to_device(self%handle, to, from, bytes), stat, errmsg)
  end subroutine

  !> Copies from the device to the host after the queue's earlier work, and waits until that is
  !> done.
  subroutine copy_to_host(self, to, from, bytes, stat, errmsg)
    class(bkma_queue), intent(in) :: self
    type(c_ptr), intent(in) :: to, from
    integer(c_int64_t), intent(in) :: bytes
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    call report(bkma_copy_to_host(self%handle, to, from, bytes), stat, errmsg)
  end subroutine

  !> Frees the queue, and what is left of the memory that it allocated. Its plans stay usable.
  subroutine free_queue(self)
    class(bkma_queue), intent(inout) :: self
    call bkma_queue_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  !> Runs the steps on every line of `x` along the dimension `dim`, counted from 1. The results go
  !> to `out`, which has the type of `x`, or else to `x` itself. Both are in the memory of the
  !> queue's device. This plans the steps in each call, so in a loop use a `bkma_plan`.
  subroutine run_once(self, x, steps, dim, out, stat, errmsg)
    class(bkma_queue), intent(in) :: self
    type(*), target :: x(..)
    type(bkma_steps), intent(in) :: steps
    integer, intent(in) :: dim
    type(*), optional, target :: out(..)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(bkma_plan) :: plan
    call plan%make(self, x, steps, dim, out, stat, errmsg)
    if (c_associated(plan%handle)) call plan%run(stat=stat, errmsg=errmsg)
    call plan%free()
  end subroutine

  !> Plans the steps for every line of `x` along the dimension `dim`, counted from 1. The results
  !> will go to `out`, or else to `x` itself. The plan refers to these arrays, so they need the
  !> `target` attribute, unless each run is given its own. The steps may be freed afterwards.
  subroutine make_plan(self, queue, x, steps, dim, out, stat, errmsg)
    class(bkma_plan), intent(inout) :: self
    type(bkma_queue), intent(in) :: queue
    type(*), target :: x(..)
    type(bkma_steps), intent(in) :: steps
    integer, intent(in) :: dim
    type(*), optional, target :: out(..)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(bkma_array) :: input
    type(bkma_array), allocatable :: output
    character(80) :: message
    call self%free()
    input = bkma_refer(x)
    if (present(out)) output = bkma_refer(out)
    if (dim < 1 .or. dim > input%rank) then
      write (message, "(a, i0, a, i0)") "dim is ", dim, ", but must be 1 to ", input%rank
      call report(bkma_invalid_argument, stat, errmsg, trim(message))
      return
    end if
    call report(bkma_plan_create(queue%handle, input, output, dim - 1, steps%handle, self%handle), &
      stat, errmsg)
  end subroutine

  !> Adds the plan's work to its queue. If `x` is given, it and `out` take the place of the planned
  !> arrays for this run, and must have their types, shapes and strides.
  subroutine run_plan(self, x, out, stat, errmsg)
    class(bkma_plan), intent(in) :: self
    type(*), optional, target :: x(..), out(..)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(bkma_array), allocatable :: input, output
    if (present(x)) input = bkma_refer(x)
    if (present(out)) output = bkma_refer(out)
    call report(bkma_plan_run(self%handle, input, output), stat, errmsg)
  end subroutine

  !> The plan's schedule, scratch memory and passes through memory, in words.
  function summary(self)
    class(bkma_plan), intent(in) :: self
    character(:), allocatable :: summary
    summary = text_at(bkma_plan_summary(self%handle))
  end function

  !> Frees the plan and its scratch memory.
  subroutine free_plan(self)
    class(bkma_plan), intent(inout) :: self
    call bkma_plan_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine
