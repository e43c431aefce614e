#include <driver/error.hpp>
#include <driver/range.hpp>

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace bkma::opencl {
namespace {

constexpr range_limits card{1024, {1024, 1024, 64}, {INT32_MAX, 65535, 65535}};

TEST(range_test, pieces_cover_each_group_once) {
  std::mt19937 random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto up_to = [&](std::size_t most) {
    return sizes{1 + random() % most, 1 + random() % most, 1 + random() % most};
  };
  for (int trial = 0; trial < 300; ++trial) {
    const range whole{3, up_to(99), up_to(4), up_to(9)};
    const sizes largest = up_to(5);
    std::set<sizes> seen;
    for_each_piece(whole, largest, [&](const sizes& grid, const launch_values& values) {
      for (std::size_t i = 0; i < grid[0] * grid[1] * grid[2]; ++i) {
        sizes group{i % grid[0], i / grid[0] % grid[1], i / grid[0] / grid[1]};
        for (std::size_t d = 0; d < 3; ++d) {
          const std::size_t item = values[launch_first_item + d] + group[d] * whole.group[d];
          group[d] += values[launch_first_group + d];
          ASSERT_LE(grid[d], largest[d]);
          ASSERT_LT(group[d], whole.groups[d]);
          ASSERT_EQ(item, whole.offset[d] + group[d] * whole.group[d]);
        }
        ASSERT_TRUE(seen.insert(group).second);
      }
    });
    ASSERT_EQ(seen.size(), whole.groups[0] * whole.groups[1] * whole.groups[2]);
  }
}

TEST(range_test, a_chosen_group_divides_the_range_and_fills_warps) {
  const std::pair<sizes, sizes> cases[] = {
      {{1 << 20, 1, 1}, {256, 1, 1}}, {{4000, 1, 1}, {160, 1, 1}},  {{1009, 1, 1}, {1009, 1, 1}},
      {{1031, 1, 1}, {1, 1, 1}},      {{32, 512, 1}, {32, 8, 1}},   {{1, 1, 4096}, {1, 1, 64}},
      {{3, 5, 1000}, {3, 5, 10}},     {{1031, 512, 1}, {1, 256, 1}}};
  for (const auto& [global, group] : cases)
    EXPECT_EQ(make_range(3, nullptr, global.data(), nullptr, {}, card).group, group);
}

TEST(range_test, bad_ranges_have_the_specified_codes) {
  const auto code = [](unsigned dimensions, sizes offset, sizes global, sizes local,
                       sizes required = {}) {
    return status_of([&] {
      make_range(dimensions, offset.data(), global.data(), local.data(), required, card);
    });
  };
  EXPECT_EQ(code(2, {}, {8, 8}, {4, 2}, {4, 2, 1}), CL_SUCCESS);
  EXPECT_EQ(code(0, {}, {8}, {4}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(code(4, {}, {8}, {4}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(code(1, {}, {0}, {4}), CL_INVALID_GLOBAL_WORK_SIZE);
  EXPECT_EQ(code(1, {SIZE_MAX - 7}, {8}, {4}), CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(code(1, {}, {8}, {3}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(code(1, {}, {8}, {0}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(code(2, {}, {64, 64}, {64, 32}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(code(2, {}, {8, 8}, {4, 4}, {4, 2, 1}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(code(3, {}, {1, 1, 128}, {1, 1, 128}), CL_INVALID_WORK_ITEM_SIZE);
}

}  // namespace
}  // namespace bkma::opencl
