// What is particular to the C interface: its handles, memory and errors. fortran_test.f90 calls
// each operator through it.
#include <bkma.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace {

class c_test : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (bkma_queue_create(GetParam(), &queue) == BKMA_DEVICE_ERROR)
      GTEST_SKIP() << bkma_error_message();
    ASSERT_EQ(bkma_steps_create(&steps), BKMA_OK);
  }

  void TearDown() override {
    bkma_plan_destroy(plan);
    bkma_steps_destroy(steps);
    bkma_queue_destroy(queue);
  }

  bkma_array on_device(const std::vector<double>& values) const {
    const int64_t count = std::ssize(values);
    void* memory = nullptr;
    EXPECT_EQ(bkma_allocate(queue, 8 * count, &memory), BKMA_OK);
    EXPECT_EQ(bkma_copy_to_device(queue, memory, values.data(), 8 * count), BKMA_OK);
    return bkma_dense(memory, BKMA_FLOAT64, BKMA_ON_DEVICE, 1, &count);
  }

  std::vector<double> on_host(const bkma_array& array) const {
    std::vector<double> values(static_cast<std::size_t>(array.shape[0]));
    EXPECT_EQ(bkma_copy_to_host(queue, values.data(), array.data, 8 * array.shape[0]), BKMA_OK);
    return values;
  }

  static bkma_array copied(const std::vector<double>& values) {
    const int64_t count = std::ssize(values);
    return bkma_dense(values.data(), BKMA_FLOAT64, BKMA_COPIED, 1, &count);
  }

  static void expect_error(bkma_status found, const char* words,
                           bkma_status expected = BKMA_INVALID_ARGUMENT) {
    EXPECT_EQ(found, expected) << words;
    EXPECT_NE(std::string(bkma_error_message()).find(words), std::string::npos)
        << bkma_error_message();
  }

  bkma_queue* queue = nullptr;
  bkma_steps* steps = nullptr;
  bkma_plan* plan = nullptr;
};

INSTANTIATE_TEST_SUITE_P(on, c_test, testing::Values("cpu", "gpu"),
                         [](const auto& each) { return std::string(each.param); });

TEST_P(c_test, a_filter_and_a_solve_take_one_trip_and_run_on_other_arrays) {
  const std::vector<double> weights{1, 4, 1};
  const bkma_array both = copied(weights);
  ASSERT_EQ(bkma_add_correlate1d(steps, &both, BKMA_PERIODIC, 0, 0), BKMA_OK);
  ASSERT_EQ(bkma_add_solve_banded(steps, 1, 1, &both, BKMA_RING), BKMA_OK);
  const std::vector<double> values{3, 1, 4, 1, 5, 9, 2, 6};
  const bkma_array planned[] = {on_device(std::vector<double>(8)),
                                on_device(std::vector<double>(8))};
  const bkma_array others[] = {on_device(values), on_device(std::vector<double>(8))};
  ASSERT_EQ(bkma_plan_create(queue, &planned[0], &planned[1], -1, steps, &plan), BKMA_OK);
  ASSERT_EQ(bkma_plan_run(plan, &others[0], &others[1]), BKMA_OK);
  EXPECT_NE(std::string(bkma_plan_summary(plan)).find("1.00 through memory"), std::string::npos);
  for (std::size_t k = 0; const double value : on_host(others[1]))
    EXPECT_NEAR(value, values[k++], 1e-14);
  expect_error(bkma_plan_run(plan, &others[0], nullptr), "a separate input and output");
}

TEST_P(c_test, strides_may_be_negative) {
  const bkma_array x = on_device({1, 2, 3});
  bkma_array reversed = x;
  reversed.data = static_cast<double*>(x.data) + 2;
  reversed.strides[0] = -1;
  ASSERT_EQ(bkma_add_cumsum(steps, 0), BKMA_OK);
  ASSERT_EQ(bkma_run(queue, &reversed, nullptr, 0, steps), BKMA_OK);
  EXPECT_EQ(on_host(x), (std::vector<double>{6, 5, 3}));
}

TEST_P(c_test, bad_arguments_are_named_before_any_write) {
  const bkma_array x = on_device({1, 2, 3});
  const auto run_changed = [&](const auto& change) {
    bkma_array changed = x;
    change(changed);
    return bkma_run(queue, &changed, nullptr, 0, steps);
  };
  expect_error(bkma_run(queue, &x, nullptr, 0, steps), "empty");
  expect_error(bkma_add_correlate1d(steps, &x, 9, 0, 0), "boundary is 9");
  expect_error(bkma_add_correlate1d(steps, nullptr, 0, 0, 0), "weights is null");
  expect_error(bkma_add_solve_tridiagonal(steps, &x, &x, &x, BKMA_TRANSPOSED), "flags is 4");
  const std::vector<double> zeros(3);
  const bkma_array singular = copied(zeros);
  ASSERT_EQ(bkma_add_solve_banded(steps, 1, 1, &singular, 0), BKMA_OK);
  expect_error(bkma_run(queue, &x, nullptr, 0, steps), "row 0", BKMA_ZERO_PIVOT);
  expect_error(bkma_run(nullptr, &x, nullptr, 0, steps), "queue is null");
  expect_error(bkma_run(queue, nullptr, &x, 0, steps), "input is null");
  expect_error(bkma_run(queue, &x, nullptr, 1, steps), "axis 1");
  expect_error(run_changed([](bkma_array& a) { a.rank = 9; }), "rank 9");
  expect_error(run_changed([](bkma_array& a) { a.type = 0; }), "real numbers");
  expect_error(run_changed([](bkma_array& a) { a.type = BKMA_FLOAT16; }), "16 bits");
  expect_error(run_changed([](bkma_array& a) { a.data = nullptr; }), "data of input is null");
  expect_error(run_changed([](bkma_array& a) { a.shape[0] = -1; }), "negative");
  expect_error(run_changed([](bkma_array& a) { a.memory = BKMA_COPIED; }), "BKMA_ON_DEVICE");
  EXPECT_EQ(on_host(x), (std::vector<double>{1, 2, 3}));

  void* memory = nullptr;
  expect_error(bkma_allocate(queue, int64_t{1} << 57, &memory), "bytes", BKMA_OUT_OF_MEMORY);
  EXPECT_EQ(bkma_release(queue, x.data), BKMA_OK);
  expect_error(bkma_release(queue, x.data), "has been released");
}

TEST_P(c_test, the_default_stream_serves_only_if_there_is_a_card) {
  bkma_queue* of_card = nullptr;
  bkma_queue* on_stream = nullptr;
  const bool has_card = bkma_queue_create("cuda", &of_card) == BKMA_OK ||
                        bkma_queue_create("hip", &of_card) == BKMA_OK;
  EXPECT_EQ(bkma_queue_on_stream(nullptr, 0, &on_stream), has_card ? BKMA_OK : BKMA_DEVICE_ERROR);
  EXPECT_STREQ(bkma_queue_name(on_stream), bkma_queue_name(of_card));
  EXPECT_EQ(bkma_c_version() / 1000, BKMA_C_VERSION_MAJOR);
  bkma_queue_destroy(of_card);
  bkma_queue_destroy(on_stream);
}

}  // namespace
