// Users' operators along the axes of an array on a process grid.
#include "split_case.hpp"

namespace split_cases {

/// Uses all that an operator can know of where it is.
struct far_difference {
  struct on_line {
    BKMA_FN double operator()(auto old, index i) const {
      return old[i - side] - old[i + side] / 2 + old[i] / 4 +
             static_cast<double>(i + label) / static_cast<double>(old.size());
    }

    index side;
    index label;
  };

  BKMA_FN on_line prepare(bkma::line_info line) const {
    return {reach, line.number() % 5 + 3 * line.coordinate(0) + line.size()};
  }

  index reach;
};

struct push {
  static constexpr index reach = 1;
  BKMA_FN double operator()(auto old, index i, bkma::line<double> force, double& speed) const {
    speed += old[i - 1] - old[i + 1] / 2 + force[i + 3];
    return old[i] + speed;
  }
};

/// Cannot be cut into pieces.
struct saturate {
  BKMA_FN double start(bkma::line_info line) const {
    return 0.01 * static_cast<double>(line.number());
  }
  BKMA_FN double step(double& h, double x, index i, double& steps) const {
    steps += static_cast<double>(i);
    return h = std::tanh(h + x);
  }
  BKMA_FN void finish(double h, double& last) const { last = h; }
};

/// Its pieces do not commute.
struct ring_recurrence {
  using affine = bkma::affine<double>;

  BKMA_FN double start() const { return 0; }
  BKMA_FN double advance(double h, affine piece) const { return piece(h); }
  BKMA_FN affine combine(affine first, affine second) const {
    return {second.scale * first.scale, second(first.shift)};
  }
  BKMA_FN double step(double& h, double x, index /*i*/, double a) const { return h = a * h + x; }
  BKMA_FN affine summarise(double x, index /*i*/, double a) const { return {a, x}; }
  BKMA_FN double close(affine whole) const { return whole.shift / (1 - whole.scale); }
};

struct place_of_peak {
  struct found {
    double peak;
    index place;
  };

