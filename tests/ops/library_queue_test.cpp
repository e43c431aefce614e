#include "built_in.hpp"

TEST(library_queue_test, an_absent_gpu_is_an_error_and_not_the_cpu) {
  expect_error(bkma::error_kind::device, "CUDA", [] { bkma::library_queue("cuda:999"); });
}
