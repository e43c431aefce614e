#include "processes.hpp"

#include "common/launcher.hpp"
#include "failure.hpp"

namespace vlasov {
namespace {

class lone_process : public processes {
 public:
  int rank() const override { return 0; }
  int count() const override { return 1; }
  int count_on_machine() const override { return 1; }

  bkma::queue open_queue(const std::string& device) const override {
    return bkma::library_queue(device);
  }

  bool trade_through_host(const bkma::queue& /*on*/) const override { return false; }

  std::unique_ptr<split_axes> connect(const bkma::queue& /*on*/,
                                      const process_grid& /*grid*/) const override {
    return nullptr;
  }

  void add_up(std::span<double> /*values*/) const override {}
  void find_least(std::span<double> /*values*/) const override {}
  index bytes_sent_for_sums() const override { return 0; }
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
