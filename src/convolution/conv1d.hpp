// Lists the passes of a convolution layer.
#pragma once

#include "../common/reshape.hpp"
#include "channel_convolution.hpp"
#include "sparse_convolution.hpp"

namespace bkma::detail {

inline void cut_into_items(const recipe& passes, layer_sizes& layer, index value_bytes,
                           bool in_place) {
  layer.front = (4 - layer.pad_before % 4) % 4;
  const window_cut cut = passes.cut(window_items{.problems = layer.problems,
                                                 .rows = layer.inputs,
                                                 .strip_rows = layer.blocks,
                                                 .output_length = layer.output_length,
                                                 .stride = layer.stride,
                                                 .halo = layer.halo(),
                                                 .front = layer.front,
                                                 .value_bytes = value_bytes,
                                                 .in_place = in_place});
  layer.chunk = cut.chunk;
  layer.segments = divide_up(layer.output_length, cut.chunk);
  layer.pitch = cut.pitch;
  layer.problems_per_item = cut.problems_per_item;
  if (greater(layer.window(layer.chunk + strip_overhang), layer.inputs * layer.taps) >= INT32_MAX) {
    refuse(
        "the layer needs 2^31 or more values of a line at once; use a smaller stride or dilation, "
        "or a separate output");
  }
}

template <int Block, class T>
void add_layer(recipe& passes, const line_set<T>& lines, const conv1d& step,
               const view<const accumulator_t<T>>& weight,
               const std::optional<view<const accumulator_t<T>>>& bias) {
  using Real = accumulator_t<T>;
  const dims& shape = lines.output().shape();
  layer_sizes layer{.problems = shape[0] * step.groups,
                    .groups = step.groups,
                    .inputs = weight.shape()[1],
                    .outputs = shape[1] / step.groups,
                    .blocks = divide_up(shape[1] / step.groups, Block),
                    .taps = weight.shape()[2],
                    .stride = shape[2] > 1 ? step.stride : 1,
                    .dilation = step.dilation,
                    .pad_before = step.pad_before,
                    .length = lines.input().shape()[2],
                    .output_length = shape[2]};
  cut_into_items(passes, layer, sizeof(Real), lines.in_place());

  const auto packed = passes.table<block_weights<Real, Block>>(
      {layer.groups, layer.blocks, layer.inputs * layer.taps + 1});
  passes.prepare(layer.groups * layer.blocks,
                 pack_weights<Real, Block>{layer,
                                           {weight, 2},
                                           bias ? line_table(*bias, 0) : line_table<const Real>(),
                                           packed.data()});

  const line_table<const T> input(lines.input(), 2);
  const boundary<T> outside = boundary_for<T>(step.outside);
  const T* halos = nullptr;
  if (lines.in_place() && layer.segments > 1 && layer.halo() > 0) {
    const view<T> saved =
        passes.table<T>({layer.problems, layer.inputs, layer.segments, layer.halo()});
    passes.follow(divide_up(saved.size(), save_layer_halos<T>::per_item),
                  save_layer_halos<T>{layer, input, outside, saved.data(), saved.size(),
                                      layer.halo(), layer.segments});
    halos = saved.data();
  }

  const index staged = capped_product(layer.problems_per_item * layer.inputs, layer.pitch) +
                       strip_overhang * layer.stride;
  passes.add(items(divide_up(layer.problems, layer.problems_per_item) * layer.segments),
             for_each_step(convolve_channels<T, Block>{layer,
                                                       input,
                                                       {lines.output(), 2},
                                                       lines.output().strides()[1],
                                                       outside,
                                                       static_cast<Real>(step.outside.value),
                                                       packed.data(),
                                                       halos,
                                                       step.activation,
                                                       layer.segments,
                                                       layer.blocks,
                                                       layer.groups},
                           scratch<Real>(staged)));
}

/// `add_layer` stages every point that its windows span, padding and all. This tells where a
/// dilation or a stride makes that far more than the line has.
inline bool spans_too_much(const conv1d& step, index length, index output_length) {
  constexpr index always_affordable = 8192;
  const index halo = capped_product(step.weight.shape()[2] - 1, step.dilation - 1);
  const index strides =
      output_length > 1 ? capped_product(strip_overhang + output_length, step.stride - 1) : 0;
  return halo + strides > greater(4 * length, always_affordable);
}

/// Enough to spread an item's set-up, and few enough to stay in fast memory.
inline constexpr index sparse_item_results = 2048;

template <class T>
void add_sparse_layer(recipe& passes, const line_set<T>& lines, const conv1d& step,
                      const view<const accumulator_t<T>>& weight,
                      const std::optional<view<const accumulator_t<T>>>& bias) {
  using Real = accumulator_t<T>;
  const dims& shape = lines.output().shape();
  const index outputs = shape[1] / step.groups;
  // In place, an item must read all of its lines before it writes any.
  const index chunk =
      lines.in_place() ? shape[2] : lesser(shape[2], divide_up(sparse_item_results, outputs));
  const index segments = divide_up(shape[2], chunk);
  passes.add(items(shape[0] * step.groups * segments),
             for_each_step(convolve_sparsely<T>{.input = {lines.input(), 2},
                                                .output = {lines.output(), 2},
                                                .weights = {weight, 2},
                                                .bias = bias ? line_table(*bias, 0)
                                                             : line_table<const Real>(),
                                                .outside = boundary_for<Real>(step.outside),
                                                .activation = step.activation,
                                                .groups = step.groups,
                                                .inputs = weight.shape()[1],
                                                .outputs = outputs,
                                                .stride = step.stride,
                                                .dilation = step.dilation,
                                                .pad_before = step.pad_before,
                                                .chunk = chunk,
                                                .segments = segments},
                           scratch<T>(outputs * chunk)));
}

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const conv1d& step) {
  using Real = accumulator_t<T>;
  const dims expected = step.output_shape(lines.input().shape());
  if (lines.axis() != expected.rank() - 1) refuse("conv1d runs along the last axis");
  if (lines.output().shape() != expected) {
    refuse("the output has shape ", to_string(lines.output().shape()),
           ", but the result has shape ", to_string(expected));
  }
  const bool batched = expected.rank() == 3;
  const line_set<T> all =
      batched ? lines : bkma::lines(expanded(lines.input(), 0), expanded(lines.output(), 0), 2);
  const dims& from = all.input().shape();
  const dims& to = all.output().shape();
  if (all.output().size() > 0 && all.in_place() && (to[1] != from[1] || to[2] > from[2])) {
    refuse("the output overlaps the input, but has other channels or longer lines; copy one first");
  }

  const view<const Real> weight = read<Real>(passes, "weight", step.weight);
  std::optional<view<const Real>> bias;
  if (step.bias) bias = read<Real>(passes, "bias", *step.bias);
  if (all.output().size() == 0) return;
  const index outputs = to[1] / step.groups;
  if (step.groups == from[1] && outputs == 1 && step.stride == 1 && to[2] <= from[2] &&
      (step.dilation == 1 || !spans_too_much(step, from[2], to[2]))) {
    constexpr int channels_second[] = {1, 0, 2};
    // On the caller's own lines, the filter can share a trip with its neighbours in a chain.
    view<const Real> taps = permuted(weight, channels_second);
    if (!batched) taps = entry(taps, 0);
    if (bias) bias = along(*bias, taps.rank() - 2, taps.rank());
    add_fir<T, Real>(passes, lines, {taps, -step.pad_before, bias, step.activation, step.dilation},
                     step.outside);
  } else if (spans_too_much(step, from[2], to[2])) {
    add_sparse_layer(passes, all, step, weight, bias);
  } else if (passes.suits<convolve_channels<T, 8>>() &&
             (outputs > 16 || round_up(outputs, 4) % 8 == 0)) {
    add_layer<8>(passes, all, step, weight, bias);
  } else {
    add_layer<4>(passes, all, step, weight, bias);
  }
}

}  // namespace bkma::detail
