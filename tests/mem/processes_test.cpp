// The shipped processes against MadGraph's values. madgraph/ has the tests of their OpenCL C.
#include "reference_points.hpp"
#ifdef BKMA_TEST_GPU
#include "point_batch.hpp"
#endif

#include <processes/ddx_ttz.hpp>
#include <processes/gg_tt.hpp>
#include <processes/gg_tt_dilepton.hpp>
#include <processes/gg_ttg.hpp>
#include <processes/gg_ttgg.hpp>
#include <processes/gg_tth.hpp>
#include <processes/gg_ttz.hpp>
#include <processes/uux_tt.hpp>
#include <processes/uux_tth.hpp>
#include <processes/uux_ttz.hpp>

#include <gtest/gtest.h>

#include <optional>

#ifndef BKMA_DETAIL_NO_UNROLL
#error "Headers that the first release's plugin wrote get this macro from <processes/process.hpp>."
#endif

namespace {

using namespace bkma::mem;

template <class Process>
reference_points points_for(const std::string& card) {
  return {BKMA_REFERENCES "/" + card + "/" + Process::name() + ".txt", Process::particles};
}

param_card varied_card() { return param_card::read(BKMA_REFERENCES "/varied_card.dat"); }

struct by_name {
  template <class Process>
  static std::string GetName(int /*position*/) {
    return Process::name();
  }
};

template <class Process>
class shipped_process : public testing::Test {};
using shipped = testing::Types<gg_tt, uux_tt, gg_tth, uux_tth, gg_ttz, uux_ttz, ddx_ttz, gg_ttg,
                               gg_ttgg, gg_tt_dilepton>;
TYPED_TEST_SUITE(shipped_process, shipped, by_name);

// The points are boosted along z, have either beam first, and include particles along the axes and
// at rest.
TYPED_TEST(shipped_process, agrees_with_madgraph_on_a_card_without_defaults) {
  static_assert(std::is_trivially_copyable_v<TypeParam>);
  const auto points = points_for<TypeParam>("varied");
  EXPECT_LT(points.worst_error(points.evaluate(TypeParam(varied_card()))), points.tolerance);
}

#ifdef BKMA_TEST_GPU
// bkma-matrix-elements checks the others, which take longer to compile, as it times them.
template <class Process>
class small_process : public testing::Test {};
using small = testing::Types<gg_tt, uux_tt, uux_tth, uux_ttz, ddx_ttz, gg_tt_dilepton>;
TYPED_TEST_SUITE(small_process, small, by_name);

TYPED_TEST(small_process, agrees_with_madgraph_on_the_device) {
  std::optional<bkma::queue> queue;
  try {
    queue.emplace(to_string(bkma::detail::toolchain::launcher::kind));
  } catch (const bkma::error& absent) {
    ASSERT_TRUE(std::string_view(absent.what()).starts_with("no ")) << absent.what();
    GTEST_SKIP() << absent.what();
  }
  const auto points = points_for<TypeParam>("varied");
  point_batch<TypeParam> batch(*queue, points, 3);
  batch.evaluate(TypeParam(varied_card()));
  EXPECT_LT(points.worst_error(batch.results()), points.tolerance);
}
#endif

template <class Process>
double error_on_default_card() {
  const auto points = points_for<Process>("default");
  return points.worst_error(points.evaluate(Process(param_card())));
}

TEST(processes, agree_with_madgraph_on_the_default_card) {
  EXPECT_LT(error_on_default_card<gg_tth>(), reference_points::tolerance);
  EXPECT_LT(error_on_default_card<uux_tth>(), reference_points::tolerance);
  EXPECT_LT(error_on_default_card<gg_ttg>(), reference_points::tolerance);
  EXPECT_LT(error_on_default_card<gg_ttgg>(), reference_points::tolerance);
}

TEST(processes, follow_a_changed_card) {
  param_card card = varied_card();
  card.set("yukawa", 6, 3 * card.get("yukawa", 6));
  const auto points = points_for<gg_tth>("varied");
  std::vector<double> results = points.evaluate(gg_tth(card));
  for (double& each : results) each /= 9;
  EXPECT_LT(points.worst_error(results), points.tolerance);
}

TEST(processes, refuse_parameters_that_would_give_nan) {
  param_card massless;
  massless.set("mass", 6, 0);
  EXPECT_THROW(gg_tt{massless}, std::runtime_error);
  param_card no_real_w_mass;
  no_real_w_mass.set("mass", 23, 20);
  EXPECT_THROW(uux_ttz{no_real_w_mass}, std::runtime_error);
}

}  // namespace
