// The two 16-bit floating-point formats, for storage. Arithmetic on them is done in float.
#pragma once

#include <bkma/backend/ptx.hpp>

namespace bkma {
namespace detail {

template <class To, class From>
BKMA_DETAIL_INLINE To same_bits(From value) {
  To bits;
  BKMA_DETAIL_MEMCPY(&bits, &value, sizeof bits);
  return bits;
}

/// By masks, because a compiler will not vectorise a choice between results that might trap.
BKMA_DETAIL_INLINE std::uint32_t pick_bits(bool first, std::uint32_t one, std::uint32_t other) {
  const std::uint32_t mask = 0U - static_cast<std::uint32_t>(first);
  return (one & mask) | (other & ~mask);
}

}  // namespace detail

/// A 16-bit floating-point number, IEEE binary16, for storage. It has no arithmetic, so convert it
/// to `float` to compute.
struct float16 {
  float16() = default;

  /// Rounds to the nearest, with ties to even.
  BKMA_DETAIL_INLINE explicit float16(float value) {
#ifdef BKMA_DETAIL_NVIDIA_PASS
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    using detail::same_bits;
    const std::uint32_t size = same_bits<std::uint32_t>(value) & 0x7fffffffU;
    // Beside 0.5, the last bit of a float is worth the least subnormal, so the addition rounds.
    const std::uint32_t subnormal =
        same_bits<std::uint32_t>(same_bits<float>(size) + 0.5F) - 0x3f000000U;
    const std::uint32_t normal = (size - (112U << 23U) + 0xfffU + (size >> 13U & 1U)) >> 13U;
    const std::uint32_t special = detail::pick_bits(size > 0x7f800000U, 0x7e00U, 0x7c00U);
    const std::uint32_t finite = detail::pick_bits(size < 113U << 23U, subnormal, normal);
    bits = static_cast<std::uint16_t>(detail::pick_bits(size < 143U << 23U, finite, special) |
                                      (same_bits<std::uint32_t>(value) >> 16U & 0x8000U));
#endif
  }

  /// The same number, exactly.
  BKMA_DETAIL_INLINE explicit operator float() const {
#ifdef BKMA_DETAIL_NVIDIA_PASS
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    using detail::same_bits;
    const std::uint32_t size = bits & 0x7fffU;
    const auto subnormal =
        same_bits<std::uint32_t>(static_cast<float>(static_cast<int>(size)) * 0x1p-24F);
    const std::uint32_t normal =
        (size << 13U) + detail::pick_bits(size >= 0x7c00U, 224U << 23U, 112U << 23U);
    return same_bits<float>(detail::pick_bits(size < 0x400U, subnormal, normal) | (bits & 0x8000U)
                                                                                      << 16U);
#endif
  }

  /// The same number, exactly.
  BKMA_DETAIL_INLINE explicit operator double() const { return static_cast<float>(*this); }

  /// The number's encoding.
  std::uint16_t bits;
};

/// A 16-bit floating-point number with the range of a `float`, whose upper half it is. It has no
/// arithmetic, so convert it to `float` to compute.
struct bfloat16 {
  bfloat16() = default;

  /// Rounds to the nearest, with ties to even.
  BKMA_DETAIL_INLINE explicit bfloat16(float value) {
#if defined(BKMA_DETAIL_NVIDIA_PASS) && BKMA_DETAIL_PTX_ARCH >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    const auto all = detail::same_bits<std::uint32_t>(value);
    const bool is_nan = (all & 0x7fffffffU) > 0x7f800000U;
    bits = static_cast<std::uint16_t>(
        detail::pick_bits(is_nan, all | 0x400000U, all + 0x7fffU + (all >> 16U & 1U)) >> 16U);
#endif
  }

  /// The same number, exactly.
  BKMA_DETAIL_INLINE explicit operator float() const {
    return detail::same_bits<float>(std::uint32_t{bits} << 16U);
  }

  /// The same number, exactly.
  BKMA_DETAIL_INLINE explicit operator double() const { return static_cast<float>(*this); }

  /// The number's encoding.
  std::uint16_t bits;
};

/// The type to sum values of `T` in: `float` for `float16` and `bfloat16`, and otherwise `T`.
template <class T>
using accumulator_t =
    std::conditional_t<std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>, float, T>;

}  // namespace bkma
