// The two ways that people update lines without bkma, around the same arithmetic:
// - second array: each point is computed into a full-size copy, which is then copied back;
// - one group a line: a group or a CPU thread computes a line into scratch, and copies it back.
#pragma once

#include "measure/contender.hpp"
#include "measure/timing.hpp"

#include <bkma/bkma.hpp>
#include <bkma/kernel/gpu/group_memory.hpp>

namespace bkma::bench {

using shift_stencil = detail::shift_stencil<double, 5, detail::lagrange_weights>;

/// Not a loop: GCC 12 drops the stores to an array that an offloaded simd loop reads in one.
BKMA_FN double interpolate(const shift_stencil& stencil, const line<double>& old, index i) {
  const auto& w = stencil.weights;
  const index first = i + stencil.offset;
  return (w[0] * old[first] + w[2] * old[first + 2] + w[4] * old[first + 4]) +
         (w[1] * old[first + 1] + w[3] * old[first + 3] + w[5] * old[first + 5]);
}

struct shift_lines {
  BKMA_FN auto on_line(index line, index length) const {
    return shift_stencil(shifts[line], length);
  }
  BKMA_FN double at(const shift_stencil& weights, const line<double>& old, index i,
                    index /*position*/) const {
    return interpolate(weights, old, i);
  }
  const double* shifts;
};

struct shift_points {
  BKMA_FN index on_line(index /*line*/, index length) const { return length; }
  BKMA_FN double at(index length, const line<double>& old, index i, index position) const {
    return interpolate(shift_stencil(shifts[position], length), old, i);
  }
  const double* shifts;
};

struct smooth_lines {
  BKMA_FN index on_line(index /*line*/, index length) const { return length; }
  BKMA_FN double at(index /*length*/, const line<double>& old, index i, index /*position*/) const {
    return (old[i - 1] + 2 * old[i] + old[i + 1]) / 4;
  }
};

/// The table's arrays have fewer than 2^32 points, so the baselines get 32-bit division.
template <class Update>
struct problem {
  BKMA_FN index first_of(unsigned line) const { return index{line / n2} * n1 * n2 + line % n2; }
  BKMA_FN line<double> old(index first) const { return {{values + first, n1, n2}, outside}; }

  BKMA_FN double new_value(unsigned i0, unsigned i1, unsigned i2) const {
    const index first = index{i0} * n1 * n2 + i2;
    return update.at(update.on_line(index{i0} * n2 + i2, n1), old(first), i1,
                     first + index{i1} * n2);
  }

  BKMA_FN void compute_line(unsigned line, double* results, unsigned lane, unsigned lanes) const {
    const auto ready = update.on_line(line, n1);
    const index first = first_of(line);
    for (index i = lane; i < n1; i += lanes)
      results[i] = update.at(ready, old(first), i, first + i * n2);
  }

  BKMA_FN void store_line(unsigned line, const double* results, unsigned lane,
                          unsigned lanes) const {
    const index first = first_of(line);
    for (index i = lane; i < n1; i += lanes) values[first + i * n2] = results[i];
  }

  BKMA_FN void compute_point(unsigned point) const {
    const unsigned row = point / n2;
    spare[point] = new_value(row / n1, row % n1, point % n2);
  }

  BKMA_FN unsigned points() const { return n0 * n1 * n2; }
  index bytes() const { return points() * index{sizeof(double)}; }

  Update update;
  double* values;
  double* spare;
  unsigned n0;
  unsigned n1;
  unsigned n2;
  boundary<double> outside = periodic;
};

/// Group sizes to try. A group wider than its line has idle threads.
inline std::vector<unsigned> group_sizes(method how, unsigned n1) {
  std::vector<unsigned> sizes{128, 256, 1024};
  if (how == method::second_array) return sizes;
  std::erase_if(sizes, [&](unsigned threads) { return threads > n1; });
  sizes.push_back(32);
  return sizes;
}

/// The widest access that a thread can make.
using wide_value = detail::group_memory::wide_value;

}  // namespace bkma::bench
