#include "processes.hpp"

#include "common/launcher.hpp"
#include "failure.hpp"

namespace vlasov {
namespace {

class whole_phase_space : public phase_space {
 public:
  whole_phase_space(const bkma::queue& on, index rows, index columns)
      : values_(on, {rows, columns}) {}

  bkma::view<double> rows() override { return bkma::view_of(values_); }
  bkma::view<double> columns() override { return rows(); }
  void hold_rows() override {}
  void hold_columns() override {}

 private:
  bkma::array<double> values_;
};

class lone_process : public processes {
 public:
  int rank() const override { return 0; }
  int count() const override { return 1; }
  int count_on_machine() const override { return 1; }

  bkma::queue open_queue(const std::string& device) const override {
    return bkma::library_queue(device);
  }

  bool trade_through_host(const bkma::queue& /*on*/) const override { return false; }

  index bytes_for(const bkma::queue& /*on*/, index rows, index columns) const override {
    return rows * columns * index{sizeof(double)};
  }

  std::unique_ptr<phase_space> spread(const bkma::queue& on, index rows,
                                      index columns) const override {
    return std::make_unique<whole_phase_space>(on, rows, columns);
  }

  void all_gather(const bkma::queue& /*on*/, bkma::array<double>& /*parts*/) const override {}
  void send_to_leader(std::span<const double> /*values*/) const override {
    fail("there is no other process");
  }
  void receive(int /*from*/, std::span<double> /*values*/) const override {
    fail("there is no other process");
  }
  void meet() const override {}

  void report_failure(const std::string& message) const override {
    fmt::print(stderr, "bkma-vlasov: error: {}\n", message);
  }
};

}  // namespace

std::unique_ptr<processes> join_processes() {
  if (!apps::launched_with_others()) return std::make_unique<lone_process>();
#ifdef BKMA_VLASOV_WITH_MPI
  std::unique_ptr<processes> all = join_mpi_ranks();
  apps::refuse_separate_worlds(all->count());
  return all;
#else
  fail("this program was built without MPI; run one process, or build it with BKMA_MPI=ON");
#endif
}

}  // namespace vlasov
