// NVRTC, NVIDIA's run-time compiler, comes with no headers at all. These are the names of
// standard.hpp for it.
#pragma once

#ifdef __CUDACC_RTC__

#define INT32_MAX 0x7fffffff
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MAX 0x7fffffffffffffffL
#define INT64_MIN (-INT64_MAX - 1)
#define UINT32_MAX 0xffffffffU
#define UINT64_MAX 0xffffffffffffffffUL
#define INFINITY __builtin_bit_cast(float, 0x7f800000U)
#define NAN __builtin_bit_cast(float, 0x7fc00000U)
#define HUGE_VALF INFINITY
#define HUGE_VAL __builtin_bit_cast(double, 0x7ffUL << 52)
#define M_PI 3.14159265358979323846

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
using ::ptrdiff_t, ::size_t;
enum class byte : unsigned char {};

using ::abs, ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::cbrt, ::ceil, ::copysign,
    ::cos, ::cosh, ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::fabs, ::floor, ::fma, ::fmax, ::fmin,
    ::fmod, ::frexp, ::hypot, ::isfinite, ::isinf, ::isnan, ::ldexp, ::lgamma, ::log, ::log10,
    ::log1p, ::log2, ::nearbyint, ::nextafter, ::pow, ::rint, ::round, ::signbit, ::sin, ::sinh,
    ::sqrt, ::tan, ::tanh, ::tgamma, ::trunc;

template <class T>
T&& declval() noexcept;

template <class T, T Value>
struct integral_constant {
  static constexpr T value = Value;
};

// clang-format off
template <class T> struct type_identity { using type = T; };
template <bool First, class A, class B> struct conditional : type_identity<A> {};
template <class A, class B> struct conditional<false, A, B> : type_identity<B> {};
template <class T> struct remove_const : type_identity<T> {};
template <class T> struct remove_const<const T> : type_identity<T> {};
template <class T> struct remove_pointer : type_identity<T> {};
template <class T> struct remove_pointer<T*> : type_identity<T> {};
template <class T> struct remove_reference : type_identity<T> {};
template <class T> struct remove_reference<T&> : type_identity<T> {};
template <class T> struct remove_reference<T&&> : type_identity<T> {};
template <class T> struct remove_all_extents : type_identity<T> {};
template <class T, size_t N> struct remove_all_extents<T[N]> : remove_all_extents<T> {};

template <bool First, class A, class B> using conditional_t = typename conditional<First, A, B>::type;
template <class T> using remove_const_t = typename remove_const<T>::type;
template <class T> using remove_pointer_t = typename remove_pointer<T>::type;
template <class T> using remove_reference_t = typename remove_reference<T>::type;
template <class T> using remove_cvref_t = remove_const_t<remove_reference_t<T>>;
template <class T> using remove_all_extents_t = typename remove_all_extents<T>::type;

template <class A, class B> inline constexpr bool is_same_v = false;
template <class A> inline constexpr bool is_same_v<A, A> = true;
template <class T, class... Ts> inline constexpr bool is_one_of = (is_same_v<remove_const_t<T>, Ts> || ...);
template <class T> inline constexpr bool is_const_v = false;
template <class T> inline constexpr bool is_const_v<const T> = true;
template <class T> inline constexpr bool is_pointer_v = false;
template <class T> inline constexpr bool is_pointer_v<T*> = true;
template <class T> inline constexpr bool is_pointer_v<T* const> = true;
template <class T> inline constexpr bool is_void_v = is_one_of<T, void>;
template <class T> inline constexpr bool is_floating_point_v = is_one_of<T, float, double>;
template <class T> inline constexpr bool is_integral_v =
    is_one_of<T, bool, char, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, long long, unsigned long long>;
template <class T> inline constexpr bool is_arithmetic_v = is_integral_v<T> || is_floating_point_v<T>;
template <class T> inline constexpr bool is_scalar_v = is_arithmetic_v<T> || is_pointer_v<T> || __is_enum(T);
template <class T> inline constexpr bool is_class_v = __is_class(T);
template <class T> inline constexpr bool is_empty_v = __is_empty(T);
template <class T> inline constexpr bool is_final_v = __is_final(T);
template <class T> inline constexpr bool is_trivially_destructible_v = __has_trivial_destructor(T);
// Only references and functions cannot be made const.
template <class T> inline constexpr bool is_function_v = !is_const_v<const T> && is_same_v<T, remove_reference_t<T>>;
template <class T> inline constexpr bool is_member_function_pointer_v = false;
template <class T, class Owner> inline constexpr bool is_member_function_pointer_v<T Owner::*> = is_function_v<T>;
template <class From, class To> inline constexpr bool is_convertible_v = requires(void (&take)(To)) { take(declval<From>()); };
template <class T> concept semiregular = requires(T& to, const T& from) { T(); T(from); to = from; };

template <class T, T... Values> struct integer_sequence {};
template <class T, size_t Count, T... Values> struct counting : counting<T, Count - 1, Count - 1, Values...> {};
template <class T, T... Values> struct counting<T, 0, Values...> : type_identity<integer_sequence<T, Values...>> {};

template <class T, T Count> using make_integer_sequence = typename counting<T, Count>::type;
template <size_t... Values> using index_sequence = integer_sequence<size_t, Values...>;
template <class... Ts> using index_sequence_for = make_integer_sequence<size_t, sizeof...(Ts)>;
// clang-format on

template <class T>
struct numeric_limits {
  static constexpr bool is_signed = static_cast<T>(-1) < 1;
  static constexpr int digits = 8 * sizeof(T) - is_signed;
  static constexpr T max() { return static_cast<T>(UINT64_MAX >> (64 - digits)); }
  static constexpr T min() { return is_signed ? -max() - 1 : 0; }
  static constexpr T lowest() { return min(); }
};

template <class T>
  requires is_floating_point_v<T>
struct numeric_limits<T> {
  static constexpr bool is_signed = true;
  static constexpr int digits = sizeof(T) == 4 ? 24 : 53;
  static constexpr int min_exponent = sizeof(T) == 4 ? -125 : -1021;
  static constexpr T max() { return sizeof(T) == 4 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023; }
  static constexpr T min() { return sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022; }
  static constexpr T lowest() { return -max(); }
  static constexpr T epsilon() { return sizeof(T) == 4 ? 0x1p-23 : 0x1p-52; }
  static constexpr T infinity() { return INFINITY; }
  static constexpr T quiet_NaN() { return NAN; }
};

}  // namespace std

#endif
