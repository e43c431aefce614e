// The GPU probes' kernels, written once against the back ends' `group`.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma::bench::kernels {

inline constexpr int threads = 256;

struct alignas(16) four_floats {
  float values[4];
};

/// Each group reads rows of `pieces`, which wrap around at `mask`.
struct reread {
  static constexpr int max_threads = threads;
  static constexpr int in_flight = 4;

  template <class Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    // Its own start and step keep a group from finding another's pieces in the nearest cache.
    const unsigned scrambled = static_cast<unsigned>(group.id()) * 2654435761U;
    const unsigned step = ((scrambled >> 8U) | 1U) * in_flight * threads;
    unsigned at = (scrambled >> 20U) * in_flight * threads;
    float sum = 0;
    for (int round = 0; round < rounds; ++round, at += step) {
      const four_floats* row = pieces + (at & mask) + group.thread();
      BKMA_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        four_floats piece = row[k * threads];
        sum += (piece.values[0] + piece.values[1]) + (piece.values[2] + piece.values[3]);
      }
    }
    if (sum == never) *sink = sum;
  }

  const four_floats* pieces;
  unsigned mask;
  int rounds;
  float never;
  float* sink;
};

/// A thread has one load in flight, so only more threads can hide its latency.
struct stream {
  static constexpr int max_threads = threads;

  template <class Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    BKMA_DETAIL_NO_UNROLL
    for (index i = 4 * (group.id() * group.size() + group.thread()); i < count;
         i += 4 * all_threads)
      group.template copy<4>(to + i, from + i);
  }

  float* to;
  const float* from;
  index count;
  index all_threads;
};

template <class T>
struct multiply_add {
  static constexpr int max_threads = threads;
  static constexpr int chains = 8;
  static constexpr int unrolled = 16;

  template <class Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    T sums[chains];
    BKMA_UNROLL
    for (int k = 0; k < chains; ++k) sums[k] = static_cast<T>(group.thread() + k);
    for (int round = 0; round < rounds; ++round) {
      BKMA_UNROLL
      for (int step = 0; step < unrolled; ++step) {
        BKMA_UNROLL
        for (T& sum : sums) sum = sum * factor + T{0.3125F};
      }
    }
    BKMA_UNROLL
    for (int k = 1; k < chains; ++k) sums[0] += sums[k];
    if (sums[0] < 0) *sink = 1;
  }

  int rounds;
  T factor;
  float* sink;
};

struct chase {
  static constexpr int max_threads = threads;

  template <class Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    if (group.thread() != 0 || steps == 0) return;
    std::uint32_t at = *place;
    for (int step = 0; step < steps; ++step) at = links[at];
    *place = at;
  }

  const std::uint32_t* links;
  std::uint32_t* place;
  int steps;
};

}  // namespace bkma::bench::kernels
