// Cuts a resampling into items, and lays out its weights.
#include "../common/reshape.hpp"
#include "polyphase.hpp"

#include <bkma/ops/signal_parts.hpp>

#include <numeric>

namespace bkma::detail {
namespace {

/// More would read so many rows that an item had room for few periods.
constexpr index blocks_in_item = 8;

/// Lines that interleave are taken a cache line at a time.
constexpr index bytes_side_by_side = 128;

/// The last point that a phase reads in period 0.
index last_point_of(const polyphase_sizes& sizes, index phase) {
  const index place = phase * sizes.down + sizes.lead;
  return place >= 0 ? place / sizes.up : -divide_up(-place, sizes.up);
}

polyphase_sizes periods_of(const resample& step, index taps) {
  // A short period is repeated until it fills its blocks.
  const index repeats =
      step.up < 4 * index{block_phases} ? block_phases / std::gcd(step.up, block_phases) : 1;
  polyphase_sizes sizes{};
  sizes.up = step.up;
  sizes.down = step.down;
  sizes.lead = step.lead;
  sizes.taps = taps;
  sizes.inputs = step.down * repeats;
  sizes.outputs = step.up * repeats;
  index terms = 1;
  for (index block = 0; block * block_phases < sizes.outputs; ++block) {
    terms = greater(
        terms, last_point_of(sizes, (block + 1) * block_phases - 1) + 1 - sizes.first_point(block));
  }
  sizes.terms = static_cast<int>(terms);
  sizes.ramp = static_cast<int>(divide_up((block_phases - 1) * step.down, step.up) + 1);
  return sizes;
}

template <class T>
std::vector<phase_weights<T>> packed(const polyphase_sizes& sizes,
                                     const std::vector<double>& weights) {
  std::vector<phase_weights<T>> all;
  for (index block = 0; block * block_phases < sizes.outputs; ++block) {
    for (index term = 0; term < sizes.terms; ++term) {
      phase_weights<T>& own = all.emplace_back();
      for (int k = 0; k < block_phases; ++k) {
        const index place = (block * block_phases + k) * sizes.down + sizes.lead -
                            (sizes.first_point(block) + term) * sizes.up;
        if (within(place, sizes.taps))
          own.of[k] = static_cast<T>(weights[static_cast<std::size_t>(place)]);
      }
    }
  }
  return all;
}

/// Rows this far apart start in different banks, for the members that copy neighbouring points.
int pitch_for(index points, index rows) {
  return static_cast<int>(round_up(points, 32) + (rows < 32 ? 32 / rows : 1));
}

/// Fills in what an item takes.
template <class T>
void cut_items(const recipe& passes, polyphase_sizes& sizes, index lines, index periods,
               bool interleaves) {
  const index blocks = divide_up(sizes.outputs, block_phases);
  const index own_blocks = lesser(blocks, blocks_in_item);
  index reach = 0;
  for (index first = 0; first < blocks; first += own_blocks) {
    reach = greater(reach, sizes.first_point(lesser(first + own_blocks, blocks) - 1) + sizes.terms -
                               sizes.first_point(first));
  }
  sizes.blocks = static_cast<int>(own_blocks);
  sizes.rows = static_cast<int>(lesser(reach, sizes.inputs));
  sizes.halo = static_cast<int>((reach - 1) / sizes.rows);
  const index phases = own_blocks * block_phases;
  const index side_by_side = interleaves ? lesser(lines, bytes_side_by_side / index{sizeof(T)}) : 1;
  const index points = passes
                           .cut(window_items{.problems = 1,
                                             .rows = sizes.rows + phases,
                                             .strip_rows = own_blocks,
                                             .output_length = capped_product(lines, periods),
                                             .stride = 1,
                                             .halo = sizes.halo * side_by_side,
                                             .front = 0,
                                             .value_bytes = sizeof(T),
                                             .in_place = false})
                           .chunk;
  sizes.periods = static_cast<int>(clamped<index>(points / side_by_side, 1, periods));
  // Short lines leave room for more of them.
  sizes.lines = static_cast<int>(clamped<index>(
      points / (sizes.periods + sizes.halo) / side_by_side * side_by_side, side_by_side, lines));
  sizes.pitch = pitch_for(index{sizes.periods + sizes.halo} * sizes.lines, sizes.rows);
  sizes.results_pitch = pitch_for(index{sizes.periods} * sizes.lines, phases);
}

/// The axes in the order of the input's memory, so that lines with neighbouring numbers are near.
template <class T>
std::vector<int> axes_by_stride(const view<const T>& input) {
  std::vector<int> order(static_cast<std::size_t>(input.rank()));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{}, [&](int axis) {
    const index stride = input.shape()[axis] == 1 ? largest_index : std::abs(input.strides()[axis]);
    return std::pair(stride, -axis);
  });
  return order;
}

}  // namespace

template <class T>
void resample::add_to(recipe& passes, const line_set<T>& lines) const {
  if (lines.output().size() == 0) return;
  if (lines.in_place()) refuse("the output overlaps the input; copy one first");
  const std::vector<int> order = axes_by_stride<T>(lines.input());
  const auto axis = static_cast<int>(std::ranges::find(order, lines.axis()) - order.begin());
  const view<const T> input = permuted<const T>(lines.input(), order);
  const view<T> output = permuted(lines.output(), order);
  const int last = input.rank() - 1;
  const index output_length = output.shape()[axis];
  const index count = output.size() / output_length;

  polyphase_sizes sizes = periods_of(*this, weights.shape()[0]);
  const index periods = divide_up(output_length, sizes.outputs);
  cut_items<T>(passes, sizes, count, periods, axis < last);
  std::vector<index> first_points;
  for (index block = 0; block * block_phases < sizes.outputs; ++block)
    first_points.push_back(sizes.first_point(block));
  const index block_sets = divide_up(std::ssize(first_points), sizes.blocks);
  const index line_sets = divide_up(count, sizes.lines);
  const index segments = divide_up(periods, sizes.periods);
  const polyphase_filter<T> filter{
      .sizes = sizes,
      .input = {input, axis},
      .output = {output, axis},
      .length = input.shape()[axis],
      .output_length = output_length,
      .all_lines = count,
      .all_periods = periods,
      .interleaves = axis < last,
      .output_interleaves =
          axis < last && std::abs(output.strides()[last]) < std::abs(output.strides()[axis]),
      .weights = passes.table_of(packed<T>(sizes, *weights.on_host())).data(),
      .first_points = passes.table_of(first_points).data(),
      .by_block_sets = block_sets,
      .by_line_sets = axis < last ? line_sets : 1,
      .by_segments = segments};
  passes.add(items(block_sets * line_sets * segments),
             for_each_step(filter, scratch<T>(index{sizes.rows} * sizes.pitch + strip_overhang),
                           scratch<T>(index{sizes.blocks} * block_phases * sizes.results_pitch)));
}

template void resample::add_to(recipe&, const line_set<double>&) const;
template void resample::add_to(recipe&, const line_set<float>&) const;

}  // namespace bkma::detail
