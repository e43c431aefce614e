// Ranks that are laid out along the axes of an array. See docs/mpi.md.
#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/core/dims.hpp>
#include <bkma/mpi/communicator.hpp>

#include <exception>
#include <memory>
#include <string>
#include <utility>

namespace bkma::detail {

/// A communicator of bkma's own, so that its messages never meet the caller's.
class own_communicator {
 public:
  /// Of the ranks of `parent` that have the same colour, ordered by their keys.
  own_communicator(MPI_Comm parent, int colour, int key) {
    check_mpi(MPI_Comm_split(parent, colour, key, &handle_));
  }

  own_communicator(const own_communicator&) = delete;
  own_communicator& operator=(const own_communicator&) = delete;

  ~own_communicator() {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0) MPI_Comm_free(&handle_);
  }

  MPI_Comm get() const { return handle_; }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
};

/// Runs `action` on every rank, and throws on all of them if it throws on any. A rank that failed
/// alone would leave the others waiting for ever.
template <class Action>
void together(MPI_Comm communicator, const Action& action) {
  std::exception_ptr failure;
  std::string message;
  auto kind = static_cast<int>(error_kind::invalid_argument);
  try {
    action();
  } catch (const std::exception& thrown) {
    failure = std::current_exception();
    message = thrown.what();
    if (const auto* own = dynamic_cast<const error*>(&thrown)) kind = static_cast<int>(own->kind());
  }
  const mpi::place here = mpi::place_in(communicator);
  int first = failure ? here.rank : here.ranks;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator));
  if (first == here.ranks) return;
  int facts[] = {kind, static_cast<int>(message.size())};
  check_mpi(MPI_Bcast(facts, 2, MPI_INT, first, communicator));
  message.resize(static_cast<std::size_t>(facts[1]));
  check_mpi(MPI_Bcast(message.data(), facts[1], MPI_CHAR, first, communicator));
  if (failure) std::rethrow_exception(failure);
  fail(static_cast<error_kind>(facts[0]), "on rank ", first, ": ", message);
}

/// Whether all ranks give the same numbers, and as many. Collective.
inline bool is_same_on_all(MPI_Comm communicator, const dims& mine) {
  index both[2][max_rank + 1] = {{mine.rank()}, {-mine.rank()}};
  for (int k = 0; k < mine.rank(); ++k) {
    both[0][k + 1] = mine[k];
    both[1][k + 1] = -mine[k];
  }
  check_mpi(
      MPI_Allreduce(MPI_IN_PLACE, both, 2 * (max_rank + 1), MPI_INT64_T, MPI_MAX, communicator));
  for (int k = 0; k <= max_rank; ++k) {
    if (both[0][k] != -both[1][k]) return false;
  }
  return true;
}

struct grid_state {
  dims ranks;
  dims coordinates;
  std::unique_ptr<own_communicator> all;
  /// For each axis that is split: the ranks that share this one's lines along it.
  std::unique_ptr<own_communicator> of_lines[max_rank];
  index bytes_sent = 0;
};

}  // namespace bkma::detail

namespace bkma::mpi {

/// MPI ranks that are laid out along the axes of an array. With `{2, 3}`, axis 0 is split over 2
/// ranks and axis 1 over 3. Copies share the grid's communicators, which are freed with the last
/// copy.
class process_grid {
 public:
  /// `ranks` has the number of ranks along each axis, which multiply to the communicator's size.
  /// They are laid out in row-major order. Collective.
  process_grid(MPI_Comm communicator, const dims& ranks) {
    const place here = place_in(communicator);
    if (!detail::is_same_on_all(communicator, ranks))
      detail::refuse("the ranks were given different process grids");
    dims coordinates = ranks;
    index product = 1;
    for (int axis = ranks.rank() - 1; axis >= 0; --axis) {
      if (product == 0 || !detail::within(ranks[axis] - 1, here.ranks / product)) {
        product = 0;
        continue;
      }
      coordinates[axis] = here.rank / product % ranks[axis];
      product *= ranks[axis];
    }
    if (product != here.ranks) {
      detail::refuse("the process grid ", to_string(ranks), " does not fit: its numbers must ",
                     "multiply to the ", here.ranks, here.ranks == 1 ? " rank" : " ranks");
    }
    connect(communicator, ranks, coordinates);
  }

  /// The grid of a communicator that `MPI_Cart_create` made. Its dimension k splits axis `axes[k]`
  /// of an array, or axis k if `axes` is empty. Its periods are not used, since a step's boundary
  /// decides what is periodic. Collective.
  static process_grid of_cartesian(MPI_Comm cartesian, const dims& axes = {}) {
    int topology = MPI_UNDEFINED;
    detail::check_mpi(MPI_Topo_test(cartesian, &topology));
    if (topology != MPI_CART) detail::refuse("the communicator is not a Cartesian one");
    int count = 0;
    detail::check_mpi(MPI_Cartdim_get(cartesian, &count));
    if (!detail::is_same_on_all(cartesian, axes) || count > max_rank ||
        (axes.rank() > 0 && axes.rank() != count)) {
      detail::refuse("all ranks must name the same axis for each of the communicator's ", count,
                     " dimensions, but this one names ", to_string(axes));
    }
    int extents[max_rank] = {};
    int periods[max_rank] = {};
    int own[max_rank] = {};
    detail::check_mpi(MPI_Cart_get(cartesian, count, extents, periods, own));
    dims ranks;
    dims coordinates;
    bool is_taken[max_rank] = {};
    for (int k = 0; k < count; ++k) {
      const index wanted = axes.rank() == 0 ? k : axes[k];
      if (!detail::within(wanted, max_rank) || std::exchange(is_taken[wanted], true))
        detail::refuse("the axes ", to_string(axes), " must differ, and be numbered from 0");
      const auto axis = static_cast<int>(wanted);
      for (; ranks.rank() <= axis; coordinates.push_back(0)) ranks.push_back(1);
      ranks[axis] = extents[k];
      coordinates[axis] = own[k];
    }
    process_grid grid;
    grid.connect(cartesian, ranks, coordinates);
    return grid;
  }

  /// The number of ranks along an axis.
  int ranks(int axis) const { return has(axis) ? static_cast<int>(state_->ranks[axis]) : 1; }
  /// This rank's place among those along an axis, from 0.
  int coordinate(int axis) const {
    return has(axis) ? static_cast<int>(state_->coordinates[axis]) : 0;
  }

  /// The bytes that this rank has sent to others so far, in steps on all the grid's arrays.
  index bytes_sent() const { return state_->bytes_sent; }

  detail::grid_state& detail_state() const { return *state_; }

 private:
  process_grid() = default;

  bool has(int axis) const { return detail::within(axis, state_->ranks.rank()); }

  void connect(MPI_Comm communicator, const dims& ranks, const dims& coordinates) {
    state_->ranks = ranks;
    state_->coordinates = coordinates;
    state_->all = std::make_unique<detail::own_communicator>(communicator, 0, 0);
    for (int axis = 0; axis < ranks.rank(); ++axis) {
      if (ranks[axis] == 1) continue;
      index line = 0;
      for (int other = 0; other < ranks.rank(); ++other)
        line = line * ranks[other] + (other == axis ? 0 : coordinates[other]);
      state_->of_lines[axis] = std::make_unique<detail::own_communicator>(
          communicator, static_cast<int>(line), static_cast<int>(coordinates[axis]));
    }
  }

  std::shared_ptr<detail::grid_state> state_ = std::make_shared<detail::grid_state>();
};

}  // namespace bkma::mpi
