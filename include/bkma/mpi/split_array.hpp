// Arrays that are split over a process grid, and steps along any of their axes. See docs/mpi.md.
#pragma once

#include <bkma/mpi/trading_pass.hpp>
#include <bkma/split/partial_lines.hpp>

#include <algorithm>

namespace bkma {
namespace mpi {

/// How the ranks of a split array send each other values. None of this needs setting.
struct trade_options {
  /// How messages get between the device's memory and MPI.
  route way = route::automatic;
  /// About how much of a rank's block goes through the steps at a time, which sets the size of the
  /// messages and of their buffers. Zero leaves it to the planner.
  index batch_bytes = 0;
};

/// An array of which each rank of a grid holds a block, in memory that someone else owns. Give it
/// to `bkma::lines` to run steps along any axis, split or not. See
/// docs/mpi.md#codes-with-their-own-decomposition.
template <class T>
class split_view {
 public:
  /// `local` is this rank's block, without any ghost cells. Blocks may have any sizes and strides,
  /// but ranks with the same coordinate on an axis must have the same extent on it. Collective.
  split_view(process_grid grid, const view<T>& local, const trade_options& options = {})
      : grid_(std::move(grid)), local_(with_distinct_strides(local)), options_(options) {
    const detail::grid_state& state = grid_.detail_state();
    MPI_Comm all = state.all->get();
    if (!detail::is_same_on_all(all, dims{local.rank()}))
      detail::refuse("the ranks' blocks differ in their number of axes");
    for (int axis = local.rank(); axis < state.ranks.rank(); ++axis) {
      if (state.ranks[axis] > 1)
        detail::refuse("the process grid splits axis ", axis, ", which the array does not have");
    }
    for (int axis = 0; axis < local.rank(); ++axis) find_blocks(all, axis);
  }

  /// The grid that the array is split over.
  const process_grid& grid() const { return grid_; }
  /// The shape of the whole array.
  const dims& shape() const { return shape_; }
  /// This rank's block.
  const view<T>& local() const { return local_; }
  /// The part of an axis that this rank holds.
  block own_block(int axis) const { return blocks_along(axis).own(); }

  const detail::line_blocks& detail_blocks(int axis) const { return blocks_along(axis); }
  /// The options that the array was made with.
  const trade_options& options() const { return options_; }

 private:
  /// The ranks of a line must find one order for their axes, also those with no points.
  static view<T> with_distinct_strides(const view<T>& local) {
    bool has_zero = false;
    dims extents = local.shape();
    for (int axis = 0; axis < local.rank(); ++axis) {
      has_zero = has_zero || local.strides()[axis] == 0;
      extents[axis] = detail::greater<index>(extents[axis], 1);
    }
    if (local.size() > 0 || !has_zero) return local;
    return {local.data(), local.shape(), detail::row_major_strides(extents, sizeof(T))};
  }

  const detail::line_blocks& blocks_along(int axis) const {
    if (!detail::within(axis, shape_.rank()))
      detail::refuse("axis ", axis, " does not exist in an array of shape ", to_string(shape_));
    return blocks_[static_cast<std::size_t>(axis)];
  }

  void find_blocks(MPI_Comm all, int axis) {
    detail::line_blocks& blocks = blocks_.emplace_back();
    blocks.rank = grid_.coordinate(axis);
    // The largest extent at each coordinate, and the smallest negated.
    std::vector<index> extents(2 * static_cast<std::size_t>(grid_.ranks(axis)),
                               -detail::largest_index);
    const auto own = 2 * static_cast<std::size_t>(blocks.rank);
    extents[own] = local_.shape()[axis];
    extents[own + 1] = -extents[own];
    detail::check_mpi(MPI_Allreduce(MPI_IN_PLACE, extents.data(), static_cast<int>(extents.size()),
                                    MPI_INT64_T, MPI_MAX, all));
    for (std::size_t k = 0; k < extents.size(); k += 2) {
      if (extents[k] != -extents[k + 1]) {
        detail::refuse("the blocks do not line up: ranks with coordinate ", k / 2, " on axis ",
                       axis, " have from ", -extents[k + 1], " to ", extents[k], " points on it");
      }
      blocks.all.push_back({blocks.length, extents[k]});
      blocks.length += extents[k];
    }
    shape_.push_back(blocks.length);
  }

