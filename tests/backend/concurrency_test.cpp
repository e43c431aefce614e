// Calls from several host threads at once.
#include "../support/devices.hpp"

#include <future>
#include <numeric>
#include <thread>

BKMA_DEVICE_SUITE(concurrency_test);

namespace concurrent_calls {

using bkma::index;

/// Moves a line back by `offset`, which keeps its reach if that is 1.
struct move_back {
  static constexpr index reach = 1;
  static constexpr index width = 1;
  BKMA_FN int operator()(auto old, index /*i*/) const { return old[0]; }

  index offset;
};

void keep_reach(const bkma::queue& on, bkma::array<int>& x) {
  bkma::map(on, bkma::lines(x, 0), move_back{1}, bkma::periodic);
}

void break_reach(const bkma::queue& on, bkma::array<int>& x) {
  bkma::map(on, bkma::lines(x, 0), move_back{5}, bkma::periodic);
}

std::vector<int> counting(index count, int first = 0) {
  std::vector<int> values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Thread 0 breaks its reach in every round, and the others must not notice.
void run_side_by_side(const std::vector<bkma::queue>& queues, index length) {
  constexpr int rounds = 6;
  const auto work = [&](int thread) {
    const bkma::queue& on = queues[static_cast<std::size_t>(thread)];
    std::vector<int> values = counting(length, 1000 * thread);
    bkma::array<int> x(on, {length}, values);
    for (int round = 0; round < rounds; ++round) {
      if (thread == 0) {
        expect_error(bkma::error_kind::broken_reach, "an operator reached", [&] {
          break_reach(on, x);
          on.wait();
        });
      } else {
        keep_reach(on, x);
        std::ranges::rotate(values, values.begin() + 1);
      }
      EXPECT_TRUE(x.to_vector() == values) << "thread " << thread << ", round " << round;
    }
  };
  std::vector<std::future<void>> threads;
  for (int thread = 0; thread < std::ssize(queues); ++thread)
    threads.push_back(std::async(std::launch::async, work, thread));
  for (std::future<void>& thread : threads) EXPECT_NO_THROW(thread.get());
}

TEST_P(concurrency_test, threads_may_share_a_queue) {
  run_side_by_side({queue(), queue(), queue()}, slow() ? 200 : 50'000);
}

TEST_P(concurrency_test, threads_may_have_a_queue_each) {
  run_side_by_side({queue(), open(), open()}, slow() ? 200 : 50'000);
}

/// A CPU throws from the call, and a GPU from a later wait. Returns whether the error has come.
bool breaks_at_once(const bkma::queue& on, bkma::array<int>& x) {
  try {
    break_reach(on, x);
  } catch (const bkma::error& thrown) {
    return thrown.kind() == bkma::error_kind::broken_reach;
  }
  return false;
}

TEST_P(concurrency_test, a_thread_that_waits_first_leaves_the_error_to_the_faulty_one) {
  bkma::array<int> spoilt(queue(), {16}, counting(16));
  const bool has_come = breaks_at_once(queue(), spoilt);
  std::future<std::vector<int>> other = std::async(std::launch::async, [&] {
    bkma::array<int> x(queue(), {3}, counting(3));
    keep_reach(queue(), x);
    return x.to_vector();
  });
  EXPECT_EQ(other.get(), (std::vector{1, 2, 0}));
  if (!has_come) expect_error(bkma::error_kind::broken_reach, "reach", [&] { queue().wait(); });
}

TEST_P(concurrency_test, the_error_of_a_thread_that_has_ended_is_not_lost) {
  bkma::array<int> x(queue(), {16}, counting(16));
  keep_reach(queue(), x);
  bool has_come = false;
  std::thread([&] { has_come = breaks_at_once(queue(), x); }).join();
  if (!has_come)
    expect_error(bkma::error_kind::broken_reach, "another thread", [&] { queue().wait(); });
  EXPECT_NO_THROW(queue().wait());
}

TEST_P(concurrency_test, a_thread_that_only_waits_hears_of_the_others_work) {
  bkma::array<int> x(queue(), {16}, counting(16));
  if (breaks_at_once(queue(), x)) return;
  std::thread([&] {
    expect_error(bkma::error_kind::broken_reach, "another thread", [&] { queue().wait(); });
  }).join();
}

}  // namespace concurrent_calls
