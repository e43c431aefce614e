// Queues, arrays, plans and errors.
#pragma once

#include "maps.hpp"
#include "sweeps.hpp"
#include "teams.hpp"

#include <type_traits>

namespace released {

inline void check_queues() {
  const bkma::queue cpu("cpu:1");
  CHECK(cpu.backend() == bkma::backend::cpu && !cpu.name().empty());
  CHECK(!cpu.limits().gpu && cpu.limits().units == 1);
  CHECK(bkma::queue().backend() == bkma::queue("auto").backend());
  CHECK(error_of([] { const bkma::queue absent("cuda:99"); }) == bkma::error_kind::device);

  // Host memory serves as it is.
  values range{1, 2, 3, 4, 5};
  bkma::map(cpu, bkma::lines(range, 0), second_neighbours{}, bkma::periodic);
  cpu.wait();
  CHECK(near(range, {34, 45, 51, 12, 23}));
}

/// The interface that std::mdspan and Kokkos::View share, for a 2 by 3 matrix stored by columns.
struct by_columns {
  static constexpr std::size_t rank() { return 2; }
  std::size_t extent(std::size_t axis) const { return axis == 0 ? 2 : 3; }
  std::size_t stride(std::size_t axis) const { return axis == 0 ? 1 : 2; }
  double* memory;
};

struct like_mdspan : by_columns {
  double* data_handle() const { return memory; }
};

struct like_kokkos_view : by_columns {
  double* data() const { return memory; }
};

inline void check_arrays(const bkma::queue& queue) {
  static_assert(std::is_signed_v<bkma::index> && sizeof(bkma::index) == 8);
  bkma::array<double> from(queue, {2, 3}, values{1, 2, 3, 4, 5, 6});
  bkma::array<double> to(queue, {2, 3});
  CHECK(to.size() == 6 && to.shape()[0] == 2 && to.shape()[1] == 3);

  bkma::copy(queue, bkma::view(from.data() + 2, {2, 3}, {3, -1}), to);
  values copied(6);
  to.copy_to(copied);
  CHECK(near(copied, {3, 2, 1, 6, 5, 4}));

  const like_mdspan read{{from.data()}};
  bkma::copy(queue, read, to);
  CHECK(holds(to, {1, 3, 5, 2, 4, 6}));
  const like_kokkos_view written{{to.data()}};
  bkma::copy(queue, from, written);
  CHECK(holds(to, {1, 4, 2, 5, 3, 6}));

  const bkma::array<double> input = array_of(queue, {1, 2, 3, 4, 5});
  bkma::array<double> shorter(queue, {3});
  bkma::map(queue, bkma::lines(input, shorter, 0), second_neighbours{}, bkma::periodic);
  CHECK(holds(shorter, {34, 45, 51}) && holds(input, {1, 2, 3, 4, 5}));

  bkma::array<double> empty(queue, {0, 5});
  bkma::map(queue, bkma::lines(empty, 1), second_neighbours{}, bkma::periodic);
  CHECK(empty.to_vector().empty());
}

inline void check_numbers() {
  static_assert(sizeof(bkma::float16) == 2 && sizeof(bkma::bfloat16) == 2);
  static_assert(std::is_same_v<bkma::accumulator_t<bkma::float16>, float>);
  static_assert(std::is_same_v<bkma::accumulator_t<bkma::bfloat16>, float>);
  static_assert(std::is_same_v<bkma::accumulator_t<double>, double>);
  CHECK(static_cast<float>(bkma::float16(0.1F)) == 0.0999755859375F);
  CHECK(static_cast<float>(bkma::bfloat16(0.1F)) == 0.10009765625F);
  CHECK(near(values{bkma::logistic(std::log(3.0)), bkma::logistic(0.0F)}, {0.75, 0.5}, 1e-6));
}

inline void check_steps(const bkma::queue& queue) {
  bkma::array<double> f = array_of(queue, {1, 2, 3, 4, 5});
  const bkma::plan plan =
      bkma::make_plan(queue, bkma::lines(f, 0), bkma::map_step(second_neighbours{}, bkma::periodic),
                      bkma::sweep_step(running_maximum{}, bkma::forward),
                      bkma::for_each_step(relative_rank{}, bkma::scratch<int>(5)));
  CHECK(holds(f, {1, 2, 3, 4, 5}));
  CHECK(plan.queue().backend() == queue.backend() && !to_string(plan.summary()).empty());
  plan.run();
  CHECK(holds(f, {1. / 18, 2. / 18, 5. / 18, 5. / 18, 5. / 18}));

  // A plan refers to memory, and not to the values that it held.
  f.copy_from(values{5, 4, 3, 2, 1});
  plan.run();
  CHECK(holds(f, {3. / 19, 3. / 19, 3. / 19, 5. / 19, 5. / 19}));
}

inline void check_options(const bkma::queue& queue) {
  constexpr std::size_t n = 3000;
  values line(n);
  values expected(n);
  for (std::size_t i = 0; i < n; ++i) line[i] = static_cast<double>(i * i % 101);
  for (std::size_t i = 0; i < n; ++i) expected[i] = line[(i + n - 2) % n] + 10 * line[(i + 2) % n];
  const auto step = bkma::map_step(second_neighbours{}, bkma::periodic);
  for (const bkma::schedule forced :
       {bkma::schedule::tiled, bkma::schedule::streamed, bkma::schedule::spilled}) {
    const bkma::plan_options options{.scratch_budget = 1 << 28,
                                     .schedule = forced,
                                     .columns = 0,
                                     .slabs = 0,
                                     .lanes = 0,
                                     .chunk = 0,
                                     .stages = 0,
                                     .segments = 0};
    bkma::array<double> f = array_of(queue, line);
    const auto foreseen = bkma::preview(queue, bkma::lines(f, 0), options, step);
    const bkma::plan plan = bkma::make_plan(queue, bkma::lines(f, 0), options, step);
    plan.run();
    CHECK(holds(f, expected));
    CHECK(plan.summary().schedule == forced);
    CHECK(plan.summary().scratch_bytes == foreseen.scratch_bytes);
    CHECK(foreseen.scratch_bytes <= options.scratch_budget);
  }
}

inline void check_errors(const bkma::queue& queue) {
  static_assert(std::is_base_of_v<std::exception, bkma::error>);
  bkma::array<double> f = array_of(queue, {1, 2, 3, 4, 5});
  const auto along = [&](auto& array, int axis) {
    return error_of(
        [&] { bkma::map(queue, bkma::lines(array, axis), second_neighbours{}, bkma::periodic); });
  };
  const auto overlapping = bkma::view(f.data(), {2, 4}, {1, 1});
  CHECK(along(f, 1) == bkma::error_kind::invalid_argument);
  CHECK(along(overlapping, 1) == bkma::error_kind::invalid_argument);
  CHECK(holds(f, {1, 2, 3, 4, 5}));
  CHECK(error_of([&] { const bkma::array<double> huge(queue, {bkma::index{1} << 50}); }) ==
        bkma::error_kind::out_of_memory);
}

}  // namespace released
