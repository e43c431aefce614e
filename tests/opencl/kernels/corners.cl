// Valid code that LLVM 16 or libclc gets wrong unaided. `one` is 1, which the compiler cannot know.
typedef struct {
  float3 centre;
  float radius;
} sphere;

constant int3 triples[] = {(int3)(1, 2, 3), (int3)(4, 5, 6), (int3)(7, 8, 9)};
constant sphere spheres[] = {{(float3)(1, 2, 3), 4}, {(float3)(5, 6, 7), 8}};
constant char* constant words[] = {"a", "bc"};
constant int WARP_SZ[] = {3, 4}, π[] = {5, 6};

#define CHECK(condition) \
  if (!(condition)) failed_lines[atomic_inc(failed_lines) + 1] = __LINE__

kernel void corners(global int* failed_lines, int one, int also_one) {
  CHECK(triples[one + 1].x == 7);
  CHECK(spheres[one].radius == 8 && spheres[one].centre.z == 7);
  CHECK(words[one][1] == 'c');
  CHECK(WARP_SZ[one] + π[one] == 10);
  const volatile float truth = one > 0 && also_one < 2 ? -1 : 0;
  CHECK(truth == -1);
  const ulong amount = 64 + one;
  const ulong value = 3 * also_one;
  CHECK((value << (amount & 63) | value >> (64 - amount & 63)) == 6);
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  CHECK(lane == 0);

  CHECK(abs(INT_MIN * one) > 0x7fffffffU && abs((long2)(LONG_MIN * one)).y == 1UL << 63);
  CHECK(abs_diff(INT_MIN * one, INT_MAX) == UINT_MAX && abs_diff((char)-128, (char)one) == 129);
  CHECK(mad_sat(one - 1L, -1L, -5L) == -5 && mad_sat(LONG_MAX, 2L * one, LONG_MIN) == LONG_MAX - 1);
  CHECK(mad_sat(ULONG_MAX, (ulong)one, 1UL) == ULONG_MAX);
  CHECK(isnan(nan(one - 1UL)) && isnan(nan(one - 1U)));

  const float tiny = one * 0x1p-140f;
  int exponent;
  CHECK(ldexp((float)one, -140) == tiny && ldexp((float2)tiny, 100).y == 0x1p-40f);
  CHECK(isinf(ldexp(2.0 * one, INT_MAX)));
  CHECK(frexp(tiny, &exponent) == 0.5f && exponent == -139);
  CHECK(frexp(one * INFINITY, &exponent) == INFINITY && exponent == 0);
  CHECK(ilogb(tiny) == -140 && ilogb(one * 0x1p-1070) == -1070);
  CHECK(nextafter(tiny, 1) == tiny + 0x1p-149f);
  CHECK(fabs(rootn(tiny, 2) / 0x1p-70f - 1) < 1e-5f &&
        fabs(powr(tiny, 0.5f) / 0x1p-70f - 1) < 1e-5f);
  CHECK(pown(one * 0x1p-70f, 2) == tiny);
  CHECK(remquo(7 * tiny, 2 * tiny, &exponent) == -tiny && exponent == 4);
  CHECK(length((float2)(3 * tiny, 4 * tiny)) == 5 * tiny);

  ushort halves[8] = {0};
  vstore_half_rtp(one * 1e-10f, 0, (half*)halves);
  vstorea_half3_rtn((double3)(-1e-10, one, 1e10), 1, (half*)halves);
  CHECK(halves[0] == 1 && halves[4] == 0x8001 && halves[5] == 0x3c00 && halves[6] == 0x7bff);
}

kernel void shift_down(global int* restrict values, int steps) {
  const int i = get_local_id(0);
  for (int step = 0; step < steps; ++step) {
    const int next = values[i + 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    values[i] = next;
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}
