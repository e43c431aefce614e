#include "../common/launch_values.h"
#include "overloads.h"

// The compiler replaces each call with a read of the kernel's last parameter.
__attribute__((const)) ulong16 __bkma_launch_values();

#define BY_AXIS(x, y, z, otherwise) (axis == 0 ? x : axis == 1 ? y : axis == 2 ? z : otherwise)

#define REGISTER(name, otherwise)                                                             \
  (size_t)(uint)BY_AXIS(__nvvm_read_ptx_sreg_##name##_x(), __nvvm_read_ptx_sreg_##name##_y(), \
                        __nvvm_read_ptx_sreg_##name##_z(), otherwise)

#define LAUNCH_VALUE(first, otherwise)                                      \
  BY_AXIS(__bkma_launch_values()[first], __bkma_launch_values()[first + 1], \
          __bkma_launch_values()[first + 2], otherwise)

BUILTIN uint get_work_dim() { return __bkma_launch_values()[launch_dimensions]; }
BUILTIN size_t get_local_id(uint axis) { return REGISTER(tid, 0); }
BUILTIN size_t get_local_size(uint axis) { return REGISTER(ntid, 1); }
BUILTIN size_t get_num_groups(uint axis) { return LAUNCH_VALUE(launch_groups, 1); }
BUILTIN size_t get_global_offset(uint axis) { return LAUNCH_VALUE(launch_offset, 0); }
BUILTIN size_t get_global_size(uint axis) { return get_num_groups(axis) * get_local_size(axis); }

BUILTIN size_t get_group_id(uint axis) {
  return LAUNCH_VALUE(launch_first_group, 0) + REGISTER(ctaid, 0);
}

BUILTIN size_t get_global_id(uint axis) {
  return LAUNCH_VALUE(launch_first_item, 0) + REGISTER(ctaid, 0) * get_local_size(axis) +
         get_local_id(axis);
}
