// libclc's saturating and directed conversions are wrong at the ends of their ranges.
#include "overloads.h"

#define CONVERSION_OF_WIDTH(n, low, low_n, high, high_n, To, From, suffix)                    \
  BUILTIN To##n convert_##To##n##suffix(From##n x) {                                          \
    return (To##n)(convert_##To##low_n##suffix(x low), convert_##To##high_n##suffix(x high)); \
  }

// The largest integer may round up as a real, but then no real lies between the two.
#define SATURATING(To, least, most, From, suffix, rounded) \
  BUILTIN To convert_##To##suffix(From x) {                \
    const From whole = rounded(x);                         \
    return whole != whole         ? 0                      \
           : whole <= (From)least ? least                  \
           : whole >= (From)most  ? most                   \
                                  : (To)whole;              \
  }                                                        \
  FOR_WIDTHS(CONVERSION_OF_WIDTH, To, From, suffix)

#define SATURATING_FROM(From, ...)               \
  SATURATING(__VA_ARGS__, From, _sat, trunc)     \
  SATURATING(__VA_ARGS__, From, _sat_rtz, trunc) \
  SATURATING(__VA_ARGS__, From, _sat_rte, rint)  \
  SATURATING(__VA_ARGS__, From, _sat_rtp, ceil)  \
  SATURATING(__VA_ARGS__, From, _sat_rtn, floor)

#define SATURATING_TO(...)            \
  SATURATING_FROM(float, __VA_ARGS__) \
  SATURATING_FROM(double, __VA_ARGS__)

SATURATING_TO(char, CHAR_MIN, CHAR_MAX)
SATURATING_TO(uchar, 0, UCHAR_MAX)
SATURATING_TO(short, SHRT_MIN, SHRT_MAX)
SATURATING_TO(ushort, 0, USHRT_MAX)
SATURATING_TO(int, INT_MIN, INT_MAX)
SATURATING_TO(uint, 0, UINT_MAX)
SATURATING_TO(long, LONG_MIN, LONG_MAX)
SATURATING_TO(ulong, 0, ULONG_MAX)

// In PTX, since LLVM 16 takes its own intrinsics that round toward zero for plain casts.
#define DIRECTED(To, From, types, to_register, from_register, suffix, mode)            \
  BUILTIN To convert_##To##suffix(From x) {                                            \
    To result;                                                                         \
    __asm__("cvt" mode types " %0, %1;" : "=" to_register(result) : from_register(x)); \
    return result;                                                                     \
  }                                                                                    \
  FOR_WIDTHS(CONVERSION_OF_WIDTH, To, From, suffix)

#define INEXACT(...)                 \
  DIRECTED(__VA_ARGS__, _rtz, ".rz") \
  DIRECTED(__VA_ARGS__, _rtp, ".rp") \
  DIRECTED(__VA_ARGS__, _rtn, ".rm")

INEXACT(float, int, ".f32.s32", "f", "r")
INEXACT(float, uint, ".f32.u32", "f", "r")
INEXACT(float, long, ".f32.s64", "f", "l")
INEXACT(float, ulong, ".f32.u64", "f", "l")
INEXACT(float, double, ".f32.f64", "f", "d")
INEXACT(double, long, ".f64.s64", "d", "l")
INEXACT(double, ulong, ".f64.u64", "d", "l")

#define HALF_STORES_OF_WIDTH(n, low, low_n, high, high_n, From, space, suffix)     \
  BUILTIN void vstore_half##n##suffix(From##n x, size_t offset, space half* to) {  \
    vstore_half##low_n##suffix(x low, 0, to + n * offset);                         \
    vstore_half##high_n##suffix(x high, 0, to + n * offset + vec_step(x low));     \
  }                                                                                \
  BUILTIN void vstorea_half##n##suffix(From##n x, size_t offset, space half* to) { \
    vstore_half##n##suffix(x, 0, to + vec_step(x) * offset);                       \
  }

#define HALF_STORES(space, From, type, from_register, suffix, mode)             \
  BUILTIN void vstore_half##suffix(From x, size_t offset, space half* to) {     \
    ushort bits;                                                                \
    __asm__("cvt" mode ".f16" type " %0, %1;" : "=h"(bits) : from_register(x)); \
    ((space ushort*)to)[offset] = bits;                                         \
  }                                                                             \
  FOR_WIDTHS(HALF_STORES_OF_WIDTH, From, space, suffix)

#define DIRECTED_HALF_STORES(...)                   \
  FOR_SPACES(HALF_STORES, __VA_ARGS__, _rtz, ".rz") \
  FOR_SPACES(HALF_STORES, __VA_ARGS__, _rtp, ".rp") \
  FOR_SPACES(HALF_STORES, __VA_ARGS__, _rtn, ".rm")

DIRECTED_HALF_STORES(float, ".f32", "f")
DIRECTED_HALF_STORES(double, ".f64", "d")
