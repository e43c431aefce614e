#include "line_update.hpp"
#include "processes.hpp"

#include <bkma/mpi/split_array.hpp>

#include <chrono>
#include <cstdio>
#include <map>

namespace vlasov {
namespace {

/// Each axis has a grid of its own, of the ranks that share this one's lines along it. Ranks that
/// share no lines may then shape their boxes differently.
class axes_over_ranks : public split_axes {
 public:
  axes_over_ranks(bkma::queue on, const process_grid& grid, int rank) : queue_(std::move(on)) {
    for (int along = 3, inside = 1; along >= 0; --along) {
      const auto count = static_cast<int>(grid.ranks[along]);
      if (count == 1) continue;
      MPI_Comm line = MPI_COMM_NULL;
      MPI_Comm_split(MPI_COMM_WORLD, rank - rank / inside % count * inside, rank, &line);
      bkma::dims ranks{1, 1, 1, 1};
      ranks[along] = count;
      grids_.emplace(along, bkma::mpi::process_grid(line, ranks));
      MPI_Comm_free(&line);
      inside *= count;
    }
  }

  bool has(int along) const override { return grids_.contains(along); }

  bkma::plan plan_along(int along, const bkma::view<double>& f,
                        const line_update& update) const override {
    return bkma::make_plan(queue_, bkma::lines(bkma::mpi::split_view(grids_.at(along), f), along),
                           update);
  }

  index bytes_sent() const override {
    index bytes = 0;
    for (const auto& [along, grid] : grids_) bytes += grid.bytes_sent();
    return bytes;
  }

 private:
  bkma::queue queue_;
  std::map<int, bkma::mpi::process_grid> grids_;
};

/// MPI's own failures end the run, as its default handler has it.
class mpi_ranks : public processes {
 public:
  mpi_ranks() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &failures_);
    world_ = bkma::mpi::place_in(MPI_COMM_WORLD);
    machine_ = bkma::mpi::place_on_machine(MPI_COMM_WORLD);
  }

  ~mpi_ranks() override { MPI_Finalize(); }

  int rank() const override { return world_.rank; }
  int count() const override { return world_.ranks; }
  int count_on_machine() const override { return machine_.ranks; }

  bkma::queue open_queue(const std::string& device) const override {
    return bkma::mpi::queue_for_rank(MPI_COMM_WORLD, device);
  }

  bool trade_through_host(const bkma::queue& on) const override {
    return !bkma::mpi::reaches_memory_of(on);
  }

  std::unique_ptr<split_axes> connect(const bkma::queue& on,
                                      const process_grid& grid) const override {
    return std::make_unique<axes_over_ranks>(on, grid, rank());
  }

  void add_up(std::span<double> values) const override { reduce(values, MPI_SUM); }
  void find_least(std::span<double> values) const override { reduce(values, MPI_MIN); }
  index bytes_sent_for_sums() const override { return bytes_sent_for_sums_; }

  // Synchronous, so that no rank fills the leader's memory before its turn.
  void send_to_leader(std::span<const double> values) const override {
    MPI_Ssend(values.data(), static_cast<int>(values.size()), MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  }

  void receive(int from, std::span<double> values) const override {
    MPI_Recv(values.data(), static_cast<int>(values.size()), MPI_DOUBLE, from, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
  }

  void meet() const override { MPI_Barrier(MPI_COMM_WORLD); }

  /// Bad input fails on every rank, and is then reported once.
  void report_failure(const std::string& message) const override {
    if (all_fail_within(std::chrono::seconds(2))) {
      if (leads()) std::fprintf(stderr, "bkma-vlasov: error: %s\n", message.c_str());
      return;
    }
    std::fprintf(stderr, "bkma-vlasov: error on rank %d: %s\n", rank(), message.c_str());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

 private:
  void reduce(std::span<double> values, MPI_Op operation) const {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                  operation, MPI_COMM_WORLD);
    bytes_sent_for_sums_ += 2 * static_cast<index>(values.size_bytes()) * (count() - 1) / count();
  }

  bool all_fail_within(std::chrono::seconds patience) const {
    MPI_Request everyone = MPI_REQUEST_NULL;
    MPI_Ibarrier(failures_, &everyone);
    const auto deadline = std::chrono::steady_clock::now() + patience;
    int arrived = 0;
    while (arrived == 0 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      MPI_Test(&everyone, &arrived, MPI_STATUS_IGNORE);
    }
    return arrived != 0;
  }

  MPI_Comm failures_ = MPI_COMM_NULL;
  bkma::mpi::place world_;
  bkma::mpi::place machine_;
  mutable index bytes_sent_for_sums_ = 0;
};

}  // namespace

std::unique_ptr<processes> join_mpi_ranks() { return std::make_unique<mpi_ranks>(); }

}  // namespace vlasov
