#include "foreign_arrays.hpp"

#include "../support/devices.hpp"

#include <Eigen/Core>
#include <unsupported/Eigen/CXX11/Tensor>

namespace foreign_arrays {

using bkma::dims;
using bkma::error_kind;

template <class Array>
void expect_view(Array&& array, const void* data, const dims& shape, const dims& strides) {
  const auto seen = bkma::view_of(std::forward<Array>(array));
  EXPECT_EQ(seen.data(), data);
  EXPECT_EQ(to_string(seen.shape()), to_string(shape));
  EXPECT_EQ(to_string(seen.strides()), to_string(strides));
}

TEST(foreign_arrays_test, eigen_gives_its_shape_and_strides) {
  Eigen::MatrixXd m(3, 4);
  expect_view(m, m.data(), {3, 4}, {1, 3});
  expect_view(m.row(1), &m(1, 0), {4}, {3});
  expect_view(m.col(2), &m(0, 2), {3}, {1});
  expect_view(m.block(1, 1, 2, 3), &m(1, 1), {2, 3}, {1, 3});
  expect_view(m.transpose(), m.data(), {4, 3}, {3, 1});
  expect_view(m.diagonal(), m.data(), {3}, {4});
  expect_view(m.array().row(2), &m(2, 0), {4}, {3});
  const Eigen::Ref<const Eigen::MatrixXd> top = m.topRows(2);
  expect_view(top, m.data(), {2, 4}, {1, 3});
  using by_rows = Eigen::Matrix<double, 2, 2, Eigen::RowMajor>;
  expect_view(Eigen::Map<by_rows, 0, Eigen::Stride<6, 2>>(m.data()), m.data(), {2, 2}, {6, 2});
}

TEST(foreign_arrays_test, eigen_tensors_give_theirs) {
  Eigen::Tensor<float, 3> t(2, 3, 4);
  t.setZero();
  expect_view(t, t.data(), {2, 3, 4}, {1, 2, 6});
  using by_rows = Eigen::Tensor<float, 3, Eigen::RowMajor>;
  expect_view(Eigen::TensorMap<by_rows>(t.data(), 2, 3, 4), t.data(), {2, 3, 4}, {12, 4, 1});
}

TEST(foreign_arrays_test, coefficients_take_eigen_arrays) {
  const Eigen::MatrixXf m = Eigen::MatrixXf::Zero(3, 4);
  const bkma::coefficients row = m.row(1);
  expect_view(std::get<bkma::view<const float>>(row.values()), &m(1, 0), {4}, {3});
}

TEST(foreign_arrays_test, an_mdspan_follows_its_layout) {
  using mdspan = mock::mdspan<double, mock::extents>;
  double values[8] = {};
  expect_view(mdspan{{}, values}, values, {2, 3}, {1, 2});
  expect_view(mdspan{{}, values, {.origin = 2}}, values + 2, {2, 3}, {1, 2});
  expect_error(error_kind::invalid_argument, "has no strides",
               [&] { bkma::view_of(mdspan{{}, values, {.strided = false}}); });
}

TEST(foreign_arrays_test, a_kokkos_view_is_taken_whatever_its_handle) {
  const mock::kokkos_view counted{{}, std::make_shared<double[]>(6)};
  expect_view(counted, counted.data(), {2, 3}, {1, 2});
}

struct spaced_mdspan : mock::column_major {
  double* data_handle() const { return values; }
  const spaced_mdspan& accessor() const { return *this; }
  double& access(double* data, std::size_t k) const { return data[k * step]; }

  double* values;
  std::size_t step;
};

TEST(foreign_arrays_test, an_accessor_that_cannot_be_judged_by_its_type_is_tried) {
  double values[12] = {};
  expect_view(spaced_mdspan{{}, values, 1}, values, {2, 3}, {1, 2});
  expect_error(error_kind::invalid_argument, "accessor moves its elements",
               [&] { bkma::view_of(spaced_mdspan{{}, values, 2}); });
}

struct hidden_stride {
  double* data() const { return values; }
  static std::size_t size() { return 3; }
  double& operator[](std::size_t k) const { return values[k * step]; }

  double* values;
  std::size_t step;
};

struct shaped_vector : std::vector<double> {
  const std::vector<int>& shape() const { return extents; }
  std::vector<int> extents;
};

TEST(foreign_arrays_test, other_arrays_must_be_one_dense_run) {
  double values[6] = {};
  expect_view(hidden_stride{values, 1}, values, {3}, {1});
  expect_error(error_kind::invalid_argument, "not one dense run",
               [&] { bkma::view_of(hidden_stride{values, 2}); });
  shaped_vector shaped{std::vector<double>(6), {6}};
  expect_view(shaped, shaped.data(), {6}, {1});
  shaped.extents = {2, 3};
  expect_error(error_kind::invalid_argument, "not one dense run", [&] { bkma::view_of(shaped); });
}

struct add_to_line {
  BKMA_FN void operator()(auto& team, bkma::span<double> line,
                          bkma::span<const double> terms) const {
    team.loop(line.size(), [&](bkma::index i) { line[i] += terms[i]; });
  }
};

TEST(foreign_arrays_test, a_row_is_updated_with_a_temporary_operand) {
  Eigen::Matrix2d m{{1, 2}, {3, 4}};
  bkma::for_each(bkma::queue("cpu"), bkma::lines(m.row(0), 0), add_to_line{},
                 bkma::whole_line(std::array{10., 20.}));
  EXPECT_EQ(m, (Eigen::Matrix2d{{11, 22}, {3, 4}}));
}

// AddressSanitizer would report either temporary if it were not kept.
TEST(foreign_arrays_test, lines_and_steps_keep_their_temporaries) {
  std::array<double, 2> sums{};
  const auto lines = bkma::lines(std::array{1., 2.}, sums, 0);
  const auto step = bkma::for_each_step(add_to_line{}, bkma::whole_line(Eigen::Vector2d(10, 20)));
  bkma::run(bkma::queue("cpu"), lines, step);
  EXPECT_EQ(sums, (std::array{11., 22.}));
}

}  // namespace foreign_arrays
