#include "../support/devices.hpp"

namespace {

TEST(queue_test, names_choose_the_device) {
  EXPECT_EQ(bkma::queue("cpu").backend(), bkma::backend::cpu);
  EXPECT_EQ(bkma::queue("cpu:5").limits().units, 5);
  for (const char* name : {"tpu", "", "auto:1", "gpu:0"}) {
    expect_error(bkma::error_kind::invalid_argument, "unknown device", [&] { bkma::queue{name}; });
  }
  for (const char* name : {"cpu:", "cpu:0", "cpu:2x", "cpu:99999999999"}) {
    expect_error(bkma::error_kind::invalid_argument, "needs a number", [&] { bkma::queue{name}; });
  }
}

TEST(queue_test, a_back_end_that_is_not_built_in_names_its_preset) {
  expect_error(bkma::error_kind::device, "preset hip", [] { bkma::queue{"hip"}; });
  expect_error(bkma::error_kind::device, "preset sycl-dpcpp", [] { bkma::queue{"sycl:gpu"}; });
  expect_error(bkma::error_kind::device, "preset omp-gcc", [] { bkma::queue{"omp:0"}; });
}

TEST(queue_test, an_array_refuses_a_buffer_of_another_size) {
  bkma::array<int> x(bkma::queue("cpu"), {2, 3});
  expect_error(bkma::error_kind::invalid_argument, "has 6 elements",
               [&] { x.copy_from(std::vector<int>(5)); });
}

}  // namespace
