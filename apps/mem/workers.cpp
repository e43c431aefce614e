#include "workers.hpp"

#include "common/launcher.hpp"
#include "failure.hpp"

#include <future>

namespace bkma::mem {
namespace {

/// It works on a thread of its own, so that the leader is free to answer the others.
class local_worker : public worker {
 public:
  local_worker(const queue& on, const model& given, const tabulated_pdf& pdf)
      : integrator_(on, given, pdf) {}

  void start(std::vector<event> events) override {
    found_ = std::async(std::launch::async,
                        [this, own = std::move(events)] { return integrator_.weigh(own); });
  }

  std::optional<std::vector<event_weights>> collect() override {
    if (found_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return {};
    return found_.get();
  }

 private:
  integrator integrator_;
  std::future<std::vector<event_weights>> found_;
};

}  // namespace

std::vector<std::unique_ptr<worker>> ranks::hire(const queue& on, const model& given,
                                                 const tabulated_pdf& pdf) const {
  std::vector<std::unique_ptr<worker>> all;
  all.push_back(std::make_unique<local_worker>(on, given, pdf));
  return all;
}

std::unique_ptr<ranks> join_ranks() {
  if (!apps::launched_with_others()) return std::make_unique<ranks>();
#ifdef BKMA_MEM_WITH_MPI
  return join_mpi();
#else
  fail("this program was built without MPI; run one process, or build it with BKMA_MPI=ON");
#endif
}

}  // namespace bkma::mem
