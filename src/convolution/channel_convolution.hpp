// Any convolution layer, as operators for `for_each`. An item is a chunk of the output of one or
// more problems, and a problem is one group of channels of one batch entry.
#pragma once

#include "fir.hpp"

namespace bkma::detail {

struct layer_sizes {
  /// The old values that the outputs of a full chunk read, and how many more there are than
  /// outputs.
  BKMA_FN index window(index points) const { return (points - 1) * stride + 1 + halo(); }
  BKMA_FN index halo() const { return (taps - 1) * dilation; }

  index problems;
  index groups;
  /// Channels of one problem.
  index inputs;
  index outputs;
  /// Sets of output channels that are summed together.
  index blocks;
  index taps;
  index stride;
  index dilation;
  index pad_before;
  index length;
  index output_length;

  index chunk;
  index segments;
  index problems_per_item;
  /// In scratch, a row's window starts at `front`, so that rows are as aligned as the input's.
  index front;
  index pitch;
};

/// What one old value is multiplied by, for each of a block's channels.
template <class Real, int Block>
struct alignas(16) block_weights {
  Real of[Block];
};

/// For each block: its biases, and then its weights in the order of their use.
template <class Real, int Block>
struct pack_weights {
  BKMA_FN void operator()(auto& team, index item) const {
    const index terms = layer.inputs * layer.taps;
    team.loop(terms + 1, Block, [&](index row, index k) {
      const index in_group = item % layer.blocks * Block + k;
      const index channel = item / layer.blocks * layer.outputs + in_group;
      Real value = 0;
      if (in_group < layer.outputs && row > 0) {
        value = weights[channel * layer.inputs + (row - 1) / layer.taps][(row - 1) % layer.taps];
      } else if (in_group < layer.outputs && !bias.empty()) {
        value = bias[0][channel];
      }
      packed[item * (terms + 1) + row].of[k] = value;
    });
  }

  void for_each_address(auto& visit) const { visit(weights, bias); }

  layer_sizes layer;
  line_table<const Real> weights;
  line_table<const Real> bias;
  block_weights<Real, Block>* packed;
};

/// In place, each chunk's neighbours overwrite the old values on both sides of it.
template <class T>
struct save_layer_halos {
  static constexpr index per_item = 256;

  BKMA_FN void operator()(auto& team, index item) const {
    team.loop(lesser(count - item * per_item, index{per_item}), [&](index k) {
      index number = item * per_item + k;
      const index side = by_halo.take_digit(number);
      const index first = by_segments.take_digit(number) * layer.chunk;
      const index end =
          first + layer.chunk < layer.output_length ? first + layer.chunk : layer.length;
      line<T> old(input[number], outside);
      halos[item * per_item + k] =
          old[(side < layer.pad_before ? first : end) + side - layer.pad_before];
    });
  }

  void for_each_address(auto& visit) const { visit(input); }

  layer_sizes layer;
  line_table<const T> input;
  boundary<T> outside;
  T* halos;
  index count;
  divisor by_halo;
  divisor by_segments;
};

template <class T, int Block>
struct convolve_channels {
  using Real = accumulator_t<T>;
  /// Only wide teams have the registers for eight sums of a long strip.
  static constexpr team_kind suits = Block == 4 ? team_kind::any : team_kind::wide;
  /// Teams hide each other's loads, which matters most where there is least to compute.
  static constexpr int registers = Block == 4 ? 80 : 128;

  BKMA_FN void operator()(auto& team, index item, span<Real> scratch) const {
    const index segment = by_segments.take_digit(item);
    const index problem = item * layer.problems_per_item;
    const index problems = lesser(layer.problems_per_item, layer.problems - problem);
    const index first = segment * layer.chunk;
    const index points = lesser(layer.chunk, layer.output_length - first);
    Real* staged = &scratch[layer.front];
    stage(team, staged, problem * layer.inputs, problems * layer.inputs, segment, points);
    team.strips(problems * layer.blocks, points, strip_of<Real, Block>{},
                [&](index row, const auto& strip) {
                  const index block = by_blocks.take_digit(row);
                  sum_block(strip, staged + row * layer.inputs * layer.pitch, problem + row, block,
                            first);
                });
  }

