#include <bkma/backend/reach_flags.hpp>

#include <gtest/gtest.h>

#include <array>
#include <thread>

namespace flags_of_threads {

using bkma::detail::culprit;
using bkma::detail::reach_flags;

std::shared_ptr<void> zeros() {
  return std::make_shared<std::array<unsigned, reach_flags::count>>();
}

/// What a kernel does.
void set(unsigned& word) { __atomic_store_n(&word, 1U, __ATOMIC_RELAXED); }

TEST(reach_flags_test, each_thread_takes_only_its_own) {
  reach_flags flags(zeros());
  const auto work = [&](bool faulty) {
    for (int round = 0; round < 2000; ++round) {
      unsigned* word = flags.for_this_thread();
      if (faulty) set(*word);
      ASSERT_EQ(flags.take(true), faulty ? culprit::this_thread : culprit::nobody);
    }
  };
  std::thread faulty(work, true);
  work(false);
  faulty.join();
}

TEST(reach_flags_test, the_words_of_ended_threads_are_used_again) {
  reach_flags flags(zeros());
  const unsigned* mine = flags.for_this_thread();
  for (std::size_t thread = 0; thread < reach_flags::count + 8; ++thread) {
    std::thread([&] {
      unsigned* word = flags.for_this_thread();
      EXPECT_NE(word, mine);
      set(*word);
      EXPECT_EQ(flags.take(false), culprit::this_thread);
    }).join();
  }
}

TEST(reach_flags_test, an_error_is_not_lost_when_live_threads_outnumber_the_words) {
  reach_flags flags(zeros());
  // Each thread stays alive until the next has ended.
  const std::function<void(std::size_t)> nest = [&](std::size_t depth) {
    unsigned* word = flags.for_this_thread();
    if (depth <= reach_flags::count) return std::thread(nest, depth + 1).join();
    set(*word);
    EXPECT_NE(flags.take(false), culprit::nobody);
  };
  nest(0);
  EXPECT_EQ(flags.take(true), culprit::nobody);
}

}  // namespace flags_of_threads
