// The compiled operators of bkma::bkma, with each of their fields, from a host compiler.
#include "check.hpp"

namespace released {
namespace {

template <class Step>
values after(const bkma::queue& queue, const values& line, const Step& step) {
  bkma::array<double> x = array_of(queue, line);
  bkma::run(queue, bkma::lines(x, 0), step);
  return x.to_vector();
}

void check_filters(const bkma::queue& queue) {
  const values x{1, 2, 3, 4};
  CHECK(near(after(queue, x, bkma::correlate1d{.weights = {1, 0, 10}}), {21, 31, 42, 43}));
  CHECK(near(after(queue, x, bkma::convolve1d{.weights = {1, 0, 10}}), {12, 13, 24, 34}));
  const values weights{1, 0, 10};
  const bkma::correlate1d moved{.weights = weights, .outside = bkma::constant(5), .origin = 1};
  CHECK(near(after(queue, x, moved), {15, 25, 31, 42}));
  const bkma::convolve1d wrapped{.weights = weights, .outside = bkma::periodic, .origin = 1};
  CHECK(near(after(queue, x, wrapped), {13, 24, 31, 42}));
  // Programs may also give the fields by position.
  CHECK(near(after(queue, x, bkma::correlate1d{weights, bkma::mirror, 0}), {22, 31, 42, 33}));
}

void check_layer(const bkma::queue& queue) {
  const bkma::array<double> x(queue, {1, 2, 5}, values{1, 2, 3, 4, 5, 5, 4, 3, 2, 1});
  bkma::conv1d layer{.weight = bkma::coefficients({1, 10, 1, -1}, {2, 1, 2}),
                     .bias = bkma::coefficients{100, 0.5},
                     .stride = 2,
                     .pad_before = 2,
                     .pad_after = 1,
                     .dilation = 3,
                     .groups = 2,
                     .outside = bkma::constant(0),
                     .activation = bkma::activation::relu};
  CHECK(layer.output_shape(x.shape()) == bkma::dims{1, 2, 3});
  bkma::array<double> y(queue, {1, 2, 3});
  bkma::run(queue, bkma::lines(x, y, -1), layer);
  CHECK(holds(y, {120, 141, 103, 0, 3.5, 3.5}));
  layer.activation = bkma::activation::none;
  bkma::run(queue, bkma::lines(x, y, -1), layer);
  CHECK(holds(y, {120, 141, 103, -3.5, 3.5, 3.5}));
  layer.activation = bkma::activation::silu;
  bkma::run(queue, bkma::lines(x, y, -1), layer);
  const double gate = 1 / (1 + std::exp(-3.5));
  CHECK(holds(y, {120, 141, 103, -3.5 * (1 - gate), 3.5 * gate, 3.5 * gate}, 1e-6));
}

void check_shifts(const bkma::queue& queue) {
  // These are the samples of one cubic B-spline, times 48.
  const values bump{0, 8, 32, 8, 0, 0};
  CHECK(near(after(queue, bump, bkma::shift{.by = 0.5}), {0, 1, 23, 23, 1, 0}, 1e-10));
  CHECK(near(after(queue, bump, bkma::shift{.by = -1.0, .degree = 5}), {8, 32, 8, 0, 0, 0}, 1e-10));
  const bkma::shift linear{.by = 1.5,
                           .method = bkma::interpolation::lagrange,
                           .degree = 1,
                           .outside = bkma::constant(10),
                           .max_shift = 2};
  CHECK(near(after(queue, {2, 4, 6, 8}, linear), {10, 6, 3, 5}));
  const bkma::shift whole{2.0, bkma::interpolation::spline, 3, bkma::nearest};
  CHECK(near(after(queue, {2, 4, 6, 8}, whole), {2, 2, 2, 4}, 1e-6));

  CHECK(near(after(queue, {32, 8, 0, 0}, bkma::spline_filter1d{}), {48, 0, 0, 0}, 1e-10));
  const bkma::spline_filter1d quadratic{.order = 2, .outside = bkma::periodic};
  CHECK(near(after(queue, {6, 1, 0, 1}, quadratic), {8, 0, 0, 0}, 1e-10));
}

void check_solves(const bkma::queue& queue) {
  const bkma::solve_tridiagonal plain{.lower = 1.0, .diag = {4, 5, 6}, .upper = 2.0};
  CHECK(near(after(queue, {8, 17, 20}, plain), {1, 2, 3}));
  const bkma::solve_tridiagonal ring{.lower = 1.0, .diag = 4.0, .upper = 2.0, .periodic = true};
  CHECK(near(after(queue, {12, 15, 22, 21}, ring), {1, 2, 3, 4}));

  // The second line's matrix is singular, whatever rows are exchanged.
  bkma::array<double> x(queue, {2, 2}, values{2, 4, 1, 1});
  const bkma::array<double> diagonals(queue, {2, 2}, values{2, 2, 0, 0});
  bkma::array<std::int32_t> status(queue, {2});
  bkma::solve_tridiagonal singular{.lower = 0.0,
                                   .diag = diagonals,
                                   .upper = 0.0,
                                   .periodic = false,
                                   .check = false,
                                   .status = bkma::view(status.data(), {2})};
  bkma::run(queue, bkma::lines(x, 1), singular);
  const values solved = x.to_vector();
  CHECK(near(values{solved[0], solved[1]}, {1, 2}) && std::isnan(solved[2]));
  CHECK(holds(status, {0, 1}));
  singular.check = true;
  CHECK(error_of([&] { bkma::run(queue, bkma::lines(x, 1), singular); }) ==
        bkma::error_kind::zero_pivot);
}

void check_scans(const bkma::queue& queue) {
  const values x{8, 4, 2, 16};
  CHECK(near(after(queue, x, bkma::cumsum{}), {8, 12, 14, 30}));
  CHECK(near(after(queue, x, bkma::cumsum{.reverse = true}), {30, 22, 18, 16}));
  CHECK(near(after(queue, x, bkma::linear_recurrence{.a = 0.5}), {8, 8, 6, 19}));
  const bkma::linear_recurrence back{.a = {1, 2, 0.5, 9}, .reverse = true};
  CHECK(near(after(queue, x, back), {32, 24, 10, 16}));

  const bkma::coefficients sos({1, 1, 2, 1, -0.5, 0}, {1, 6});
  CHECK(near(after(queue, x, bkma::sosfilt{.sos = sos}), {8, 16, 30, 41}));
  bkma::array<double> leaving(queue, {1, 2});
  const bkma::sosfilt resumed{.sos = sos,
                              .zi = bkma::coefficients({8, 4}, {1, 2}),
                              .zf = bkma::view(leaving.data(), {1, 2})};
  CHECK(near(after(queue, x, resumed), {16, 24, 34, 43}));
  CHECK(holds(leaving, {41.5, 32}));
}

template <class T>
void check_element_type(const bkma::queue& queue) {
  bkma::array<T> x(queue, {2, 2}, std::vector<T>{T(1.0F), T(2.0F), T(3.0F), T(5.0F)});
  bkma::run(queue, bkma::lines(x, 0), bkma::cumsum{});
  bkma::run(queue, bkma::lines(x, 1), bkma::correlate1d{.weights = {1, 2, 0}});
  std::vector<float> found;
  for (const T value : x.to_vector()) found.push_back(static_cast<float>(value));
  CHECK(near(found, {3, 5, 12, 18}));
}

void check_plan(const bkma::queue& queue) {
  bkma::array<double> f(queue, {2, 4}, values{1, 2, 3, 4, 1, 2, 3, 4});
  bkma::array<double> shifts(queue, {2, 1}, values{1, -2});
  const bkma::shift step{.by = shifts, .degree = 5};
  const bkma::plan plan = bkma::make_plan(queue, bkma::lines(f, 1), step);
  CHECK(bkma::preview(queue, bkma::lines(f, 1), {}, step).scratch_bytes ==
        plan.summary().scratch_bytes);
  plan.run();
  CHECK(holds(f, {4, 1, 2, 3, 3, 4, 1, 2}, 1e-10));
  // Coefficients on the device are read in each run.
  shifts.copy_from(values{-1, 1});
  plan.run();
  CHECK(holds(f, {1, 2, 3, 4, 2, 3, 4, 1}, 1e-10));
}

}  // namespace
}  // namespace released

int main(int count, char** arguments) {
  using namespace released;
  const auto open = [](const char* device) { return bkma::library_queue(device); };
  return run_checks(count, arguments, open, [](const bkma::queue& queue) {
    CHECK(bkma::library_queue().backend() == bkma::library_queue("auto").backend());
    check_filters(queue);
    check_layer(queue);
    check_shifts(queue);
    check_solves(queue);
    check_scans(queue);
    check_element_type<float>(queue);
    check_element_type<bkma::float16>(queue);
    check_element_type<bkma::bfloat16>(queue);
    check_plan(queue);
  });
}
