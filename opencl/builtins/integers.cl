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
