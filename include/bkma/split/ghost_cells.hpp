// Maps on lines whose first and last points are ghost cells. See docs/mpi.md.
#pragma once

#include <bkma/split/partial_lines.hpp>

namespace bkma {
namespace detail {

class ghost_pass : public split_pass {
 public:
  using split_pass::split_pass;

 private:
  void run_batches(const split_programs& programs, device& on) const override {
    for (index number = 0; number < programs.batches.count(); ++number) {
      for (const batch_stage& stage : programs.stages_of(number)) {
        for (const batch_call& call : stage.calls) call.run(on, programs.place_of(number));
      }
    }
  }
};

template <class T>
struct lines_with_ghosts {
  using are_partial = void;

  template <class Toolchain, class... Steps>
  plan plan_steps(const queue& on, const Steps&... steps) const {
    dims shape = array.shape();
    const index length = shape[axis];
    shape[axis] -= 2 * ghosts;
    const index skipped = array.size() == 0 ? 0 : ghosts * array.strides()[axis];
    split_call<Toolchain, T> call(on,
                                  {array.data() + skipped, shape, array.strides(), array.memory()},
                                  array, axis, {{{ghosts, shape[axis]}}, 0, length});
    call.bind({}, steps...);
    bool has_step = false;
    call.for_each_step([&](const step_needs& needs) {
      if (needs.kind != pattern::map || std::exchange(has_step, true))
        refuse("lines with ghost cells take one map, as a later step would read stale ghosts");
      if (needs.reach > ghosts)
        refuse("the map's reach is ", needs.reach, ", but the lines have ", ghosts, " ghost cells");
    });
    return call.finish(call.terms(),
                       [](const split_programs& programs, object_store& owner) -> const pass& {
                         return owner.make<ghost_pass>(programs);
                       });
  }

  view<T> array;
  int axis;
  index ghosts;
};

}  // namespace detail

/// The same lines, whose first and last `count` points are ghost cells: copies of neighbouring data
/// that you fill yourself. A map reads them in place of its boundary, and leaves them as they are.
/// Include `<bkma/split/ghost_cells.hpp>`; MPI is not needed.
///
/// The lines are updated in place, by one map whose reach is at most `count`. See
/// docs/mpi.md#codes-with-their-own-decomposition.
template <class T>
detail::lines_with_ghosts<T> with_ghost_cells(const line_set<T>& lines, index count) {
  const index length = lines.output().shape()[lines.axis()];
  if (!lines.in_place()) detail::refuse("lines with ghost cells are updated in place");
  lines.check_shapes(false);
  if (count < 1 || count > length / 2) {
    detail::refuse("lines of ", length, " points cannot have ", count,
                   " ghost cells at each end; they need 1 or more, and the length includes them");
  }
  return {lines.output(), lines.axis(), count};
}

template <class T>
void with_ghost_cells(const detail::temporary_lines<T, T, T>& lines, index count) = delete;

}  // namespace bkma
