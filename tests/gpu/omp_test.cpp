// That OpenMP's regions run on the device, and take the caller's memory there.
#include "operators.hpp"

class omp_test : public on_device {};
INSTANTIATE_TEST_SUITE_P(on, omp_test, testing::Values("omp"),
                         [](const auto& each) { return each.param; });

namespace omp_operators {

struct on_the_host {
  BKMA_FN int operator()(auto /*old*/, bkma::index /*i*/) const { return omp_is_initial_device(); }
};

TEST_P(omp_test, an_operator_finds_itself_on_the_device) {
  for (const bkma::queue& on : {queue(), bkma::queue("cpu")}) {
    bkma::array<int> x(on, {1000}, std::vector<int>(1000, 7));
    bkma::map(on, bkma::lines(x, 0), on_the_host{}, bkma::periodic);
    EXPECT_EQ(x.to_vector(), std::vector<int>(1000, on.backend() == bkma::backend::cpu ? 1 : 0));
  }
}

TEST_P(omp_test, a_mapped_array_is_updated_on_the_device) {
  std::vector<double> values{1, 2, 4};
  double* x = values.data();
#pragma omp target data map(tofrom : x[ : 3]) use_device_ptr(x)
  bkma::map(queue(), bkma::lines(bkma::view(x, {3}), 0), gpu_operators::add_one_to_previous{},
            bkma::periodic);
  EXPECT_EQ(values, (std::vector<double>{5, 2, 3}));
}

// This one needs no device: OpenMP numbers the host as one more.
TEST(omp_region_test, a_region_on_the_host_is_an_error_and_runs_nothing) {
  expect_error(bkma::error_kind::device, "ran on the host",
               [] { bkma::detail::omp_target::probe_limits(omp_get_initial_device()); });
}

}  // namespace omp_operators
