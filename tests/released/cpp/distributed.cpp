// bkma::mpi, on any number of ranks.
#include "check.hpp"

#include <bkma/mpi/distributed_array.hpp>

namespace released {
namespace {

constexpr bkma::index rows = 5;
constexpr bkma::index columns = 3;

/// This rank's part of the matrix whose entry (i, j) is 10 i + j.
values own_part(const bkma::mpi::distributed_array<double>& f) {
  const bool by_rows = f.split_axis() == 0;
  const auto own = f.own_block(f.split_axis());
  values part;
  for (bkma::index i = 0; i < rows; ++i) {
    for (bkma::index j = 0; j < columns; ++j) {
      const bkma::index place = (by_rows ? i : j) - own.first;
      if (place >= 0 && place < own.count) part.push_back(static_cast<double>(10 * i + j));
    }
  }
  return part;
}

void check_switches(const bkma::queue& queue, bkma::mpi::distributed_array<double>& f) {
  const auto here = bkma::mpi::place_in(MPI_COMM_WORLD);
  const auto block = bkma::mpi::block_of(rows, here.rank, here.ranks);
  CHECK(f.shape() == bkma::dims{rows, columns} && f.split_axis() == 0);
  CHECK(f.own_block(0).first == block.first && f.own_block(0).count == block.count);
  const bkma::array<double> start(queue, {block.count, columns}, own_part(f));
  bkma::copy(queue, start, f.local());

  // Making the whole axis 1 local changes nothing; the next two calls each switch.
  for (const int axis : {1, 0, 1}) {
    const auto foreseen = f.local(1 - axis);
    f.make_local(axis);
    CHECK(f.split_axis() == 1 - axis && f.local().data() == foreseen.data());
    bkma::array<double> found(queue, foreseen.shape());
    bkma::copy(queue, foreseen, found);
    CHECK(holds(found, own_part(f)));
  }
}

void check_arrays(const bkma::queue& queue) {
  using distributed = bkma::mpi::distributed_array<double>;
  distributed usual(MPI_COMM_WORLD, queue,
                    {.shape = {rows, columns}, .split_axis = 0, .other_axis = 1});
  check_switches(queue, usual);

  const bkma::mpi::distribution small_buffers{
      .shape = {rows, columns}, .split_axis = 0, .other_axis = 1, .buffer_bytes = 64};
  const bool direct = bkma::mpi::reaches_memory_of(queue);
  CHECK(direct || queue.backend() != bkma::backend::cpu);
  for (const auto way : {bkma::mpi::route::through_host, bkma::mpi::route::direct}) {
    if (way == bkma::mpi::route::direct && !direct) continue;
    distributed routed(MPI_COMM_WORLD, queue, small_buffers, way);
    check_switches(queue, routed);
  }
  const bkma::index share = 8 << 20;
  const bkma::index needed = distributed::bytes_for(queue, {.shape = {2048, 2048}}, 4);
  CHECK(needed >= share && needed < 2 * share);
}

void check_ranks(const bkma::queue& queue) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const auto here = bkma::mpi::place_in(MPI_COMM_WORLD);
  const auto on_machine = bkma::mpi::place_on_machine(MPI_COMM_WORLD);
  CHECK(here.rank == rank && here.ranks == ranks);
  CHECK(on_machine.rank == rank && on_machine.ranks == ranks);
  CHECK(bkma::mpi::queue_for_rank(MPI_COMM_WORLD).backend() == bkma::queue().backend());
  CHECK(bkma::mpi::block_of(5, 2, 4).first == 4 && bkma::mpi::block_of(5, 2, 4).count == 1);
  CHECK(bkma::mpi::block_of(5, 3, 4).count == 0);

  values mine;
  values all;
  for (int each = 0; each < ranks; ++each) {
    mine.push_back(each == rank ? 7 + each : -1);
    all.push_back(7 + each);
  }
  bkma::array<double> gathered = array_of(queue, mine);
  bkma::mpi::all_gather(MPI_COMM_WORLD, queue, gathered);
  CHECK(holds(gathered, all));
  gathered.copy_from(mine);
  bkma::mpi::all_gather(MPI_COMM_WORLD, queue, gathered, bkma::mpi::route::through_host);
  CHECK(holds(gathered, all));
}

}  // namespace
}  // namespace released

int main(int count, char** arguments) {
  using namespace released;
  MPI_Init(&count, &arguments);
  const auto open = [](const char* name) {
    return bkma::mpi::queue_for_rank(MPI_COMM_WORLD, name);
  };
  const int status = run_checks(count, arguments, open, [](const bkma::queue& queue) {
    check_ranks(queue);
    check_arrays(queue);
  });
  MPI_Finalize();
  return status;
}
