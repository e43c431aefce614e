// A call that is not inlined must see the same values as its kernel.
__attribute__((noinline)) size_t position(uint axis) {
  return get_global_id(axis) - get_global_offset(axis);
}

// Each item adds 1 to its own counter if all that it is told agrees.
kernel void visit(global int* visits, ulong4 offset, uint dimensions) {
  bool right = get_work_dim() == dimensions;
  for (uint axis = 0; axis < 4; ++axis) {
    right &= get_global_offset(axis) == offset[axis];
    right &= position(axis) == get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
    right &= get_global_size(axis) == get_num_groups(axis) * get_local_size(axis);
  }
  const size_t row = position(2) * get_global_size(1) + position(1);
  atomic_add(visits + row * get_global_size(0) + position(0), right ? 1 : 100);
}

kernel void report_last(global ulong* found) {
  if (get_global_id(0) + 1 == get_global_size(0)) found[0] = get_group_id(0);
}

kernel __attribute__((reqd_work_group_size(8, 4, 1))) __attribute__((vec_type_hint(uint4))) void
fixed_group(global int* visits) {
  visit(visits, 0, 2);
}
