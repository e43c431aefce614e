// Compiles a piece of work once for each instruction set and picks one at run time. Everything that
// the work calls is inlined into it, so a user's operator gets AVX2 or AVX-512 with no flag, and no
// function that other files share is ever compiled with them.
#pragma once

#include <bkma/core/config.hpp>

#include <type_traits>

// At -O2, GCC does not unroll an operator's short loops, and so cannot vectorise across its calls.
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__) && \
    !defined(__SANITIZE_ADDRESS__)
#define BKMA_DETAIL_HOT __attribute__((flatten, noinline, optimize("O3")))
#else
#define BKMA_DETAIL_HOT __attribute__((flatten, noinline))
#endif

// For the next loop. INDEPENDENT promises that its iterations are; SIMD also keeps a short loop
// from being unrolled before it is vectorised; SCALAR marks a remainder that is not worth the code.
#if defined(BKMA_DETAIL_DEVICE_PASS)
#define BKMA_DETAIL_INDEPENDENT
#define BKMA_DETAIL_SIMD
#define BKMA_DETAIL_SCALAR
#elif defined(__clang__)
#define BKMA_DETAIL_INDEPENDENT
#define BKMA_DETAIL_SIMD _Pragma("clang loop unroll(disable)")
#define BKMA_DETAIL_SCALAR _Pragma("clang loop vectorize(disable) unroll(disable)")
#elif defined(__CUDACC__)
#define BKMA_DETAIL_INDEPENDENT _Pragma("GCC ivdep")
#define BKMA_DETAIL_SIMD BKMA_DETAIL_QUIET("GCC unroll 4") _Pragma("GCC ivdep")
#define BKMA_DETAIL_SCALAR BKMA_DETAIL_QUIET("GCC unroll 1")
#else
#define BKMA_DETAIL_INDEPENDENT _Pragma("GCC ivdep")
#define BKMA_DETAIL_SIMD _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#define BKMA_DETAIL_SCALAR _Pragma("GCC unroll 1")
#endif

namespace bkma::detail::cpu {

using four_doubles = double __attribute__((vector_size(32)));

/// Picks half of the elements of two vectors. They go by reference, because how a vector is passed
/// depends on the instruction set.
template <int... Picks, class Vector>
void shuffle([[maybe_unused]] Vector& picked, [[maybe_unused]] const Vector& low,
             [[maybe_unused]] const Vector& high) {
#if defined(BKMA_DETAIL_DEVICE_PASS)
  // Never called here, and nvcc's device pass refuses the built-ins.
#elif defined(__clang__)
  picked = __builtin_shufflevector(low, high, Picks...);
#else
  picked = __builtin_shuffle(low, high, decltype(low < high){Picks...});
#endif
}

/// Room for a loop's results. Stores to memory might change what the loop reads, for all the
/// compiler knows. Stores to this cannot, and it ends up in registers.
template <class T, index Count>
union uninitialised {
  uninitialised() {}  // T may have no default constructor
  T values[Count];
};

/// Makes the compiler store the values here, and load them again for their next use.
template <class Values>
void keep_in_memory([[maybe_unused]] Values& values) {
#ifndef BKMA_DETAIL_DEVICE_PASS
  asm("" : "+m"(values));
#endif
}

enum class instruction_set : std::uint8_t { baseline, avx2, avx512 };

/// What the work is told: the size of its instruction set's vectors.
template <int Bytes>
using vector_bytes = std::integral_constant<int, Bytes>;

template <class Work>
BKMA_DETAIL_HOT void run_baseline(const Work& work) {
#ifdef BKMA_DETAIL_VECTOR_BYTES
  work(vector_bytes<BKMA_DETAIL_VECTOR_BYTES>{});
#else
  work(vector_bytes<16>{});
#endif
}

// Code that is compiled at run time is for one machine. Its flags choose the instruction set, and
// BKMA_DETAIL_VECTOR_BYTES gives the size of that one's vectors.
#if defined(__x86_64__) && !defined(BKMA_DETAIL_VECTOR_BYTES) && \
    (defined(__NVCC__) || !defined(BKMA_DETAIL_DEVICE_PASS))

template <class Work>
BKMA_DETAIL_HOT __attribute__((target("avx2,fma"))) void run_avx2(const Work& work) {
  work(vector_bytes<32>{});
}

template <class Work>
BKMA_DETAIL_HOT __attribute__((target("avx2,fma,avx512f,avx512vl,avx512dq,avx512bw"))) void
run_avx512(const Work& work) {
  work(vector_bytes<64>{});
}

inline instruction_set widest_instruction_set() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return instruction_set::baseline;
  }
#ifdef BKMA_DETAIL_NO_AVX512
  return instruction_set::avx2;
#else
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return avx512 ? instruction_set::avx512 : instruction_set::avx2;
#endif
}

/// A build for a machine without AVX-512 may leave that version out. The program still runs on any
/// other, and so do its functions that the linker gives to other files.
template <class Work>
void run_with(instruction_set simd, const Work& work) {
#ifndef BKMA_DETAIL_NO_AVX512
  if (simd == instruction_set::avx512) return run_avx512(work);
#endif
  if (simd != instruction_set::baseline) return run_avx2(work);
  run_baseline(work);
}

/// For work that only moves data, in vectors of 32 bytes at most. It is compiled once, for AVX2,
/// and the few x86 processors without that get a `plain` version.
template <class Work, class Plain>
void run_copy_with(instruction_set simd, const Work& work, const Plain& plain) {
  if (simd != instruction_set::baseline) return run_avx2(work);
  plain();
}

#else

inline instruction_set widest_instruction_set() { return instruction_set::baseline; }

template <class Work>
void run_with(instruction_set, const Work& work) {
  run_baseline(work);
}

template <class Work, class Plain>
void run_copy_with(instruction_set, const Work& work, const Plain& /*plain*/) {
  run_baseline(work);
}

#endif

}  // namespace bkma::detail::cpu
