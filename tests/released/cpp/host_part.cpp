// Files from different compilers link together, and share queues, arrays and plans.
#include <bkma/bkma.hpp>

#include <vector>

namespace released {

std::vector<double> run_twice(const bkma::plan& plan, const bkma::array<double>& x) {
  plan.run();
  plan.run();
  plan.queue().wait();
  return x.to_vector();
}

}  // namespace released
