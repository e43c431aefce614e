typedef struct {
  char tag;
  double weight;
  int4 lanes;
} record;

constant int squares[4] = {0, 1, 4, 9};

kernel void by_value(global double* out, char a, ushort3 b, record c, double16 d, uchar2 e,
                     global const int* restrict absent) {
  c.lanes[a & 3] += 1000;
  const double values[] = {a, b.z, c.tag, c.weight, c.lanes.y, d.sf, e.y, absent == 0};
  for (int i = 0; i < 8; ++i) out[i] = values[i];
}

// Reverses each group's values through three arrays, which must not overlap.
kernel void through_local(global double* values, constant int* added, local char* small,
                          local double4* wide) {
  local int fixed[64];
  const size_t own = get_local_id(0);
  const size_t opposite = get_local_size(0) - 1 - own;
  small[own] = own;
  wide[own] = values[get_global_id(0)];
  fixed[own] = vload2(0, added).y + squares[own % 4];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = wide[opposite].w + small[opposite] + fixed[opposite];
}

kernel void copy_threes(global float3* values, local float3* staged) {
  event_t copied = async_work_group_copy(staged, values, 5, 0);
  wait_group_events(1, &copied);
  copied = async_work_group_strided_copy(values + 5, staged, 5, 2, 0);
  wait_group_events(1, &copied);
}

kernel void wide_atomics(global long* totals) {
  local long group;
  const long value = ((long)get_global_id(0) - 500) << 32;
  if (get_local_id(0) == 0) group = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atom_sub(&group, value);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atom_add(totals, group);
  atom_min(totals + 1, value);
  atom_max((global ulong*)totals + 2, (ulong)value);
  for (long seen = 0, old; (old = atom_cmpxchg(totals + 3, seen, seen + value)) != seen;)
    seen = old;
}

void say(constant char* format, int value) { printf(format, value); }

kernel void print(global int* status, float x) {
  status[0] = printf("%s|%5.2f|%c|%hhd|%lu|%#x|100%%\n", "text", x, 'q', 200, 1UL << 40, -1);
  printf("%.0v4hlf %v2hhu %v3hd\n", (float4)(1, 2, 3, x), (uchar2)(7, 255), (short3)(-1, 2, 3));
  printf("%v16hld %v16hld %d\n", (int16)1, (int16)2, 3);
  say(x > 0 ? "up %d\n" : "down %d\n", 1);
  say(x > 0 ? "%d of 50%\n" : "", 2);
}
