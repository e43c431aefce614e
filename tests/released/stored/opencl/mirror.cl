// A kernel with every kind of argument, which reads every value that a launch passes to it.
typedef struct {
  char step;
  int base;
} rule;

int triple(int x);

kernel __attribute__((reqd_work_group_size(4, 1, 1))) void mirror(global int* values,
                                                                  constant int* table,
                                                                  local int* room, rule given,
                                                                  double scale) {
  const size_t own = get_local_id(0);
  room[own] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = (int)(scale * triple(room[3 - own])) + table[get_group_id(0)] +
                             given.base * get_num_groups(0) + given.step * get_global_offset(0) +
                             get_work_dim();
}
