// Seeded arrays that are split in random ways. Each rank also has the whole array, on which the
// same steps give the values that its block must have.
#pragma once

#include "world.hpp"

#include <bkma/bkma.hpp>
#include <bkma/mpi/split_array.hpp>

#include <gtest/gtest.h>

#include <random>

namespace split_cases {

using bkma::dims;
using bkma::index;

/// The same sequence on every rank.
class dice {
 public:
  explicit dice(std::uint64_t seed) : random_(seed) {}

  index between(index low, index high) {
    return low + static_cast<index>(random_() % static_cast<std::uint64_t>(high - low + 1));
  }

  std::vector<double> numbers(index count, double low = -1, double high = 1) {
    std::vector<double> values(static_cast<std::size_t>(count));
    for (double& value : values)
      value = low + (high - low) * 0x1p-53 * static_cast<double>(random_() >> 11U);
    return values;
  }

  bkma::boundary<double> boundary() {
    const bkma::boundary<double> all[] = {bkma::periodic, bkma::nearest, bkma::reflect,
                                          bkma::mirror, bkma::constant(2.5)};
    return all[between(0, 4)];
  }

 private:
  std::mt19937_64 random_;
};

inline index size_of(const dims& shape) { return bkma::view<double>(nullptr, shape).size(); }

inline std::vector<double> on_host(const bkma::view<double>& values) {
  bkma::array<double> dense(own_queue(), values.shape());
  bkma::copy(own_queue(), values, dense);
  return dense.to_vector();
}

/// Blocks are uneven, and some are empty. They lie in the middle of a larger array, which is
/// column-major in some cases.
class split_case {
 public:
  split_case(dice& random, const dims& whole_shape, int line_axis)
      : shape(whole_shape),
        axis(line_axis),
        ranks_(choose_ranks(random)),
        grid(MPI_COMM_WORLD, ranks_),
        first_(shape),
        own_(cut(random)),
        options_{random.between(0, 2) == 0 ? bkma::mpi::route::through_host
                                           : bkma::mpi::route::automatic,
                 random.between(0, 3) * 2000},
        is_column_major_(random.between(0, 3) == 0) {}

  struct twin_arrays {
    bkma::array<double> whole;
    bkma::array<double> memory;
    bkma::view<double> local;
  };

  /// With `points` on the lines' axis, every rank of a line has them all.
  twin_arrays make(const std::vector<double>& values, index points = -1) const {
    dims extents = shape;
    dims own = own_;
    if (points >= 0) extents[axis] = own[axis] = points;
    dims strides = own;
    index size = 1;
    index margin = 0;
    for (int k = 0; k < own.rank(); ++k) {
      const int each = is_column_major_ ? k : own.rank() - 1 - k;
      margin += strides[each] = size;
      size *= own[each] + 2;
    }
    bkma::array<double> memory(own_queue(), {size});
    const bkma::view local(memory.data() + margin, own, strides);
    twin_arrays made{{own_queue(), extents, values}, std::move(memory), local};
    bkma::copy(own_queue(), block_in(made), local);
    return made;
  }

  auto lines_of(const twin_arrays& arrays) const {
    return bkma::lines(bkma::mpi::split_view(grid, arrays.local, options_), axis);
  }

  void expect_alike(twin_arrays& arrays, double tolerance = 1e-12) const {
    const std::vector<double> found = on_host(arrays.local);
    const std::vector<double> expected = on_host(block_in(arrays));
    for (std::size_t k = 0; k < found.size(); ++k) {
      if (std::isnan(found[k]) && std::isnan(expected[k])) continue;
      ASSERT_NEAR(found[k], expected[k], tolerance * std::max(1.0, std::abs(expected[k])))
          << "element " << k << " of block " << to_string(own_) << " from " << to_string(first_)
          << " in " << to_string(shape) << " on " << to_string(ranks_) << ", axis " << axis;
    }
  }

  /// For steps whose operands are the same on every rank.
  template <class... Steps>
  void check(dice& random, const Steps&... steps) const {
    twin_arrays f = make(random.numbers(size_of(shape)));
    const bkma::plan split = bkma::make_plan(own_queue(), lines_of(f), steps...);
    for (int turn = 0; turn < 2; ++turn) {
      split.run();
      bkma::run(own_queue(), bkma::lines(f.whole, axis), steps...);
    }
    expect_alike(f);
  }

  index length() const { return shape[axis]; }
  index line_count() const { return size_of(shape) / length(); }

  dims shape;
  int axis;

 private:
  dims ranks_;

 public:
  bkma::mpi::process_grid grid;

 private:
  dims choose_ranks(dice& random) const {
    dims ranks = shape;
    for (int each = 0; each < shape.rank(); ++each) ranks[each] = 1;
    for (int left = world().ranks, factor = 2; left > 1;) {
      if (left % factor != 0) {
        ++factor;
        continue;
      }
      const auto other = static_cast<int>(random.between(0, shape.rank() - 1));
      ranks[random.between(0, 1) == 0 ? axis : other] *= factor;
      left /= factor;
    }
    return ranks;
  }

  dims cut(dice& random) {
    dims own = shape;
    for (int each = 0; each < shape.rank(); ++each) {
      std::vector<index> edges{0, shape[each]};
      for (int k = 1; k < ranks_[each]; ++k) edges.push_back(random.between(0, shape[each]));
      std::ranges::sort(edges);
      const auto place = static_cast<std::size_t>(grid.coordinate(each));
      first_[each] = edges[place];
      own[each] = edges[place + 1] - edges[place];
    }
    return own;
  }

  bkma::view<double> block_in(twin_arrays& arrays) const {
    index offset = 0;
    for (int each = 0; each < shape.rank() && arrays.local.size() > 0; ++each) {
      if (arrays.local.shape()[each] != arrays.whole.shape()[each])
        offset += first_[each] * arrays.whole.strides()[each];
    }
    return {arrays.whole.data() + offset, arrays.local.shape(), arrays.whole.strides()};
  }

  dims first_;
  dims own_;
  bkma::mpi::trade_options options_;
  bool is_column_major_;
};

/// Most cases are small. One has long lines, whose edges are computed apart, and two have so many
/// that they take more batches than there are slots.
template <class Check>
void for_split_cases(std::uint64_t seed, int count, const Check& check) {
  dice random(seed);
  for (int number = 0; number < count; ++number) {
    dims shape;
    for (index axes = random.between(1, 4); axes > 0; --axes) shape.push_back(random.between(1, 7));
    if (number == 1) shape = {3, 2};
    if (number == 2) shape = {7, 1, 403};
    if (number == 3) shape = {3, 211, 1};
    const auto axis = static_cast<int>(
        number == 2 || number == 3 ? number - 1 : random.between(0, shape.rank() - 1));
    shape[axis] = number == 1 ? 1500 : random.between(1, 30);
    const split_case given(random, shape, axis);
    check(given, random);
  }
}

template <class Action>
void expect_error(const std::string& words, const Action& action) {
  try {
    action();
    ADD_FAILURE() << "nothing was thrown; expected: " << words;
  } catch (const bkma::error& thrown) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, thrown.what());
  }
}

}  // namespace split_cases
