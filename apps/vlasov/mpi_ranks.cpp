#include "processes.hpp"

#include <bkma/mpi/distributed_array.hpp>

#include <chrono>
#include <cstdio>

namespace vlasov {
namespace {

class distributed_phase_space : public phase_space {
 public:
  distributed_phase_space(const bkma::queue& on, index rows, index columns)
      : values_(MPI_COMM_WORLD, on, {{rows, columns}}) {}

  bkma::view<double> rows() override { return values_.local(0); }
  bkma::view<double> columns() override { return values_.local(1); }
  void hold_rows() override { values_.make_local(1); }
  void hold_columns() override { values_.make_local(0); }

 private:
  bkma::mpi::distributed_array<double> values_;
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

  index bytes_for(const bkma::queue& on, index rows, index columns) const override {
    return bkma::mpi::distributed_array<double>::bytes_for(on, {{rows, columns}}, count());
  }

  std::unique_ptr<phase_space> spread(const bkma::queue& on, index rows,
                                      index columns) const override {
    return std::make_unique<distributed_phase_space>(on, rows, columns);
  }

  void all_gather(const bkma::queue& on, bkma::array<double>& parts) const override {
    bkma::mpi::all_gather(MPI_COMM_WORLD, on, parts);
  }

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
};

}  // namespace

std::unique_ptr<processes> join_mpi_ranks() { return std::make_unique<mpi_ranks>(); }

}  // namespace vlasov