  BKMA_FN found start() const { return {-HUGE_VAL, -1}; }
  BKMA_FN void step(found& so_far, double x, index i) const { so_far = combine(so_far, {x, i}); }
  BKMA_FN found combine(const found& first, const found& second) const {
    return second.peak > first.peak ? second : first;
  }
  BKMA_FN void finish(const found& all, double& place) const {
    place = static_cast<double>(all.place);
  }
};

struct reversed {
  BKMA_FN double operator()(auto old, index i) const { return old[old.size() - 1 - i]; }
};

TEST(split_array_test, a_map_has_any_reach_and_boundary) {
  for_split_cases(1, 40, [](const split_case& given, dice& random) {
    const index reach = given.length() < 40 ? random.between(0, 70) : random.between(0, 4);
    given.check(random, bkma::map_step(far_difference{reach}, random.boundary()));
  });
}

TEST(split_array_test, operands_have_the_block_s_points_or_the_line_s) {
  for_split_cases(2, 12, [](const split_case& given, dice& random) {
    const index size = size_of(given.shape);
    auto f = given.make(random.numbers(size));
    auto speed = given.make(random.numbers(size));
    auto force = given.make(random.numbers(size), given.length());
    const auto outside = random.boundary();
    bkma::map(own_queue(), given.lines_of(f), push{}, outside,
              bkma::neighbours(force.local, bkma::periodic), bkma::point_update(speed.local));
    bkma::map(own_queue(), bkma::lines(f.whole, given.axis), push{}, outside,
              bkma::neighbours(force.whole, bkma::periodic), bkma::point_update(speed.whole));
    given.expect_alike(f);
    given.expect_alike(speed);
  });
}

TEST(split_array_test, a_sweep_that_cannot_combine_is_relayed) {
  for_split_cases(3, 12, [](const split_case& given, dice& random) {
    auto f = given.make(random.numbers(size_of(given.shape)));
    auto steps = given.make(random.numbers(size_of(given.shape)));
    auto last = given.make(random.numbers(given.line_count()), 1);
    bkma::sweep(own_queue(), given.lines_of(f), saturate{}, bkma::backward,
                bkma::point_update(steps.local), bkma::line_output(last.local));
    bkma::sweep(own_queue(), bkma::lines(f.whole, given.axis), saturate{}, bkma::backward,
                bkma::point_update(steps.whole), bkma::line_output(last.whole));
    for (auto* each : {&f, &steps, &last}) given.expect_alike(*each);
  });
}

TEST(split_array_test, a_closed_sweep_and_a_reduce_trade_summaries) {
  for_split_cases(4, 16, [](const split_case& given, dice& random) {
    std::vector<double> values = random.numbers(size_of(given.shape));
    if (random.between(0, 2) == 0) values.back() = NAN;
    auto f = given.make(values);
    auto a = given.make(random.numbers(size_of(given.shape), 0.5, 0.9));
    auto place = given.make(random.numbers(given.line_count()), 1);
    const auto run = [](const auto& lines, const bkma::view<double>& factors,
                        const bkma::view<double>& places) {
      bkma::run(own_queue(), lines,
                bkma::sweep_step(ring_recurrence{}, bkma::backward, bkma::per_point(factors)),
                bkma::reduce_step(place_of_peak{}, bkma::line_output(places)));
    };
    run(given.lines_of(f), a.local, place.local);
    run(bkma::lines(f.whole, given.axis), bkma::view_of(a.whole), bkma::view_of(place.whole));
    given.expect_alike(f);
    given.expect_alike(place);
  });
}

TEST(split_array_test, only_halos_are_sent) {
  const bkma::mpi::process_grid grid(MPI_COMM_WORLD, {1, world().ranks});
  const bkma::mpi::split_array<double> f(grid, own_queue(), {50, 61});
  EXPECT_EQ(f.shape(), (dims{50, 61}));
  EXPECT_EQ(f.own_block(1).first, bkma::mpi::even_block(61, world().rank, world().ranks).first);
  for (const int axis : {0, 1})
    bkma::map(own_queue(), bkma::lines(f, axis), far_difference{3}, bkma::periodic);
  EXPECT_EQ(grid.bytes_sent(), world().ranks == 1 ? 0 : 50 * 2 * 3 * 8);
}

TEST(split_array_test, a_cartesian_communicator_splits_the_axes_that_are_named) {
  int extents[2] = {};
  const int periods[2] = {};
  MPI_Dims_create(world().ranks, 2, extents);
  MPI_Comm cartesian = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 2, extents, periods, 1, &cartesian);
  int own[2] = {};
  MPI_Cart_coords(cartesian, bkma::mpi::place_in(cartesian).rank, 2, own);
  const auto grid = bkma::mpi::process_grid::of_cartesian(cartesian, {2, 0});
  expect_error("must differ", [&] { bkma::mpi::process_grid::of_cartesian(cartesian, {1, 1}); });
  MPI_Comm_free(&cartesian);
  EXPECT_EQ((dims{grid.ranks(0), grid.ranks(1), grid.ranks(2)}), (dims{extents[1], 1, extents[0]}));
  EXPECT_EQ((dims{grid.coordinate(0), grid.coordinate(2)}), (dims{own[1], own[0]}));

  bkma::array<double> ones(own_queue(), {1, 1, 2}, std::vector{1.0, 1.0});
  bkma::run(own_queue(), bkma::lines(bkma::mpi::split_view(grid, bkma::view_of(ones)), -1),
            bkma::cumsum{});
  EXPECT_EQ(ones.to_vector(), (std::vector{2.0 * own[0] + 1, 2.0 * own[0] + 2}));
  expect_error("not a Cartesian", [] { bkma::mpi::process_grid::of_cartesian(MPI_COMM_WORLD); });
}

