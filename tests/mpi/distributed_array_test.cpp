#include "../../common/launcher.hpp"
#include "world.hpp"

#include <bkma/mpi/distributed_array.hpp>

#include <gtest/gtest.h>

#include <numeric>
#include <random>

namespace {

using bkma::index;
using bkma::mpi::route;
using numbers = bkma::mpi::distributed_array<double>;

/// The row-major place in the whole array of each of this rank's values.
std::vector<double> places_of(numbers& array) {
  const bkma::view<double> local = array.local();
  const index first = array.own_block(array.split_axis()).first;
  std::vector<double> places(static_cast<std::size_t>(local.size()));
  for (index k = 0; k < local.size(); ++k) {
    index rest = k;
    index stride = 1;
    for (int axis = local.rank() - 1; axis >= 0; --axis) {
      const index coordinate =
          rest % local.shape()[axis] + (axis == array.split_axis() ? first : 0);
      places[k] += static_cast<double>(coordinate * stride);
      rest /= local.shape()[axis];
      stride *= array.shape()[axis];
    }
  }
  return places;
}

void fill_with_places(numbers& array) {
  bkma::array<double> dense(own_queue(), array.local().shape(), places_of(array));
  bkma::copy(own_queue(), dense, array.local());
  own_queue().wait();
}

bool holds_its_places(numbers& array) {
  bkma::array<double> dense(own_queue(), array.local().shape());
  bkma::copy(own_queue(), array.local(), dense);
  return dense.to_vector() == places_of(array);
}

// Under another MPI's launcher each process is alone, and the other tests would prove little.
TEST(distributed_array_test, the_launched_processes_are_one_world) {
  EXPECT_NO_THROW(apps::refuse_separate_worlds(world().ranks));
}

TEST(distributed_array_test, values_keep_their_places_through_every_switch) {
  std::mt19937 random(5);  // NOLINT(cert-msc32-c, cert-msc51-cpp): all ranks draw the same cases.
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  for (int trial = 0; trial < 60; ++trial) {
    bkma::mpi::distribution wanted;
    const int axes = 2 + below(3);
    for (int axis = 0; axis < axes; ++axis) wanted.shape.push_back(below(axes == 2 ? 200 : 12));
    wanted.split_axis = below(axes);
    wanted.other_axis = (wanted.split_axis + 1 + below(axes - 1)) % axes;
    wanted.buffer_bytes = below(4) == 0 ? 0 : 1 << (8 + below(10));
    SCOPED_TRACE("trial " + std::to_string(trial) + ", shape " + to_string(wanted.shape));
    numbers array(MPI_COMM_WORLD, own_queue(), wanted,
                  trial % 2 == 0 ? route::automatic : route::through_host);
    fill_with_places(array);
    for (const int axis : {wanted.split_axis, wanted.split_axis, wanted.other_axis}) {
      array.make_local(axis);
      EXPECT_NE(array.split_axis(), axis);
      EXPECT_EQ(array.local().shape()[axis], wanted.shape[axis]);
      EXPECT_TRUE(holds_its_places(array));
    }
  }
}

TEST(distributed_array_test, blocks_cover_an_axis_in_order) {
  for (const index extent : {0, 1, 5, 12, 13}) {
    index next = 0;
    for (int rank = 0; rank < 4; ++rank) {
      EXPECT_EQ(bkma::mpi::block_of(extent, rank, 4).first, next);
      next += bkma::mpi::block_of(extent, rank, 4).count;
    }
    EXPECT_EQ(next, extent);
  }
}

TEST(distributed_array_test, buffers_add_little_to_a_share) {
  const index share = index{16384} * 16384 * 8 / 8;
  const index bytes = numbers::bytes_for(own_queue(), {{16384, 16384}}, 8);
  EXPECT_GT(bytes, share);
  EXPECT_LT(bytes, share + share / 25);
}

TEST(distributed_array_test, bad_arguments_are_refused_on_every_rank) {
  const auto make = [](const bkma::mpi::distribution& wanted) {
    return numbers(MPI_COMM_WORLD, own_queue(), wanted);
  };
  EXPECT_THROW(make({{4, 4}, 1, 1}), bkma::error);
  EXPECT_THROW(make({{4, 4}, 0, 2}), bkma::error);
  EXPECT_THROW(make({{4, -4}}), bkma::error);
  EXPECT_THROW(make({{4, 4}, 0, 1, -1}), bkma::error);
  EXPECT_THROW(make({{4, 4, 4}}).local(2), bkma::error);
  EXPECT_THROW(make({{4, 4}}).make_local(2), bkma::error);
  if (world().ranks > 1) {
    EXPECT_THROW(make({{4, world().rank == 1 ? 5 : 4}}), bkma::error);
  }
}

TEST(distributed_array_test, all_gather_gives_each_rank_every_part) {
  for (const route way : {route::automatic, route::through_host}) {
    std::vector<int> whole(static_cast<std::size_t>(3 * world().ranks));
    std::vector<int> mine = whole;
    for (int k = 0; k < std::ssize(whole); ++k) {
      whole[k] = 7 + k;
      mine[k] = k / 3 == world().rank ? whole[k] : -1;
    }
    bkma::array<int> all(own_queue(), {std::ssize(mine)}, mine);
    bkma::mpi::all_gather(MPI_COMM_WORLD, own_queue(), all, way);
    EXPECT_EQ(all.to_vector(), whole);
  }
}

// On two ranks, each sends the other more than 2^31 bytes. They need 9 GB between them.
TEST(distributed_array_test, DISABLED_two_ranks_trade_more_than_2_to_the_31_bytes) {
  constexpr index n = 32800;
  numbers array(MPI_COMM_WORLD, own_queue(), {{n, n}});
  bkma::array<double> row(own_queue(), {n});
  std::vector<double> values(n);
  const auto row_of = [&](index i) {
    return bkma::view(array.local().data() + i * array.local().strides()[0],
                      {array.local().shape()[1]});
  };
  for (index i = 0; i < array.own_block(0).count; ++i) {
    std::iota(values.begin(), values.end(),
              static_cast<double>((array.own_block(0).first + i) * n));
    row.copy_from(values);
    bkma::copy(own_queue(), row, row_of(i));
  }
  array.make_local(0);
  const bkma::mpi::block columns = array.own_block(1);
  index wrong = 0;
  for (index i = 0; i < n; ++i) {
    bkma::copy(own_queue(), row_of(i), bkma::view(row.data(), {columns.count}));
    row.copy_to(values);
    for (index j = 0; j < columns.count; ++j)
      wrong += values[j] == static_cast<double>(i * n + columns.first + j) ? 0 : 1;
  }
  EXPECT_EQ(wrong, 0);
}

}  // namespace
