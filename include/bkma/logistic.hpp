#pragma once

#include <bkma/float16.hpp>

namespace bkma {

/// A fast 1 / (1 + e^-x) for operators. The standard library's `exp` would cost more than reading
/// and writing the array: a CPU does not vectorise it, and a GPU's has a slow division after it.
///
/// The relative error is within (4 + |x|) 2^-23 for x above -87, and below that the result is 0.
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
  // e^rest is (even + odd) / (even - odd), by Pade's approximant of degree 3. That has a shorter
  // chain of dependent steps than a series, and shares its division with the result.
  const float square = rest * rest;
  const float even = 1 + square * 0.1F;
  const float odd = rest * (0.5F + square * (1 / 120.F));
  const auto scale = same_bits<float>((whole + 127U) << 23U);
  const float result = (even - odd) / ((even - odd) + (even + odd) * scale);
  return same_bits<float>(
      detail::pick_bits(large && bits < 0x80000000U, 0, same_bits<std::uint32_t>(result)));
#endif
}

/// The same in FP64. The relative error is within 2^-50 for x above -708, and below that the result
/// is 0.
BKMA_FN double logistic(double x) {
  using detail::same_bits;
  // Held to 708 in size, on its bits; a NaN stays one.
  constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
  constexpr std::uint64_t most = 0x4086200000000000U;
  const auto bits = same_bits<std::uint64_t>(x);
  const std::uint64_t large =
      0U - (((most - 1 - (bits & ~sign)) & ((bits & ~sign) - 0x7ff0000000000001U)) >> 63U);
  const auto power = same_bits<double>(((((bits & sign) | most) & large) | (bits & ~large)) ^ sign);
  // The sum's low bits are the nearest whole number. It passes through an integer, or a compiler
  // with fast mathematics would cancel the constant. Of the two parts of ln 2, the first multiplies
  // exactly. NOLINTBEGIN(modernize-use-std-numbers)
  const double shifted = power * 1.4426950408889634 + 0x1.8p52;
  const double whole = same_bits<double>(same_bits<std::uint64_t>(shifted) & ~sign) - 0x1.8p52;
  const double rest = (power - whole * 0x1.62e42feep-1) - whole * 0x1.a39ef35793c76p-33;
  // NOLINTEND(modernize-use-std-numbers)
  // e^rest is (even + odd) / (even - odd), by Pade's approximant of degree 6. So one division
  // serves both it and the result.
  const double square = rest * rest;
  const double even = 1 + square * (5. / 44 + square * (1. / 792 + square * (1. / 665280)));
  const double odd = rest * (0.5 + square * (1. / 66 + square * (1. / 15840)));
  const auto scale = same_bits<double>((same_bits<std::uint64_t>(shifted) + 1023U) << 52U);
  const double divisor = (even - odd) + (even + odd) * scale;
#ifdef BKMA_DETAIL_NVIDIA_PASS
  // A division would branch for divisors out of range, and so keep neighbouring points from
  // overlapping. One step takes this guess from 20 bits to 60.
  double guess;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(divisor));
  const double error = 1 - divisor * guess;
  const double result = (even - odd) * (guess + guess * (error + error * error));
#else
  const double result = (even - odd) / divisor;
#endif
  return same_bits<double>(same_bits<std::uint64_t>(result) & ~(large & (0U - (bits >> 63U))));
}

}  // namespace bkma