TEST(split_array_test, a_grid_that_does_not_fit_is_refused) {
  for (const dims& ranks : {dims{world().ranks, 2}, dims{0}, dims{-1, -world().ranks}})
    expect_error("does not fit", [&] { bkma::mpi::process_grid(MPI_COMM_WORLD, ranks); });
}

class several_ranks_test : public testing::Test {
 protected:
  void SetUp() override {
    if (world().ranks == 1) GTEST_SKIP() << "it needs several ranks";
  }

  std::vector<double> before{1, 2, 3, 4, 5, 6};
  bkma::array<double> memory{own_queue(), {2, 3}, before};
  bkma::mpi::process_grid grid{MPI_COMM_WORLD, {1, world().ranks}};
  bkma::mpi::split_view<double> f{grid, bkma::view_of(memory)};
};

TEST_F(several_ranks_test, a_mistake_on_one_rank_is_an_error_on_all_before_any_write) {
  const bool errs = world().rank == 1;
  const auto lines = bkma::lines(f, 1);
  expect_error("different process grids", [&] {
    bkma::mpi::process_grid(MPI_COMM_WORLD, errs ? dims{world().ranks} : dims{1, world().ranks});
  });
  expect_error("do not line up",
               [&] { bkma::mpi::split_view(grid, bkma::view(memory.data(), {errs ? 1 : 2, 3})); });
  expect_error("different shapes",
               [&] { bkma::mpi::split_array<double>(grid, own_queue(), {errs ? 1 : 2, 9}); });
  expect_error("differ in their steps", [&] {
    bkma::map(own_queue(), lines, far_difference{1}, errs ? bkma::nearest : bkma::periodic);
  });
  expect_error("does not broadcast", [&] {
    bkma::run(own_queue(), lines, bkma::linear_recurrence{std::vector<double>(errs ? 2 : 3)});
  });
  EXPECT_EQ(memory.to_vector(), before);
}

TEST_F(several_ranks_test, what_needs_whole_lines_is_refused_before_any_write) {
  const auto lines = bkma::lines(f, 1);
  bkma::array<double> other(own_queue(), {2, 3});
  bkma::array<double> speed(own_queue(), {2, 3});
  expect_error("no bounded reach",
               [&] { bkma::map(own_queue(), lines, reversed{}, bkma::nearest); });
  expect_error("give it all", [&] {
    bkma::map(own_queue(), lines, push{}, bkma::nearest, bkma::neighbours(other, bkma::nearest),
              bkma::point_update(speed));
  });
  expect_error("works on whole lines", [&] {
    const bkma::view for_each_line(other.data(), {2, 1});
    bkma::run(own_queue(), lines, bkma::solve_tridiagonal{1.0, for_each_line, 1.0});
  });
  expect_error("row exchanges", [&] {
    bkma::run(own_queue(), lines,
              bkma::solve_tridiagonal{.lower = 1.0, .diag = 1e-9, .upper = 1.0, .check = false});
  });
  expect_error("only this rank's lines", [&] {
    bkma::reduce(own_queue(), bkma::lines(f, 0), place_of_peak{},
                 bkma::line_sum(bkma::view(other.data(), {1})));
  });
  expect_error("other arrays", [&] {
    bkma::make_plan(own_queue(), lines, bkma::cumsum{}).run(bkma::lines(other, 1));
  });
  EXPECT_EQ(memory.to_vector(), before);
}

TEST_F(several_ranks_test, a_reach_that_one_rank_breaks_stops_no_other) {
  const bool errs = world().rank == 0;
  const bkma::array<double> by(own_queue(), {1}, std::vector{errs ? 9.0 : 0.5});
  const auto shift = [&] {
    bkma::run(own_queue(), bkma::lines(f, 1),
              bkma::shift{.by = by, .method = bkma::interpolation::lagrange, .max_shift = 1});
    own_queue().wait();
  };
  if (errs) return expect_error("reached further", shift);
  EXPECT_NO_THROW(shift());
}

}  // namespace split_cases
