// Every kind of GPU kernel is compiled by NVRTC, which is given no headers but bkma's own. That
// shows that the kernels are freestanding, and it needs no card.
#include <gtest/gtest.h>
#include <nvrtc.h>

#include <memory>
#include <string>
#include <vector>

namespace {

constexpr const char* source = R"(
#include <bkma/backend/cuda/group.hpp>
#include <bkma/kernel/gpu/kernels.hpp>

namespace bkma::detail::gpu {

struct smooth {
  static constexpr index reach = 1;
  BKMA_FN float operator()(auto old, index i, line<float> other, float& sum) const {
    return sum += old[i - 1] + other[i + 1];
  }
};

struct ramp {
  index reach, width, offset;
  BKMA_FN float weight(index k) const { return static_cast<float>(k); }
};

struct gather {
  struct on_line {
    index shift;
    BKMA_FN float operator()(auto old, index i) const { return old[i + shift]; }
  };
  BKMA_FN on_line prepare(line_info which, int shift) const { return {which.number() + shift}; }
};

struct running_sum {
  BKMA_FN float start() const { return 0; }
  BKMA_FN float step(float& sum, float x, index, float& kept) const { return kept = sum += x; }
  BKMA_FN float combine(float first, float second) const { return first + second; }
};

struct lagged {
  BKMA_FN float start() const { return 0; }
  BKMA_FN float step(float& sum, float x, index, nearby_values<float, -1, 0> other, float& second) const {
    second = other[-1];
    return sum += x;
  }
  BKMA_FN float combine(float first, float second) const { return first + second; }
};

struct decay {
  BKMA_FN float start() const { return 0; }
  BKMA_FN float step(float& y, float x, index, float a) const { return y = a * y + x; }
  fading fades;
};

struct largest {
  BKMA_FN float start() const { return 0; }
  BKMA_FN void step(float& most, float x, index) const { most = std::fmax(most, x); }
  BKMA_FN float combine(float first, float second) const { return std::fmax(first, second); }
  BKMA_FN void finish(float most, float& result) const { result = most; }
};

struct every_phase {
  BKMA_FN void operator()(auto& team, span<float> values, span<float> spare) const {
    const index n = values.size();
    const auto value = [&](index i) { return values[i]; };
    team.copy(1, n, [&](index) { return spare; }, [&](index) { return values; });
    const float total = team.sum(n, value);
    team.scan(n, 0.F, value, [](float a, float b) { return a + b; },
              [&](index i, float sum) { spare[i] = sum; });
    team.strips(1, n, strip_of<float, 1>{}, [&](index, auto strip) {
      typename decltype(strip)::values held;
      strip.read(held, &spare[0], 1);
      strip.write(held, &values[0], values.stride());
    });
    team.loop(n, [&](index i) { values[i] /= total; });
    team.loop(1, n, [&](index, index i) { values[i] += 1; });
    team.once([&] { values[0] = 0; });
  }
};

using plain = element_types<float>;
using to_bytes = element_types<float, float16, std::uint8_t>;
using to_halves = element_types<float, std::int16_t, bfloat16>;

using stencil = map_work<float, program<smooth, tuple<>, tuple<
    neighbours_operand<float, array_operand<const float, role::point_value>>,
    update_operand<float, array_operand<float, role::point_update>>>>>;
using weighted = map_work<float, program<ramp, tuple<>, tuple<>>>;
using anywhere =
    map_work<float, program<gather, tuple<array_operand<const int, role::line_value>>, tuple<>>>;
using scan =
    sweep_work<float, program<running_sum, tuple<>, tuple<plane_operand<float>>>, tuple<>, true>;
using reduction = sweep_work<float, program<largest, tuple<>, tuple<>>,
                             tuple<array_operand<float, role::line_output>>, false, true>;
using fades = sweep_work<float, program<decay, tuple<>,
                         tuple<array_operand<const float, role::point_value>>>, tuple<>, false>;
using looks_back = sweep_work<float, program<lagged, tuple<>,
                              tuple<nearby_operand<float, -1, 0>, result_operand<float>>>, tuple<>, true>;
using phases = team_work<float, every_phase, tuple<scratch_operand<float>>>;

}

using namespace bkma::detail;
using namespace bkma::detail::gpu;
)";

/// The text or the bytes that a pair of NVRTC's functions give.
template <class Size, class Read>
std::string fetched(nvrtcProgram program, Size size, Read read) {
  std::size_t bytes = 0;
  EXPECT_EQ(size(program, &bytes), NVRTC_SUCCESS);
  std::string text(bytes, '\0');
  EXPECT_EQ(read(program, text.data()), NVRTC_SUCCESS);
  return text;
}

void expect_to_compile(std::vector<std::string> kernels) {
  nvrtcProgram program = nullptr;
  ASSERT_EQ(nvrtcCreateProgram(&program, source, "kernels.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  for (std::string& kernel : kernels) {
    kernel.insert(0, "bkma::detail::cuda::bkma_kernel<").append(">");
    ASSERT_EQ(nvrtcAddNameExpression(program, kernel.c_str()), NVRTC_SUCCESS);
  }

  const char* const options[] = {"-std=c++20", "-default-device", "-arch=sm_90", "-I",
                                 BKMA_TEST_INCLUDE_FOLDER};
  const nvrtcResult result = nvrtcCompileProgram(program, std::ssize(options), options);
  const std::string log = fetched(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  ASSERT_EQ(result, NVRTC_SUCCESS) << log;
  EXPECT_EQ(log.find("warning"), std::string::npos) << log;

  const std::string cubin = fetched(program, nvrtcGetCUBINSize, nvrtcGetCUBIN);
  for (const std::string& kernel : kernels) {
    const char* symbol = nullptr;
    ASSERT_EQ(nvrtcGetLoweredName(program, kernel.c_str(), &symbol), NVRTC_SUCCESS) << kernel;
    EXPECT_NE(cubin.find(std::string(".text.") + symbol), std::string::npos) << kernel;
  }
}

TEST(nvrtc, compiles_the_tiled_kernels) {
  expect_to_compile({"tiled_kernel<to_bytes, stencil, scan, phases>",
                     "tiled_kernel<plain, choice_of<reduction>, choice_of<weighted, anywhere>>"});
}

TEST(nvrtc, compiles_the_kernels_for_long_maps) {
  expect_to_compile({"save_halos_kernel<bkma::float16, float>",
                     "streamed_steps_kernel<to_bytes, stencil>",
                     "streamed_steps_kernel<plain, weighted>", "fill_slots_kernel<float>",
                     "spilled_map_kernel<anywhere>"});
}

TEST(nvrtc, compiles_the_kernels_for_long_sweeps) {
  expect_to_compile({"streamed_sweep_kernel<plain, reduction, true>",
                     "streamed_sweep_kernel<to_halves, scan, false>", "enter_segments_kernel<scan>",
                     "enter_segments_kernel<reduction>"});
}

TEST(nvrtc, compiles_the_kernels_for_fading_sweeps) {
  expect_to_compile({"streamed_sweep_kernel<plain, fades>",
                     "streamed_sweep_kernel<plain, looks_back>",
                     "streamed_steps_kernel<plain, fades, weighted>", "clear_kernel",
                     "spoil_kernel<bkma::bfloat16>"});
}

TEST(nvrtc, compiles_the_kernels_for_teams_and_working_copies) {
  expect_to_compile({"teams_kernel<phases, false>", "teams_kernel<phases, true>",
                     "staging_kernel<int, double, true>", "staging_kernel<short, long, false>"});
}

}  // namespace
