// Checks and times one call, in place on random data.
#pragma once

#include "draws.hpp"
#include "measure/random_data.hpp"
#include "measure/timing.hpp"
#include "references.hpp"
#include "report.hpp"

#include <bkma/bkma.hpp>

#include <functional>

namespace census {

/// Unlike `bkma::bench::fill`, this also fills arrays of integers.
template <class T>
struct fill_block {
  static constexpr bkma::index block_size = 4096;
  T* values;
  bkma::index count;
  bkma::bench::random_field field;

  BKMA_FN void operator()(auto& team, bkma::index block) const {
    const bkma::index first = block * block_size;
    team.loop(count - first < block_size ? count - first : block_size,
              [&](bkma::index k) { values[first + k] = static_cast<T>(field(first + k)); });
  }
};

template <class T>
bkma::array<T> random_array(const bkma::queue& on, const bkma::dims& shape,
                            const bkma::bench::random_field& field) {
  bkma::array<T> made(on, shape);
  const bkma::index blocks = (made.size() - 1) / fill_block<T>::block_size + 1;
  bkma::for_each(on, bkma::items(blocks), fill_block<T>{made.data(), made.size(), field});
  return made;
}

template <class T>
reference::line read_line(const bkma::queue& on, const bkma::view<T>& from, line_place at) {
  const bkma::dims& strides = from.strides();
  const bkma::view<T> line(from.data() + at.slab * strides[0] + at.column * strides[2],
                           {from.shape()[1]}, {strides[1]});
  bkma::array<T> dense(on, line.shape());
  bkma::copy(on, line, dense);
  const std::vector<T> values = dense.to_vector();
  return {values.begin(), values.end()};
}

/// The tolerance is relative to the largest expected value. A NaN agrees with nothing.
inline bool agrees(const reference::line& found, const reference::line& expected,
                   double tolerance) {
  double scale = 0;
  for (const double value : expected) scale = std::max(scale, std::abs(value));
  return std::ranges::equal(
      found, expected, [&](double a, double b) { return std::abs(a - b) <= tolerance * scale; });
}

/// Unlike `bkma::bench::median_seconds`, this never runs twice on the same values: a median filter
/// or a maximum would smooth them, and its branches would become easy to predict.
inline double seconds_after_reset(const bkma::queue& on, const std::function<void()>& run,
                                  const std::function<void()>& reset) {
  constexpr std::size_t most_samples = 5;
  constexpr double enough_seconds = 0.3;
  std::vector<double> samples;
  double spent = 0;
  while (samples.size() < most_samples && spent < enough_seconds) {
    reset();
    samples.push_back(bkma::bench::seconds_for(on, run, 1));
    spent += samples.back();
  }
  return quantile(samples, 0.5);
}

template <class T>
class trial {
 public:
  using expectation = std::function<reference::line(const reference::line& old, line_place at)>;

  trial(const bkma::queue& on, const layout& array)
      : on_(on),
        layout_(array),
        original_(random_array<T>(on, array.allocated_shape(), values())),
        updated_(on, array.allocated_shape()) {}

  /// Runs the step with its default plan. A copy moves two arrays, one in and one out.
  template <class Step>
  outcome measure(const Step& step, const expectation& expected, int arrays_moved = 2) {
    const bkma::plan plan = bkma::make_plan(on_, bkma::lines(without_halo(updated_), 1), step);
    const auto run = [&] { plan.run(); };
    const auto restore = [&] { copy_elements(original_.size()); };
    const auto copy = [&] { copy_elements(layout_.size()); };

    // The run that is checked is also the warm-up.
    restore();
    run();
    const bool right = sampled_lines_agree(expected);
    const double call_seconds = seconds_after_reset(on_, run, restore);
    const double copy_seconds = seconds_after_reset(on_, copy, restore);
    const auto bytes = static_cast<double>(layout_.size() * element_bytes);
    return {copy_seconds * arrays_moved / 2 / call_seconds, 2e-9 * bytes / copy_seconds, right};
  }

 private:
  static constexpr bkma::index element_bytes = sizeof(T);
  static constexpr double tolerance = std::is_integral_v<T> ? 0 : element_bytes == 4 ? 1e-3 : 1e-9;

  /// Pixels, audio samples, or numbers of the order of 1.
  static bkma::bench::random_field values() {
    if (std::is_unsigned_v<T>) return {1, 0, 256};
    if (std::is_integral_v<T>) return {1, -32000, 32000};
    return {1, -2, 2};
  }

  bkma::view<T> without_halo(bkma::array<T>& whole) const {
    T* first = whole.data() + layout_.halo * whole.strides()[1] + layout_.column_halo();
    return {first, layout_.shape(), whole.strides(), whole.memory()};
  }

  void copy_elements(bkma::index count) {
    bkma::bench::plain_copy(on_, updated_.data(), original_.data(), count * element_bytes);
  }

  bool sampled_lines_agree(const expectation& expected) {
    const line_place places[] = {
        {0, 0}, {layout_.slabs / 2, layout_.columns / 2}, {layout_.slabs - 1, layout_.columns - 1}};
    return std::ranges::all_of(places, [&](line_place at) {
      const reference::line old = read_line(on_, without_halo(original_), at);
      return agrees(read_line(on_, without_halo(updated_), at), expected(old, at), tolerance);
    });
  }

  bkma::queue on_;
  layout layout_;
  bkma::array<T> original_;
  bkma::array<T> updated_;
};

}  // namespace census
