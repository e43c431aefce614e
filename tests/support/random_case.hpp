// Seeded random shapes, strides and plans, and arrays that notice any write outside themselves.
#pragma once

#include "devices.hpp"

#include <random>

using generator = std::mt19937_64;

inline bkma::index between(generator& random, bkma::index low, bkma::index high) {
  return low + static_cast<bkma::index>(random() % static_cast<std::uint64_t>(high - low + 1));
}

inline double uniform(generator& random, double low, double high) {
  return low + (high - low) * 0x1p-53 * static_cast<double>(random() >> 11U);
}

struct random_case {
  generator random;
  bkma::dims shape;
  int axis = 0;
  bool in_place = true;
  bkma::plan_options options;

  bkma::index length() const { return shape[axis]; }
  bkma::index lines() const;
  /// The shape with another extent on the axis.
  bkma::dims with_length(bkma::index length) const;
};

/// Whether some of the forced plans cannot fit.
bool is_cramped(const bkma::queue& on);

/// Runs `check` on many cases, which force each of `schedules` in turn. A case that a cramped
/// device refuses is shrunk until it runs.
void for_random_cases(const bkma::queue& on, std::initializer_list<bkma::schedule> schedules,
                      const std::function<void(random_case&)>& check);

/// Often dense and aligned; else permuted, padded, reversed or misaligned.
struct random_layout {
  random_layout(generator& random, const bkma::dims& extents);

  /// Of point `i` of the line with this row-major number.
  std::size_t position(int axis, bkma::index line, bkma::index i) const;

  bkma::dims shape;
  bkma::dims strides;
  bkma::index first = 0;
  /// With guards on both sides.
  bkma::index size = 0;
};

template <class T>
class guarded_array {
 public:
  template <class Make>
  guarded_array(const bkma::queue& on, generator& random, const bkma::dims& shape, int axis,
                Make make)
      : layout_(random, shape), axis_(axis), memory_(on, {layout_.size}) {
    for (bkma::index k = 0; k < layout_.size; ++k) before_.push_back(static_cast<T>(make()));
    expected_ = before_;
    memory_.copy_from(before_);
  }

  guarded_array(const bkma::queue& on, generator& random, const bkma::dims& shape, int axis,
                double low = -1, double high = 1)
      : guarded_array(on, random, shape, axis, [&] { return uniform(random, low, high); }) {}

  bkma::view<T> view() { return {memory_.data() + layout_.first, layout_.shape, layout_.strides}; }
  const T& old(bkma::index line, bkma::index i = 0) const {
    return before_[layout_.position(axis_, line, i)];
  }
  void expect(bkma::index line, bkma::index i, const T& value) {
    expected_[layout_.position(axis_, line, i)] = value;
  }

  /// Every element that nothing was expected of must be as it was.
  void check(double tolerance = 0) const {
    std::vector<T> found = before_;
    memory_.copy_to(found);
    for (std::size_t k = 0; k < found.size(); ++k) {
      if constexpr (std::is_floating_point_v<T>) {
        if (std::isnan(expected_[k]) && std::isnan(found[k])) continue;
        ASSERT_NEAR(found[k], expected_[k], tolerance)
            << "element " << k << " with strides " << to_string(layout_.strides) << " from "
            << layout_.first;
      } else {
        ASSERT_TRUE(found[k] == expected_[k])
            << "element " << k << " with strides " << to_string(layout_.strides);
      }
    }
  }

 private:
  random_layout layout_;
  int axis_;
  bkma::array<T> memory_;
  std::vector<T> before_;
  std::vector<T> expected_;
};

/// The input and output of a case, which may be one array.
template <class T>
class guarded_lines {
 public:
  template <class... How>
  guarded_lines(const bkma::queue& on, random_case& given, const How&... how)
      : axis_(given.axis), input_(on, given.random, given.shape, given.axis, how...) {
    if (!given.in_place) output_.emplace(on, given.random, given.shape, given.axis, how...);
  }

  bkma::line_set<T> lines() { return bkma::lines(input_.view(), output().view(), axis_); }
  const T& old(bkma::index line, bkma::index i) const { return input_.old(line, i); }
  void expect(bkma::index line, bkma::index i, const T& value) { output().expect(line, i, value); }

  void check(double tolerance = 0) {
    output().check(tolerance);
    if (output_) input_.check();
  }

 private:
  guarded_array<T>& output() { return output_ ? *output_ : input_; }

  int axis_;
  guarded_array<T> input_;
  std::optional<guarded_array<T>> output_;
};
