// One built-in operator on random data, in place: checked, and then timed.
#pragma once

#include "random_data.hpp"
#include "rig.hpp"
#include "textbook.hpp"
#include "timing.hpp"

#include <bkma/ops/built_in.hpp>
#include <bkma/pattern/plan.hpp>

namespace bkma::bench {

/// As an array of V holds them.
template <class V = double>
textbook::numbers sample(const random_field& field, index first, index count, index stride = 1) {
  textbook::numbers values;
  for (index i = 0; i < count; ++i) {
    values.push_back(static_cast<accumulator_t<V>>(
        static_cast<V>(static_cast<accumulator_t<V>>(field(first + i * stride)))));
  }
  return values;
}

template <class T>
class trial {
 public:
  trial(const queue& on, const dims& shape, int axis, const plan_options& options)
      : queue_(on), values_(on, shape), axis_(axis), options_(options) {}

  const dims& shape() const { return values_.shape(); }
  int axis() const { return axis_; }

  template <class V>
  view<V> operand(const dims& extents, const random_field& field) {
    const auto made = std::make_shared<array<V>>(queue_, extents);
    fill(queue_, made->data(), made->size(), field);
    operands_.push_back(made);
    return view_of(*made);
  }

  /// Lines are numbered in row-major order.
  textbook::numbers line_of(const random_field& field, index line) const {
    return sample<T>(field, start_of(line), length(), stride());
  }
  textbook::numbers old_line(index line) const { return line_of(old_values, line); }

  /// `expected(line)` is that line's result, which may be shorter than the line.
  template <class Step, class Expected>
  measurement measure(const Step& step, const Expected& expected) {
    dims kept = shape();
    if constexpr (std::is_same_v<Step, conv1d>) kept = step.output_shape(kept);
    const plan planned =
        make_plan(queue_, lines(values_, view(values_.data(), kept, values_.strides()), axis_),
                  options_, step);
    const auto reset = [&] { fill(queue_, values_.data(), values_.size(), old_values); };
    reset();
    planned.run();
    const index count = values_.size() / length();
    check(count - 1, expected(count - 1));
    if (count > 2) check(count / 3, expected(count / 3));

    const index bytes = values_.size() * index{sizeof(T)};
    array<T> spare(queue_, shape());
    const double gigabytes = 2e-9 * static_cast<double>(bytes);
    return {
        gigabytes / median_seconds(
                        queue_, [&] { planned.run(); }, reset),
        gigabytes / median_seconds(
                        queue_, [&] { plain_copy(queue_, spare.data(), values_.data(), bytes); }),
        planned.summary().scratch_bytes, to_string(planned.summary().schedule)};
  }

 private:
  static constexpr random_field old_values{1, -1, 1};

  index length() const { return shape()[axis_]; }
  index stride() const { return values_.strides()[axis_]; }
  index start_of(index line) const {
    return line / stride() * stride() * length() + line % stride();
  }

  void check(index line, const textbook::numbers& expected) const {
    const index points = std::ssize(expected);
    const long double scale = std::max(std::ranges::max(expected), -std::ranges::min(expected));
    const long double tolerance = scale * (sizeof(T) == 8 ? 1e-12 : (sizeof(T) == 4 ? 2e-4 : 5e-3));
    for (index k = 0; k <= 40; ++k) {
      const index i = k * (points - 1) / 40;
      T found{};
      detail::device_of(queue_).copy(&found, values_.data() + start_of(line) + i * stride(),
                                     sizeof(T), detail::transfer::to_host);
      queue_.wait();
      const long double value = static_cast<accumulator_t<T>>(found);
      const long double right = expected[static_cast<std::size_t>(i)];
      if (!(std::abs(value - right) <= tolerance))
        throw std::runtime_error(
            detail::concat("point ", i, " of line ", line, " is ", value, ", not ", right));
    }
  }

  queue queue_;
  array<T> values_;
  int axis_;
  plan_options options_;
  std::vector<std::shared_ptr<void>> operands_;
};

}  // namespace bkma::bench
