#include "fixture.hpp"

#include <bit>
#include <cfenv>
#include <cmath>

namespace {

template <class T>
constexpr const char* name_of = nullptr;
template <>
constexpr const char* name_of<float> = "float";
template <>
constexpr const char* name_of<double> = "double";
template <>
constexpr const char* name_of<cl_char> = "char";
template <>
constexpr const char* name_of<cl_ushort> = "ushort";
template <>
constexpr const char* name_of<cl_int> = "int";
template <>
constexpr const char* name_of<cl_uint> = "uint";
template <>
constexpr const char* name_of<cl_long> = "long";
template <>
constexpr const char* name_of<cl_ulong> = "ulong";

constexpr std::size_t samples = 3000;
constexpr std::pair<const char*, int> roundings[] = {
    {"rte", FE_TONEAREST}, {"rtz", FE_TOWARDZERO}, {"rtp", FE_UPWARD}, {"rtn", FE_DOWNWARD}};

/// Each formula in `x`, three lanes at a time. The results are [formula][sample].
template <class To, class From>
std::vector<To> evaluate(const std::vector<std::string>& formulas, std::vector<From> inputs,
                         const char* options = "") {
  std::string source = std::string("kernel void k(global ") + name_of<To> + "* out, global " +
                       name_of<From> + "* in) { size_t i = get_global_id(0); " + name_of<From> +
                       "3 x = vload3(i, in);";
  for (const std::string& each : formulas)
    source += "vstore3(" + each + ", i, out); out += 3 * get_global_size(0);";
  const cl::Program program(source + "}");
  program.build(options);
  std::vector<To> results(formulas.size() * inputs.size());
  const cl::Buffer in(inputs.begin(), inputs.end(), true);
  const cl::Buffer out(CL_MEM_WRITE_ONLY, results.size() * sizeof(To));
  cl::CommandQueue::getDefault().enqueueNDRangeKernel(kernel_with(program, "k", out, in),
                                                      cl::NullRange, inputs.size() / 3);
  cl::copy(out, results.begin(), results.end());
  return results;
}

/// Near powers of two, where ranges end and spacings change.
template <class T>
std::vector<T> edge_values(std::mt19937_64& random) {
  std::vector<T> values{std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest(),
                        std::numeric_limits<T>::quiet_NaN(), std::numeric_limits<T>::infinity()};
  while (values.size() < samples) {
    const int nudge = static_cast<int>(random() % 13) - 6;
    const int sign = random() % 2 == 0 ? 1 : -1;
    if constexpr (std::is_integral_v<T>) {
      values.push_back(static_cast<T>(sign * (cl_ulong{1} << random() % (8 * sizeof(T))) + nudge));
    } else {
      values.push_back(sign * (std::ldexp(T{1}, random() % 66) + nudge / T{4}));
    }
  }
  return values;
}

template <class To, class From>
void check_conversions(std::mt19937_64& random) {
  const std::vector<From> inputs = edge_values<From>(random);
  std::vector<std::string> formulas;
  for (const auto& [suffix, mode] : roundings) {
    formulas.push_back(std::string("convert_") + name_of<To> +
                       (std::is_integral_v<To> ? "3_sat_" : "3_") + suffix + "(x)");
  }
  const std::vector<To> found = evaluate<To>(formulas, inputs);
  for (std::size_t i = 0; i < found.size(); ++i) {
    // Volatile, so that it is converted while the mode holds.
    const volatile long double exact = inputs[i % samples];
    volatile To expected = 0;
    std::fesetround(roundings[i / samples].second);
    if constexpr (std::is_floating_point_v<To>) {
      expected = static_cast<To>(exact);
    } else if (!std::isnan(exact)) {
      expected = static_cast<To>(std::clamp<long double>(
          std::nearbyint(exact), std::numeric_limits<To>::min(), std::numeric_limits<To>::max()));
    }
    std::fesetround(FE_TONEAREST);
    ASSERT_TRUE(found[i] == expected || (std::isnan(found[i]) && std::isnan(expected)))
        << formulas[i / samples] << " of the " << name_of<From> << ' ' << exact;
  }
}

TEST_F(on_a_card, conversions_round_and_saturate_exactly) {
  check_conversions<cl_char, float>(random);
  check_conversions<cl_ushort, double>(random);
  check_conversions<cl_int, float>(random);
  check_conversions<cl_uint, float>(random);
  check_conversions<cl_long, double>(random);
  check_conversions<cl_ulong, float>(random);
  check_conversions<cl_char, cl_ulong>(random);
  check_conversions<cl_uint, cl_long>(random);
  check_conversions<float, cl_int>(random);
  check_conversions<float, cl_uint>(random);
  check_conversions<float, cl_long>(random);
  check_conversions<float, double>(random);
  check_conversions<double, cl_ulong>(random);
}

TEST_F(on_a_card, rotations_take_any_amount) {
  std::vector<cl_ulong> inputs(samples);
  std::ranges::generate(inputs, std::ref(random));
  const auto found =
      evaluate<cl_ulong>({"rotate(x, x)", "x >> x | x << -x", "rotate(x, (ulong3)13)"}, inputs);
  for (std::size_t i = 0; i < samples; ++i) {
    const int amount = static_cast<int>(inputs[i] % 64);
    ASSERT_EQ(found[i], std::rotl(inputs[i], amount));
    ASSERT_EQ(found[samples + i], std::rotr(inputs[i], amount));
    ASSERT_EQ(found[2 * samples + i], std::rotl(inputs[i], 13));
  }
}

TEST_F(on_a_card, corner_cases_are_right) {
  for (const char* options : {"", "-cl-opt-disable"}) {
    const cl::Program program = built_file("corners.cl", options);
    const cl::Buffer failed_lines = buffer_of(std::vector<int>(32));
    queue.enqueueNDRangeKernel(kernel_with(program, "corners", failed_lines, 1, 1), cl::NullRange,
                               1);
    EXPECT_EQ(contents<int>(failed_lines), std::vector<int>(32)) << options;
    const cl::Buffer values = buffer_of(std::vector{0, 1, 2, 3, 4});
    queue.enqueueNDRangeKernel(kernel_with(program, "shift_down", values, 3), cl::NullRange, 4, 4);
    EXPECT_EQ(contents<int>(values), (std::vector{3, 4, 4, 4, 4}));
  }
}

struct bounded_formula {
  const char* text;
  long double (*exact)(long double);
  double ulps;
};

template <class T>
void check_bounds(const std::vector<bounded_formula>& cases, std::mt19937_64& random,
                  const char* options = "") {
  std::vector<T> inputs(samples);
  for (T& each : inputs) each = std::exp(std::uniform_real_distribution<T>(-6, 3)(random));
  std::ranges::copy(std::array<T, 3>{0.5, 1.5, 2.5}, inputs.begin());  // ties, to a range reduction
  std::vector<std::string> formulas;
  for (const bounded_formula& each : cases) formulas.emplace_back(each.text);
  const std::vector<T> found = evaluate<T>(formulas, inputs, options);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const bounded_formula& formula = cases[i / samples];
    const long double exact = formula.exact(inputs[i % samples]);
    const long double ulp = std::ldexp(1.L, std::ilogb(exact) + 1 - std::numeric_limits<T>::digits);
    ASSERT_LE(std::abs(found[i] - exact) / ulp, formula.ulps)
        << formula.text << " at the " << name_of<T> << ' ' << inputs[i % samples];
  }
}

