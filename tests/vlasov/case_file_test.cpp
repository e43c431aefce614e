#include "../support/mutations.hpp"
#include "resolve.hpp"

#include <gtest/gtest.h>

namespace vlasov {
namespace {

std::string resolved(const std::string& yaml) {
  return resolve(settings::parse(yaml, "case")).text;
}

void expect_refusal(const std::string& yaml, const std::string& words) {
  try {
    ADD_FAILURE() << yaml << " was read as " << resolved(yaml);
  } catch (const std::runtime_error& refusal) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, refusal.what());
  }
}

TEST(case_file_test, yaml_that_would_run_away_is_refused_with_its_line) {
  expect_refusal("# JSON\n{\"k\": 0.4},\n", "case: line 2: a stray comma");
  expect_refusal("k: &self [*self]", "line 1: an alias is inside");
  expect_refusal("dt: 1\nk: " + std::string(60000, '['), "line 2: values are nested too deeply");
  std::string doubling = "a0: &a0 1\n";
  for (int level = 1; level < 60; ++level) {
    const std::string own = std::to_string(level);
    const std::string below = std::to_string(level - 1);
    for (const std::string& part : {"a" + own, ": &a" + own, " [*a" + below, ", *a" + below})
      doubling += part;
    doubling += "]\n";
  }
  expect_refusal(doubling, "too many values");
}

TEST(case_file_test, no_part_of_a_file_is_dropped_in_silence) {
  expect_refusal("k: 0.4\n...\ndt: 0.1", "line 3: a second document");
  expect_refusal("{k: 0.4}\n{dt: 0.1}", "line 2: a second document");
  expect_refusal("k: 0.4\n\4\ndt: 0.1", "line 2: there is a Ctrl-D");
  const std::string clean = resolved("k: 0.4\ndt: 0.1\nv_max: 0.1e2\nsteps: 10");
  EXPECT_EQ(resolved("k: 0.4 # why\rdt: 0.1\rv_max: 10\rsteps: 10\r"), clean);
  EXPECT_EQ(resolved("---\nk: 0.4\ndt: 0.1\nv_max: &ten 10\nsteps: *ten\n---\n"), clean);
}

TEST(case_file_test, a_damaged_case_is_refused_or_resolves_to_one_that_reads_back) {
  const std::string samples[] = {
      resolved("{dims: 2, magnetic_field: 1, collision_rate: 0.1, initial: f.h5, species: [{mass: "
               "9, charge: 1}], external_field: [{amplitude: 1}]}"),
      "preset: two-stream\nv0: 3\nk: 0.2\namplitude: 1e-4\ndt: 0.1\nfit_window: [5, 20]\n",
      "populations:\n  - {density: 0.9}\n  - density: 0.1\n    speed: 4\n    temperature: 0.25\n"};
  bkma::test::text_mutator damaged(1, {"&a ", "*a", "---\n", "- ", "? ", "!!str ", "mode: 9\n"});
  int accepted = 0;
  constexpr int trials = 450;
  for (int trial = 0; trial < trials; ++trial) {
    const std::string yaml = damaged(samples[trial % 3]);
    std::string text;
    try {
      text = resolved(yaml);
    } catch (const std::runtime_error&) {
      continue;
    }
    ++accepted;
    ASSERT_EQ(resolved(text), text) << yaml;
  }
  EXPECT_GT(accepted, trials / 20);
  EXPECT_LT(accepted, trials / 2);
}

}  // namespace
}  // namespace vlasov