  process_grid grid_;
  view<T> local_;
  trade_options options_;
  dims shape_;
  std::vector<detail::line_blocks> blocks_;
};

/// A `split_view` that owns its memory. Each rank's block is dense, and has its `even_block` of
/// each axis. See docs/mpi.md.
template <class T>
class split_array : public split_view<T> {
 public:
  /// Allocates this rank's block of an array whose whole shape is `shape`. The elements are not
  /// initialised. Collective.
  split_array(const process_grid& grid, const queue& on, const dims& shape,
              const trade_options& options = {})
      : split_array(grid, allocate(grid, on, shape), options) {}

 private:
  split_array(const process_grid& grid, array<T> memory, const trade_options& options)
      : split_view<T>(grid, view_of(memory), options), memory_(std::move(memory)) {}

  static array<T> allocate(const process_grid& grid, const queue& on, const dims& shape) {
    MPI_Comm all = grid.detail_state().all->get();
    if (!detail::is_same_on_all(all, shape))
      detail::refuse("the ranks were given different shapes for one array");
    detail::checked_size(shape, sizeof(T));
    dims own = shape;
    for (int axis = 0; axis < shape.rank(); ++axis)
      own[axis] = even_block(shape[axis], grid.coordinate(axis), grid.ranks(axis)).count;
    array<T> memory(on, {0});
    detail::together(all, [&] { memory = array<T>(on, own); });
    return memory;
  }

  array<T> memory_;
};

}  // namespace mpi

namespace detail {

template <class T>
struct split_lines {
  using are_partial = void;

  template <class Toolchain, class... Steps>
  plan plan_steps(const queue& on, const Steps&... steps) const {
    const grid_state& grid = array.grid().detail_state();
    std::unique_ptr<split_call<Toolchain, T>> call;
    together(grid.all->get(), [&] {
      if (array.options().batch_bytes < 0)
        refuse("batch_bytes is negative: ", array.options().batch_bytes);
      call = std::make_unique<split_call<Toolchain, T>>(on, array.local(), array.local(), axis,
                                                        array.detail_blocks(axis));
      call->bind(place_in_whole(), steps...);
    });
    split_terms terms = call->terms(array.options().batch_bytes);
    if (call->is_split()) {
      check_mpi(MPI_Allreduce(MPI_IN_PLACE, &terms, sizeof terms / sizeof(index), MPI_INT64_T,
                              MPI_MAX, grid.of_lines[axis]->get()));
    }
    std::optional<plan> made;
    together(grid.all->get(), [&] {
      if (!terms.agree()) {
        refuse("the ranks along axis ", axis, " differ in their steps, their boundaries, or the ",
               "order of their blocks' axes in memory");
      }
      made = call->finish(terms,
                          [&](const split_programs& programs, object_store& owner) -> const pass& {
                            return owner.make<trading_pass>(programs, array.grid(), axis,
                                                            is_direct(on, array.options().way));
                          });
    });
    return *made;  // NOLINT(bugprone-unchecked-optional-access): a failure has thrown
  }

  /// As `line_numbering::block` has it. Empty if no other axis is split.
  std::vector<index> place_in_whole() const {
    std::vector<index> block;
    bool is_needed = false;
    for (int other = 0; other < array.shape().rank(); ++other) {
      is_needed = is_needed || (other != axis && array.grid().ranks(other) > 1);
      block.push_back(array.own_block(other).first);
    }
    block.insert(block.end(), array.shape().begin(), array.shape().end());
    return is_needed ? block : std::vector<index>();
  }

  mpi::split_view<T> array;
  int axis;
};

template <class T>
T element_of_split(const mpi::split_view<T>&);

template <class Array>
concept is_split_array = requires(const Array& array) { element_of_split(array); };

}  // namespace detail

/// The whole lines of a `mpi::split_view` or a `mpi::split_array`, for steps that update them in
/// place. Planning and running such steps is collective. A negative axis counts from the end.
template <class Array>
  requires detail::is_split_array<Array>
auto lines(Array&& array, int axis) {
  const auto own = lines(array.local(), axis);
  return detail::split_lines<decltype(detail::element_of_split(array))>{std::forward<Array>(array),
                                                                        own.axis()};
}

}  // namespace bkma
