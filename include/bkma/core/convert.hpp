// How a value passes between the type that an array stores and the type that steps work in.
#pragma once

#include <bkma/float16.hpp>

namespace bkma::detail {

/// The element types of a call: its steps work in `Working`, whatever the arrays store.
template <class Working, class Input = Working, class Output = Working>
struct element_types {
  using working = Working;
  using input = Input;
  using output = Output;
};

template <class Types>
inline constexpr bool converts = !std::is_same_v<Types, element_types<typename Types::working>>;

template <class T>
concept number_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <class Integer>
struct integer_range {
  static constexpr bool is_signed = static_cast<Integer>(-1) < 1;
  static constexpr std::uint64_t highest = UINT64_MAX >> (64 - 8 * sizeof(Integer) + is_signed);
  static constexpr std::int64_t lowest = is_signed ? -static_cast<std::int64_t>(highest) - 1 : 0;
};

/// As a cast, except that an integer result is the nearest one that `To` can hold, with ties to
/// even, and that a NaN becomes the integer 0. A cast would truncate, wrap round, or be undefined.
template <class To, class From>
BKMA_DETAIL_INLINE To convert(const From& value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (!std::is_same_v<From, accumulator_t<From>>) {
    return convert<To>(static_cast<accumulator_t<From>>(value));
  } else if constexpr (number_integer<To> && std::is_floating_point_v<From>) {
    using range = integer_range<To>;
    // A power of two, because `highest` itself may have more digits than From.
    constexpr To half_too_high = range::highest / 2 + 1;
    constexpr From too_high = 2 * static_cast<From>(half_too_high);
    const From whole = std::rint(value);
    if (whole >= too_high) return static_cast<To>(range::highest);
    if (whole >= static_cast<From>(range::lowest)) return static_cast<To>(whole);
    return whole < 0 ? static_cast<To>(range::lowest) : To{0};
  } else if constexpr (number_integer<To> && number_integer<From>) {
    using range = integer_range<To>;
    if constexpr (integer_range<From>::is_signed) {
      if (value < 0) return static_cast<To>(value < range::lowest ? range::lowest : value);
    }
    const auto size = static_cast<std::uint64_t>(+value);
    return static_cast<To>(size > range::highest ? range::highest : size);
  } else {
    return static_cast<To>(static_cast<accumulator_t<To>>(value));
  }
}

}  // namespace bkma::detail
