#include "overloads.h"

long __nv_mul64hi(long x, long y);
ulong __nv_umul64hi(ulong x, ulong y);

BINARY(long, mul_hi, __nv_mul64hi(x, y))
BINARY(ulong, mul_hi, __nv_umul64hi(x, y))

#define MAD_HI(T, ...) TERNARY(T, mad_hi, (ulong)mul_hi(x, y) + z)
FOR_INTEGERS(MAD_HI)

// Factors past 24 bits are the implementation's to define, and the card multiplies all 32 at once.
BINARY(int, mul24, (uint)x* y)
BINARY(uint, mul24, x* y)
TERNARY(int, mad24, (uint)x* y + z)
TERNARY(uint, mad24, x* y + z)

// libclc's overflow at the most negative value, or lose a carry.
#define MAGNITUDES_OF_WIDTH(n, low, low_n, high, high_n, T)             \
  BUILTIN u##T##n abs(T##n x) { return abs_diff(x, (T##n)0); }          \
  BUILTIN u##T##n abs_diff(T##n x, T##n y) {                            \
    return (u##T##n)(abs_diff(x low, y low), abs_diff(x high, y high)); \
  }

#define MAGNITUDES(T)                                                           \
  BUILTIN u##T abs_diff(T x, T y) { return (u##T)max(x, y) - (u##T)min(x, y); } \
  BUILTIN u##T abs(T x) { return x < 0 ? -(u##T)x : (u##T)x; }                  \
  FOR_WIDTHS(MAGNITUDES_OF_WIDTH, T)

MAGNITUDES(char)
MAGNITUDES(short)
MAGNITUDES(int)
MAGNITUDES(long)

static long saturated(__int128 x) { return x < LONG_MIN ? LONG_MIN : x > LONG_MAX ? LONG_MAX : x; }

TERNARY(long, mad_sat, saturated((__int128)x* y + z))
TERNARY(ulong, mad_sat, mul_hi(x, y) != 0 ? ULONG_MAX : add_sat(x * y, z))
