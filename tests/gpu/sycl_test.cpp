// The caller's SYCL queue, memory and events.
#include "operators.hpp"

#include <numeric>

class sycl_test : public on_device {};
INSTANTIATE_TEST_SUITE_P(on, sycl_test, testing::Values("sycl"),
                         [](const auto& each) { return each.param; });

namespace {

struct same_name {
  BKMA_FN int operator()(auto old, bkma::index i) const { return old[i] + 2; }
};

}  // namespace

namespace sycl_operators {

using bkma::index;
using gpu_operators::add_one_to_previous;
using gpu_operators::each_schedule;

/// Takes long enough that work which did not wait for it would read the old values.
sycl::event slow_fill(sycl::queue& on, double* x, std::size_t count, double value) {
  return on.single_task([=] {
    volatile int delay = 0;
    while (delay < 100'000) delay = delay + 1;
    for (std::size_t k = 0; k < count; ++k) x[k] = value + static_cast<double>(k);
  });
}

TEST_P(sycl_test, events_order_work_on_a_queue_that_is_out_of_order) {
  constexpr index count = 2048;
  sycl::queue callers(sycl_queue_of(queue()).get_device());
  ASSERT_FALSE(callers.is_in_order());
  const bkma::queue wrapped = bkma::sycl_queue(callers);
  auto* x = sycl::malloc_device<double>(count, callers);
  for (int round = 0; round < 30; ++round) {
    const auto step = bkma::map_step(add_one_to_previous{}, bkma::periodic);
    const bkma::plan plan = bkma::make_plan(wrapped, bkma::lines(bkma::view(x, {count}), 0),
                                            each_schedule[round % 3], step);
    bkma::submit(plan, {slow_fill(callers, x, count, round)});
    const sycl::event second = bkma::submit(plan);
    std::vector<double> found(count);
    callers.copy(x, found.data(), count, second).wait();
    std::vector<double> expected(count);
    std::iota(expected.begin(), expected.end(), round + 2);
    std::ranges::rotate(expected, expected.end() - 2);
    ASSERT_TRUE(found == expected) << "round " << round;
  }
  sycl::free(x, callers);
}

TEST_P(sycl_test, scratch_outlives_a_plan_that_is_dropped_at_once) {
  std::vector<double> values(1 << 16);
  std::iota(values.begin(), values.end(), 0);
  bkma::array<double> x(queue(), {std::ssize(values)}, values);
  for (int round = 0; round < 20; ++round) {
    bkma::make_plan(queue(), bkma::lines(x, 0), {.schedule = bkma::schedule::spilled},
                    bkma::map_step(add_one_to_previous{}, bkma::periodic))
        .run();
  }
  bkma::sycl_event(queue()).wait();
  std::iota(values.begin(), values.end(), 20);
  std::ranges::rotate(values, values.end() - 20);
  EXPECT_TRUE(x.to_vector() == values);
}

TEST_P(sycl_test, doubles_are_refused_on_a_device_without_them) {
  bkma::device_limits limits = queue().limits();
  limits.fp64 = false;
  const bkma::queue single(
      std::make_shared<bkma::detail::sycl_backend::queue_device>(sycl_queue_of(queue()), limits));
  bkma::array<double> x(single, {2}, std::vector<double>{1, 2});
  expect_error(bkma::error_kind::invalid_argument, "has no FP64", [&] {
    bkma::map(single, bkma::lines(x, 0), add_one_to_previous{}, bkma::periodic);
  });
  EXPECT_EQ(x.to_vector(), (std::vector<double>{1, 2}));

  bkma::array<float> y(single, {3}, std::vector<float>{1, 2, 3});
  const bkma::array<float> shift(single, {}, std::vector<float>{1});
  bkma::map(single, bkma::lines(y, 0), bkma::lagrange_per_line<float, 5>{}, bkma::periodic,
            bkma::per_line(shift));
  EXPECT_EQ(y.to_vector(), (std::vector<float>{3, 1, 2}));
}

TEST_P(sycl_test, private_operators_of_two_files_may_share_a_name) {
  EXPECT_EQ(gpu_operators::after_other_files_operator(queue()), 1);
  EXPECT_EQ(gpu_operators::after(queue(), same_name{}), 2);
}

TEST_P(sycl_test, names_choose_the_device) {
  expect_error(bkma::error_kind::device, "SYCL device 999 does not exist",
               [] { bkma::queue{"sycl:999"}; });
  expect_error(bkma::error_kind::invalid_argument, "needs a number", [] { bkma::queue{"sycl:x"}; });
  expect_error(bkma::error_kind::invalid_argument, "is not a SYCL queue",
               [] { bkma::sycl_event(bkma::queue("cpu")); });
  if (sycl_queue_of(queue()).get_device().is_gpu()) {
    EXPECT_EQ(bkma::queue().backend(), bkma::backend::sycl);
  } else {
    expect_error(bkma::error_kind::device, "no SYCL GPU", [] { bkma::queue{"gpu"}; });
    EXPECT_EQ(bkma::queue().backend(), bkma::backend::cpu);
  }
}

}  // namespace sycl_operators
