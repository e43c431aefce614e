// Arrays that bkma cannot read, or that would dangle. See messages_test.py.
#include "../core/foreign_arrays.hpp"

#include <bkma/ops/built_in.hpp>
#include <bkma/pattern/for_each.hpp>

#include <Eigen/Core>

namespace cases {

extern const bkma::queue on;
extern const bkma::line_set<double> all;

template <class Accessor>
using with = mock::mdspan<double, mock::extents, mock::layout, Accessor>;

struct doubling {
  double access(double* data, std::size_t k) const { return 2 * data[k]; }
};

struct every_other : mock::default_accessor<double> {
  double& access(double* data, std::size_t k) const { return data[2 * k]; }
};

struct image {
  double* data() const;
  std::size_t size() const;
  std::size_t rows() const;
};

struct op {
  void operator()(auto& /*team*/, auto... /*arguments*/) const {}
};

void unreadable(with<doubling> doubled, with<every_other> spaced, image picture,
                Eigen::Matrix2d& matrix) {
  // error: an accessor of its own
  bkma::lines(doubled, 0);
  // error: an accessor of its own
  bkma::per_line(spaced);
  // error: shape or strides that bkma cannot read
  bkma::lines(picture, 0);
  // error: not an array in memory
  bkma::per_point(matrix + matrix);
}

void dangling(const bkma::view<float>& floats) {
  // error: this array is a temporary
  bkma::lines(std::vector<double>(3), 0);
  // error: this array is a temporary
  const bkma::coefficients weights = Eigen::Vector3d(1, 2, 1);

  const auto with_array = bkma::for_each_step(op{}, bkma::whole_line(std::array{1., 2., 1.}));
  // error: a plan refers to its arrays' memory
  bkma::make_plan(on, all, with_array);
  const auto with_eigen = bkma::for_each_step(op{}, bkma::per_line(Eigen::Vector2d(1, 2)));
  // error: a plan refers to its arrays' memory
  bkma::make_plan(on, all, {.chunk = 1}, with_eigen);
  // error: a plan refers to its arrays' memory
  bkma::make_plan(on, bkma::lines(std::array{1., 2.}, 0), bkma::cumsum{});
  // error: a plan refers to its arrays' memory
  bkma::make_plan(on, bkma::lines(std::array{1.F}, floats, 0), {.chunk = 1}, bkma::cumsum{});
}

void temporary_handles_are_planned(Eigen::Matrix2d& matrix, std::span<double> values) {
  bkma::make_plan(on, bkma::lines(matrix.row(0), 0), bkma::correlate1d{matrix.col(1)});
  bkma::make_plan(on, bkma::lines(values.first(2), 0), bkma::cumsum{});
  bkma::make_plan(on, bkma::lines(mock::kokkos_view{}, 0), bkma::cumsum{});
}

}  // namespace cases
