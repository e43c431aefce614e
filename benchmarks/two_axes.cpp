// bkma-two-axes DEVICE: a separable filter of 5 by 5 taps on 512 MiB of images, as one call with
// `along` and as a call for each axis. It prints a Markdown table of shares of a copy.
#include "measure/timing.hpp"

#include <bkma/bkma.hpp>

#include <cstdio>
#include <random>

namespace {

using bkma::index;

template <class T>
void measure(const bkma::queue& on, const char* type, index rows, index columns) {
  const index bytes = index{1} << 29;
  const bkma::dims shape{bytes / index{sizeof(T)} / rows / columns, rows, columns};
  bkma::array<T> together(on, shape);
  std::vector<T> values(static_cast<std::size_t>(together.size()));
  std::minstd_rand random(static_cast<unsigned>(rows));
  for (T& value : values) value = static_cast<T>(random() % 1000) / 1000;
  together.copy_from(values);
  bkma::array<T> apart(on, shape, values);

  const auto blur = bkma::map_step(bkma::stencil(T(0.0625), T(0.25), T(0.375), T(0.25), T(0.0625)),
                                   bkma::reflect);
  const bkma::plan both = bkma::make_plan(on, bkma::lines(together, 1), blur, bkma::along(2, blur));
  const bkma::plan down = bkma::make_plan(on, bkma::lines(apart, 1), blur);
  const bkma::plan across = bkma::make_plan(on, bkma::lines(apart, 2), blur);
  const auto one_by_one = [&] {
    down.run();
    across.run();
  };
  both.run();
  one_by_one();
  together.copy_to(values);
  if (!std::ranges::equal(values, apart.to_vector(),
                          [](T a, T b) { return std::abs(a - b) < 1e-5; }))
    throw std::runtime_error("the two ways differ");

  const double in_one = bkma::bench::median_seconds(on, [&] { both.run(); });
  const double in_two = bkma::bench::median_seconds(on, one_by_one);
  const double copy = bkma::bench::median_seconds(on, [&] {
    bkma::bench::plain_copy(on, apart.data(), together.data(), apart.size() * index{sizeof(T)});
  });
  std::printf("| %d x %d, %s | %d | %.2f | %.2f |\n", static_cast<int>(rows),
              static_cast<int>(columns), type, static_cast<int>(both.summary().passes),
              copy / in_one, copy / in_two);
}

}  // namespace

int main(int argc, char** argv) try {
  const bkma::queue on(argc > 1 ? argv[1] : "auto");
  std::printf("%s\n\n| image | passes | with `along` | apart |\n|---|---|---|---|\n",
              on.name().c_str());
  for (const auto& [rows, columns] : {std::pair{28, 28}, {90, 70}, {128, 128}, {200, 230}}) {
    measure<float>(on, "FP32", rows, columns);
    measure<double>(on, "FP64", rows, columns);
  }
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "bkma-two-axes: %s\n", failure.what());
  return 1;
}
