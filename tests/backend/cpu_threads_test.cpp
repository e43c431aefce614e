// The CPU's threads after a fork, and when they are asked to stop.
#include "../support/devices.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>

namespace cpu_threads {

using bkma::index;
namespace cpu = bkma::detail::cpu;

/// Counts `visits` up, `rounds` times, in each item.
struct count_up {
  BKMA_FN void operator()(auto& team, index item) const {
    for (index round = 0; round < rounds[item]; ++round)
      team.loop(points, [&](index) { ++visits[item]; });
  }

  index points;
  const index* rounds;
  index* visits;
};

bool two_threads_work() {
  const index rounds[] = {2, 3};
  index visits[2] = {};
  bkma::for_each(bkma::queue("cpu:2"), bkma::items(2), count_up{1, rounds, visits});
  return visits[0] == 2 && visits[1] == 3;
}

bool holds_in_a_child(bool (*check)()) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(cpu_threads_test, a_child_and_a_grandchild_work_after_their_parents_did) {
  ASSERT_TRUE(two_threads_work());
  EXPECT_TRUE(holds_in_a_child([] {
    return two_threads_work() && holds_in_a_child(two_threads_work) && two_threads_work();
  }));
  EXPECT_TRUE(two_threads_work());
}

TEST(cpu_threads_test, a_child_works_after_other_code_ran_openmp) {
  std::atomic<int> threads = 0;
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
#endif
  ++threads;
  if (threads < 2) GTEST_SKIP() << "OpenMP is off";
  EXPECT_TRUE(holds_in_a_child(two_threads_work));
}

/// Each item would never end.
bool two_threads_stop() {
  const bkma::queue on("cpu:2");
  cpu::interruption at_once([] { return true; });
  static_cast<cpu::host_device&>(bkma::detail::device_of(on)).watch(&at_once);
  constexpr index points = index{1} << 50;
  const index rounds[] = {1, 1};
  index visits[2] = {};
  try {
    bkma::for_each(on, bkma::items(2), count_up{points, rounds, visits});
  } catch (const cpu::interrupted&) {
    return visits[0] < points && visits[1] < points;
  }
  return false;
}

TEST(cpu_threads_test, an_interruption_stops_every_thread_inside_its_item) {
  EXPECT_TRUE(two_threads_stop());
  EXPECT_TRUE(holds_in_a_child(two_threads_stop));
}

}  // namespace cpu_threads
