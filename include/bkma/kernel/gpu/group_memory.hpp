// The part of `thread_group` that moves memory, shared by all back ends. It is plain C++,
// with asynchronous copies and prefetches in their place on the NVIDIA cards that have them.
#pragma once

#include <bkma/backend/ptx.hpp>

#if BKMA_DETAIL_PTX_ARCH >= 800 && !defined(BKMA_DETAIL_PLAIN_COPIES)
#define BKMA_DETAIL_ASYNC_COPIES
#endif

namespace bkma::detail {

struct group_memory {
#ifdef BKMA_DETAIL_NVCC
  using wide_word = uint4;
#else
  using wide_word __attribute__((vector_size(16), may_alias)) = std::uint64_t;
#endif

  /// The same as a template's argument, which would lose its attributes.
  struct __attribute__((may_alias)) wide_value {
    wide_word word;
  };

  template <int Count, class T>
  BKMA_DETAIL_GPU void copy(T* to, const T* from) const {
    if constexpr (Count == 1) {
      *to = *from;
    } else {
      static_assert(Count * sizeof(T) == sizeof(wide_word));
      *reinterpret_cast<wide_word*>(to) = *reinterpret_cast<const wide_word*>(from);
    }
  }

  template <class T>
  BKMA_DETAIL_GPU void store_pair(T* to, const T& first, const T& second) const {
#ifndef BKMA_DETAIL_NVCC
    // Other compilers split the store of a struct.
    if constexpr (std::is_same_v<T, double> || std::is_same_v<T, float>) {
      // NOLINTNEXTLINE(modernize-use-using): GCC drops this attribute from a dependent alias.
      typedef T pair __attribute__((vector_size(2 * sizeof(T)), may_alias));
      *reinterpret_cast<pair*>(to) = pair{first, second};
      return;
    }
#endif
    struct alignas(2 * sizeof(T)) both {
      T first;
      T second;
    };
    *reinterpret_cast<both*>(to) = {first, second};
  }

#ifdef BKMA_DETAIL_ASYNC_COPIES
  static constexpr bool asynchronous = true;

  template <int Count, class T>
  BKMA_DETAIL_GPU void start_copy(T* to, const T* from) const {
    constexpr int bytes = Count * sizeof(T);
    if constexpr (bytes == 16 && (Count > 1 || alignof(T) == 16)) {
      BKMA_DETAIL_PTX("cp.async.cg.shared.global [%0], [%1], 16;"
                      : : "r"(ptx::on_chip_address(to)), BKMA_DETAIL_PTX_64(from) : "memory");
    } else if constexpr ((bytes == 4 || bytes == 8) && alignof(T) == bytes) {
      BKMA_DETAIL_PTX("cp.async.ca.shared.global [%0], [%1], %2;"
                      : : "r"(ptx::on_chip_address(to)), BKMA_DETAIL_PTX_64(from), "n"(bytes)
                      : "memory");
    } else {
      copy<Count>(to, from);
    }
  }

  BKMA_DETAIL_GPU void commit_copies() const {
    BKMA_DETAIL_PTX("cp.async.commit_group;" ::: "memory");
  }

  BKMA_DETAIL_GPU void wait_copies(int pending) const {
    if (pending == 0) {
      BKMA_DETAIL_PTX("cp.async.wait_group 0;" ::: "memory");
    } else if (pending == 1) {
      BKMA_DETAIL_PTX("cp.async.wait_group 1;" ::: "memory");
    } else {
      BKMA_DETAIL_PTX("cp.async.wait_group 2;" ::: "memory");
    }
  }
#else
  static constexpr bool asynchronous = false;

  template <int Count, class T>
  BKMA_DETAIL_GPU void start_copy(T* to, const T* from) const {
    copy<Count>(to, from);
  }

  BKMA_DETAIL_GPU void commit_copies() const {}
  BKMA_DETAIL_GPU void wait_copies(int /*pending*/) const {}
#endif

  BKMA_DETAIL_GPU void prefetch([[maybe_unused]] const void* address,
                                [[maybe_unused]] index bytes) const {
#if BKMA_DETAIL_PTX_ARCH > 0 && !defined(BKMA_DETAIL_PLAIN_COPIES)
    BKMA_DETAIL_PTX("prefetch.global.L2 [%0];"
                    : : BKMA_DETAIL_PTX_64(reinterpret_cast<index>(address) + bytes));
#endif
  }

 protected:
  /// Passes a value of any type through a shuffle of 32-bit words.
  template <class T, class ShuffleWord>
  BKMA_DETAIL_GPU static T by_words(T value, const ShuffleWord& shuffle_word) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    BKMA_DETAIL_MEMCPY(words, &value, sizeof(T));
    for (unsigned& word : words) word = shuffle_word(word);
    BKMA_DETAIL_MEMCPY(&value, words, sizeof(T));
    return value;
  }
};

}  // namespace bkma::detail