  /// Copies what lies in the input, and then finds the few values that lie in the padding or halos.
  BKMA_FN void stage(auto& team, Real* staged, index first_line, index rows, index segment,
                     index points) const {
    const index first = segment * layer.chunk;
    const index start = first * layer.stride - layer.pad_before;
    const index end = start + layer.window(points);
    const index own_end =
        halos != nullptr && segment + 1 < layer.segments ? first + points : layer.length;
    const index low = halos != nullptr ? first : clamped<index>(0, start - layer.front, end);
    const index high = clamped(own_end, low, end);
    team.copy(
        rows, high - low,
        [&](index row) {
          return span<Real>(staged + row * layer.pitch + low - start, high - low, 1);
        },
        [&](index row) {
          span<const T> all = input[first_line + row];
          return span<const T>(&all[low], high - low, all.stride());
        });
    const index before = greater(low - start, index{0});
    const index after = end - greater(high, start);
    if (before + after == 0) return;
    team.loop(rows, before + after, [&](index row, index k) {
      const index i = k < before ? start + k : end - after + k - before;
      const T value =
          halos != nullptr
              ? halos[((first_line + row) * layer.segments + segment) * layer.halo() + k]
              : line<T>(input[first_line + row], outside)[i];
      const bool padded = outside.mode == boundary_mode::constant && !within(i, layer.length);
      staged[row * layer.pitch + i - start] = padded ? padding : static_cast<Real>(value);
    });
  }

  template <class Strip>
  BKMA_FN void add_terms(const Strip& strip, typename Strip::values* sums, const Real* staged,
                         index stride, const block_weights<Real, Block>* next) const {
    const auto taps = static_cast<int>(layer.taps);
    const auto to_next_tap = static_cast<int>(layer.dilation);
    const auto to_next_row = static_cast<int>(layer.pitch - layer.halo());
    int tap = 0;
    BKMA_DETAIL_UNROLL_TWICE
    for (int left = static_cast<int>(layer.inputs) * taps; left > 0; --left) {
      typename Strip::values old;
      strip.read(old, staged, stride);
      block_weights<Real, Block> weights = *next++;
      BKMA_UNROLL
      for (int k = 0; k < Block; ++k) sums[k].add_product(weights.of[k], old);
      tap = tap + 1 == taps ? 0 : tap + 1;
      staged += tap == 0 ? to_next_row : to_next_tap;
    }
  }

  template <class Strip>
  BKMA_FN void sum_block(const Strip& strip, const Real* staged, index problem, index block,
                         index first) const {
    index batch_entry = problem;
    const index group = by_groups.take_digit(batch_entry);
    const index terms = layer.inputs * layer.taps;
    const block_weights<Real, Block>* bias = packed + (group * layer.blocks + block) * (terms + 1);
    typename Strip::values sums[Block];
    BKMA_UNROLL
    for (int k = 0; k < Block; ++k) sums[k].fill(bias->of[k]);
    if (layer.stride == 1) {
      add_terms(strip, sums, staged, 1, bias + 1);
    } else {
      add_terms(strip, sums, staged, layer.stride, bias + 1);
    }
    const index channel = problem * layer.outputs + block * Block;
    const auto channels = lesser<index>(Block, layer.outputs - block * Block);
    span<T> results = output[channel];
    T* to = &results[first];
    BKMA_UNROLL
    for (int k = 0; k < Block; ++k) {
      if (k >= channels) break;
      if (activation != activation::none) {
        strip.update(sums[k], [which = activation](Real sum) { return activated(which, sum); });
      }
      strip.write(sums[k], to + k * channel_stride, results.stride());
    }
  }

  void for_each_address(auto& visit) const { visit(input, output); }

  layer_sizes layer;
  line_table<const T> input;
  line_table<T> output;
  index channel_stride;
  boundary<T> outside;
  /// The constant of `outside`, before it was rounded to T.
  Real padding;
  const block_weights<Real, Block>* packed;
  /// Null unless other items overwrite what this one reads.
  const T* halos;
  bkma::activation activation;
  divisor by_segments;
  divisor by_blocks;
  divisor by_groups;
};

}  // namespace bkma::detail