TEST_F(on_a_card, functions_are_within_the_specifications_bounds) {
  const std::vector<bounded_formula> cases = {
      {"sqrt(x)", sqrtl, 3},
      {"7 / x", [](long double x) { return 7 / x; }, 2.5},
      {"sin(x)", sinl, 4},
      {"tan(x)", tanl, 5},
      {"exp(x)", expl, 3},
      {"log(x)", logl, 3},
      {"cbrt(x)", cbrtl, 2},
      {"erf(x)", erfl, 16},
      {"tgamma(x)", tgammal, 16},
      {"pow(x, x)", [](long double x) { return powl(x, x); }, 16},
      {"powr(x, x)", [](long double x) { return powl(x, x); }, 16},
      {"pown(x, (int3)-5)", [](long double x) { return powl(x, -5); }, 16},
      {"rootn(x, (int3)5)", [](long double x) { return powl(x, 0.2L); }, 16},
      {"atanpi(x)", [](long double x) { return atanl(x) / acosl(-1); }, 5},
      {"(sincos(x, &x), x)", cosl, 4}};
  check_bounds<float>(cases, random);
  check_bounds<double>(cases, random);
}

TEST_F(on_a_card, division_and_square_root_can_be_exact) {
  const std::vector<bounded_formula> cases = {{"sqrt(x)", sqrtl, 0.5},
                                              {"7 / x", [](long double x) { return 7 / x; }, 0.5}};
  check_bounds<double>(cases, random);
  check_bounds<float>(cases, random, "-cl-fp32-correctly-rounded-divide-sqrt");
}

TEST_F(on_a_card, native_functions_are_close) {
  check_bounds<float>({{"native_exp(x)", expl, 64},
                       {"native_exp10(x)", [](long double x) { return powl(10, x); }, 128},
                       {"native_log10(x + 2)", [](long double x) { return log10l(x + 2); }, 16},
                       {"log(x + 2)", [](long double x) { return logl(x + 2); }, 16},
                       {"powr(x, x)", [](long double x) { return powl(x, x); }, 512},
                       {"2 + sin(x)", [](long double x) { return 2 + sinl(x); }, 64}},
                      random, "-cl-fast-relaxed-math");
}

}  // namespace
