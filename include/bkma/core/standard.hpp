// The part of the standard library that kernels may use. NVRTC, NVIDIA's run-time compiler, comes
// with no headers at all, so for it the few names are defined here.
#pragma once

#ifndef __CUDACC_RTC__

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#else

#define INT32_MAX 0x7fffffff
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MAX 0x7fffffffffffffffL
#define UINT32_MAX 0xffffffffU
#define UINT64_MAX 0xffffffffffffffffUL

namespace std {

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using uintptr_t = unsigned long;
using ::size_t;
enum class byte : unsigned char {};

using ::ceil, ::cos, ::exp, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::isfinite, ::isnan, ::log,
    ::pow, ::rint, ::sin, ::sqrt, ::tanh, ::trunc;

template <class T>
T&& declval() noexcept;

template <class T, T Value>
struct integral_constant {
  static constexpr T value = Value;
};

// clang-format off
template <class A, class B> inline constexpr bool is_same_v = false;
template <class A> inline constexpr bool is_same_v<A, A> = true;
template <class T> inline constexpr bool is_const_v = false;
template <class T> inline constexpr bool is_const_v<const T> = true;
template <class T> inline constexpr bool is_pointer_v = false;
template <class T> inline constexpr bool is_pointer_v<T*> = true;
template <class T> inline constexpr bool is_floating_point_v = is_same_v<T, float> || is_same_v<T, double>;
template <class T> inline constexpr bool is_integral_v = !__is_class(T) && requires(T value) { value %= value; };

template <bool First, class A, class B> struct conditional { using type = A; };
template <class A, class B> struct conditional<false, A, B> { using type = B; };
template <class T> struct remove_const { using type = T; };
template <class T> struct remove_const<const T> { using type = T; };
template <class T> struct remove_pointer { using type = T; };
template <class T> struct remove_pointer<T*> { using type = T; };
template <class T> struct remove_reference_of { using type = T; };
template <class T> struct remove_reference_of<T&> { using type = T; };
template <class T> struct remove_reference_of<T&&> { using type = T; };

template <bool First, class A, class B> using conditional_t = typename conditional<First, A, B>::type;
template <class T> using remove_const_t = typename remove_const<T>::type;
template <class T> using remove_pointer_t = typename remove_pointer<T>::type;
template <class T> using remove_cvref_t = remove_const_t<typename remove_reference_of<T>::type>;

template <class T, T... Values> struct integer_sequence {};
template <class T, size_t Count, T... Values> struct counting : counting<T, Count - 1, Count - 1, Values...> {};
template <class T, T... Values> struct counting<T, 0, Values...> { using type = integer_sequence<T, Values...>; };

template <class T, T Count> using make_integer_sequence = typename counting<T, Count>::type;
template <size_t... Values> using index_sequence = integer_sequence<size_t, Values...>;
template <class... Ts> using index_sequence_for = make_integer_sequence<size_t, sizeof...(Ts)>;
// clang-format on

}  // namespace std

#endif
