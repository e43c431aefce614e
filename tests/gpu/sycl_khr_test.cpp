// The Khronos launch limits, which an implementation may not have yet: a stand-in gives them.
#include <sycl/sycl.hpp>

#ifndef SYCL_KHR_MAX_WORK_GROUP_QUERIES
#define SYCL_KHR_MAX_WORK_GROUP_QUERIES 1
#ifdef __ADAPTIVECPP__
namespace hipsycl::sycl::khr::info::device {
#else
namespace sycl::inline _V1::khr::info::device {
#endif
template <int Dimensions>
struct max_work_group_range {};
struct max_work_group_range_size {};
}  // namespace sycl::_V1::khr::info::device
#endif

#include <bkma/backend/sycl/launch_limit.hpp>

#include <gtest/gtest.h>

namespace {

struct stand_in {
  template <class Query>
  auto get_info() const {
    if constexpr (std::is_same_v<Query, sycl::khr::info::device::max_work_group_range<1>>) {
      return sycl::range<1>(along_first);
    } else {
      static_assert(std::is_same_v<Query, sycl::khr::info::device::max_work_group_range_size>);
      return in_all;
    }
  }

  std::size_t along_first;
  std::size_t in_all;
};

TEST(sycl_khr_test, the_least_limit_holds) {
  using bkma::detail::sycl_backend::groups_per_launch;
  EXPECT_EQ(groups_per_launch(stand_in{500, SIZE_MAX}, 256), 500);
  EXPECT_EQ(groups_per_launch(stand_in{SIZE_MAX, 70}, 256), 70);
  EXPECT_EQ(groups_per_launch(stand_in{SIZE_MAX, SIZE_MAX}, 256), INT32_MAX / 256);
}

}  // namespace
