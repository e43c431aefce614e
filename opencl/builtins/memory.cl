#include "overloads.h"

// OpenCL 1.2 promises order only within a group, but programs rely on it between groups.
BUILTIN void mem_fence(cl_mem_fence_flags flags) {
  if (flags & CLK_GLOBAL_MEM_FENCE) {
    __nvvm_membar_gl();
  } else {
    __nvvm_membar_cta();
  }
}

BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

#define ATOMIC(T, space, name, instruction)                                                      \
  BUILTIN T atom_##name(volatile space T* at, T value) {                                         \
    T old;                                                                                       \
    __asm__ volatile(instruction " %0, [%1], %2;" : "=l"(old) : "l"(at), "l"(value) : "memory"); \
    return old;                                                                                  \
  }

#define WIDE_ATOMICS(T, space, atom, ordered_as)                                                 \
  ATOMIC(T, space, add, atom ".add.u64")                                                         \
  ATOMIC(T, space, and, atom ".and.b64")                                                         \
  ATOMIC(T, space, or, atom ".or.b64")                                                           \
  ATOMIC(T, space, xor, atom ".xor.b64")                                                         \
  ATOMIC(T, space, xchg, atom ".exch.b64")                                                       \
  ATOMIC(T, space, min, atom ".min" ordered_as)                                                  \
  ATOMIC(T, space, max, atom ".max" ordered_as)                                                  \
  BUILTIN T atom_sub(volatile space T* at, T value) { return atom_add(at, (T) - (ulong)value); } \
  BUILTIN T atom_inc(volatile space T* at) { return atom_add(at, (T)1); }                        \
  BUILTIN T atom_dec(volatile space T* at) { return atom_add(at, (T) - 1); }                     \
  BUILTIN T atom_cmpxchg(volatile space T* at, T expected, T value) {                            \
    return __sync_val_compare_and_swap(at, expected, value);                                     \
  }

WIDE_ATOMICS(long, global, "atom.global", ".s64")
WIDE_ATOMICS(long, local, "atom.shared", ".s64")
WIDE_ATOMICS(ulong, global, "atom.global", ".u64")
WIDE_ATOMICS(ulong, local, "atom.shared", ".u64")

// The specification has three lanes copied as four.
#define COPIES_OF_THREE(T, to_space, from_space)                                                  \
  BUILTIN event_t async_work_group_copy(to_space T##3 * to, const from_space T##3 * from,         \
                                        size_t count, event_t event) {                            \
    return async_work_group_copy((to_space T##4 *)to, (const from_space T##4 *)from, count,       \
                                 event);                                                          \
  }                                                                                               \
  BUILTIN event_t async_work_group_strided_copy(to_space T##3 * to, const from_space T##3 * from, \
                                                size_t count, size_t stride, event_t event) {     \
    return async_work_group_strided_copy((to_space T##4 *)to, (const from_space T##4 *)from,      \
                                         count, stride, event);                                   \
  }

#define THREE_LANES(T, ...)         \
  COPIES_OF_THREE(T, local, global) \
  COPIES_OF_THREE(T, global, local) \
  BUILTIN void prefetch(const global T##3 * at, size_t count) {}

FOR_INTEGERS(THREE_LANES)
THREE_LANES(float)
THREE_LANES(double)
