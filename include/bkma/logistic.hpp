#pragma once

#include <bkma/float16.hpp>

namespace bkma {

/// 1 / (1 + e^-x). The standard library's `exp` would cost more than the trip through memory: a CPU
/// does not vectorise it, and a GPU's has a slow division after it. The relative error is within
/// (4 + |x|) 2^-23 for x above -87, and below that the result is 0.
BKMA_FN float logistic(float x) {
  // NOLINTNEXTLINE(modernize-use-std-numbers): NVRTC has no <numbers>.
  constexpr float log2_of_e = 1.442695040888963407F;
  const float power = -log2_of_e * x;
#ifdef BKMA_DETAIL_NVIDIA_PASS
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(power));
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(1 + result));
  return result;
#else
  using detail::same_bits;
  // Held to 126 in size, on its bits; a NaN stays one.
  const auto bits = same_bits<std::uint32_t>(power);
  const bool large = (bits & 0x7fffffffU) - 0x42fc0000U <= 0x7f800000U - 0x42fc0000U;
  const auto held =
      same_bits<float>(detail::pick_bits(large, (bits & 0x80000000U) | 0x42fc0000U, bits));
  // The sum's low bits are the nearest whole number.
  const std::uint32_t whole = same_bits<std::uint32_t>(held + 0x1.8p23F) - 0x4b400000U;
  // NOLINTNEXTLINE(modernize-use-std-numbers)
  constexpr float ln_of_2 = 0.693147180559945309F;
  const float rest = (held - static_cast<float>(static_cast<std::int32_t>(whole))) * ln_of_2;
  const float tail = 1 / 6.F + rest * (1 / 24.F + rest * (1 / 120.F + rest * (1 / 720.F)));
  const float series = 1 + rest * (1 + rest * (0.5F + rest * tail));
  const float result = 1 / (1 + series * same_bits<float>((whole + 127U) << 23U));
  return same_bits<float>(
      detail::pick_bits(large && bits < 0x80000000U, 0, same_bits<std::uint32_t>(result)));
#endif
}

BKMA_FN double logistic(double x) { return 1 / (1 + std::exp(0 - x)); }

}  // namespace bkma
