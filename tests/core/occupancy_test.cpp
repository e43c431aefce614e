#include <bkma/runtime/occupancy.hpp>

#include <gtest/gtest.h>

namespace {

// The expected counts are those of the calculator in CUDA's cuda_occupancy.h.
TEST(occupancy, an_h100_runs_out_of_each_resource) {
  using enum bkma::detail::resource;
  const bkma::device_limits h100{.subgroup_size = 32,
                                 .threads_per_unit = 2048,
                                 .groups_per_unit = 32,
                                 .registers_per_unit = 65536,
                                 .on_chip_bytes_per_unit = 233472,
                                 .on_chip_bytes_reserved = 1024};
  const auto held = [&](int group_size, int bytes, int registers_each) {
    const auto [groups, limit] =
        bkma::detail::residency_of(h100, group_size, bytes, registers_each);
    return std::pair(static_cast<int>(groups), limit);
  };
  EXPECT_EQ(held(256, 0, 32), std::pair(8, threads));
  EXPECT_EQ(held(32, 0, 16), std::pair(32, threads));
  EXPECT_EQ(held(200, 0, 16), std::pair(9, threads));
  EXPECT_EQ(held(256, 0, 33), std::pair(6, registers));
  EXPECT_EQ(held(32, 0, 80), std::pair(24, registers));
  EXPECT_EQ(held(256, 45568, 32), std::pair(5, on_chip_memory));
  EXPECT_EQ(held(256, 45569, 32), std::pair(4, on_chip_memory));
}

}  // namespace
