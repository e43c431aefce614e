// The arrays of the real Kokkos, and the real mdspan. `.ci/run kokkos` builds this.
#include <gtest/gtest.h>
#include <bkma/kokkos.hpp>

// Later versions of Kokkos include their own copy of mdspan's reference implementation.
#if KOKKOS_VERSION >= 40400
namespace reference = Kokkos;
#else
#include <experimental/mdspan>
namespace reference = std::experimental;
#endif

namespace {

struct add_up {
  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double& sum, double x, bkma::index /*i*/) const { return sum += x; }
};

/// Sums along the second axis of `part`, which lies in `whole`, and expects nothing else to change.
template <class Whole, class Part, class At>
void check_sums(const Whole& whole, const Part& part, const At& at) {
  for (std::size_t k = 0; k < whole.span(); ++k) whole.data()[k] = static_cast<double>(k * k % 13);
  const std::vector<double> old(whole.data(), whole.data() + whole.span());
  std::vector<double> expected = old;
  const auto place = [&](std::size_t i, std::size_t j) {
    return static_cast<std::size_t>(&at(part, i, j) - whole.data());
  };
  for (std::size_t i = 0; i < part.extent(0); ++i) {
    for (std::size_t j = 1; j < part.extent(1); ++j)
      expected[place(i, j)] += expected[place(i, j - 1)];
  }
  bkma::sweep(bkma::kokkos_queue(Kokkos::DefaultHostExecutionSpace()), bkma::lines(part, 1),
              add_up{}, bkma::forward);
  EXPECT_NE(expected, old);
  EXPECT_EQ(std::vector<double>(whole.data(), whole.data() + whole.span()), expected);
}

const auto by_call = [](const auto& array, std::size_t i, std::size_t j) -> double& {
  return array(i, j);
};

template <class Layout>
void check_views() {
  const Kokkos::View<double**, Layout, Kokkos::HostSpace> padded(
      Kokkos::view_alloc(std::string("padded"), Kokkos::AllowPadding), 37, 41);
  check_sums(padded, padded, by_call);
  const Kokkos::View<double** [3], Layout, Kokkos::HostSpace> cube("cube", 6, 7);
  check_sums(cube, Kokkos::subview(cube, std::pair(1, 5), Kokkos::ALL(), 2), by_call);
  check_sums(cube, Kokkos::subview(cube, Kokkos::ALL(), 3, std::pair(1, 3)), by_call);
}

TEST(real_arrays_test, views_and_subviews_of_both_layouts) {
  check_views<Kokkos::LayoutLeft>();
  check_views<Kokkos::LayoutRight>();
}

TEST(real_arrays_test, kokkos_complex_numbers_are_elements_and_coefficients) {
  using number = Kokkos::complex<double>;
  const Kokkos::View<number*, Kokkos::HostSpace> x("x", 2);
  x(0) = x(1) = number(1, 1);
  const bkma::queue host = bkma::kokkos_queue(Kokkos::DefaultHostExecutionSpace());
  bkma::run(host, bkma::lines(x, 0), bkma::linear_recurrence{number(0, 1)});
  EXPECT_EQ(x(1), number(0, 2));
}

TEST(real_arrays_test, a_constant_view_is_an_input) {
  const Kokkos::View<double*, Kokkos::HostSpace> x("x", 3);
  const Kokkos::View<double*, Kokkos::HostSpace> y("y", 3);
  Kokkos::deep_copy(x, 2.0);
  const Kokkos::View<const double*, Kokkos::HostSpace> constant = x;
  bkma::sweep(bkma::queue("cpu"), bkma::lines(constant, y, 0), add_up{}, bkma::forward);
  EXPECT_EQ(y(2), 6);
}

TEST(real_arrays_test, an_mdspan_and_a_part_of_it) {
  const Kokkos::View<double**, Kokkos::HostSpace> memory("memory", 5, 8);
  const reference::mdspan<double, reference::dextents<std::size_t, 2>, reference::layout_left> all(
      memory.data(), 8, 5);
  const auto by_index = [](const auto& array, std::size_t i, std::size_t j) -> double& {
    return array[std::array{i, j}];
  };
  check_sums(memory, all, by_index);
  check_sums(memory, reference::submdspan(all, std::tuple(2, 7), std::tuple(1, 4)), by_index);
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
