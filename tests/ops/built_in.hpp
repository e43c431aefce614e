// What the tests of the compiled library share. A host compiler builds them.
#pragma once

#include "../../measure/textbook.hpp"
#include "../support/references.hpp"

#ifdef BKMA_TEST_EMULATED_OPERATORS
#define BKMA_LIBRARY_DEVICES "cpu", "emulated_roomy", "emulated_wave64"
#else
#define BKMA_LIBRARY_DEVICES "cpu", "library_device"
#endif

/// bkma::copy would need the GPU's compiler, and a built-in operator does not.
template <class T>
void copy_by_library(const bkma::queue& on, bkma::view<const T> from, bkma::view<T> to) {
  bkma::run(on, bkma::lines(from, to, 0), bkma::correlate1d{{1.0}});
}

class on_library_device : public on_device {
 protected:
  bkma::queue open() const override {
    if (GetParam().starts_with("emulated")) return on_device::open();
    return bkma::library_queue(GetParam() == "cpu" ? "cpu" : BKMA_TEST_LIBRARY_DEVICE);
  }

  /// Runs the step with the case's plan, and expects `reference(line, its old values)` of each
  /// line. The plan is made for other lines of the same layout, which it must leave alone.
  template <class T, class Step, class Reference>
  void check_lines(random_case& given, const Step& step, const Reference& reference) const {
    random_case same_layout = given;
    guarded_lines<T> planned(queue(), same_layout, 5.0, 6.0);
    guarded_lines<T> data(queue(), given);
    bkma::make_plan(queue(), planned.lines(), given.options, step).run(data.lines());
    planned.check();
    long double largest = 1;
    for (bkma::index line = 0; line < given.lines(); ++line) {
      bkma::index i = 0;
      for (const long double value : reference(line, numbers_of(data, line, given.length()))) {
        data.expect(line, i++, static_cast<T>(value));
        largest = std::max(largest, std::abs(value));
      }
    }
    data.check(static_cast<double>(100 * largest * std::numeric_limits<T>::epsilon()));
  }

  template <class Array>
  static textbook::numbers numbers_of(const Array& array, bkma::index line, bkma::index n) {
    textbook::numbers values;
    for (bkma::index i = 0; i < n; ++i) values.push_back(array.old(line, i));
    return values;
  }
};

#define BKMA_LIBRARY_SUITE(name)                                                     \
  class name : public on_library_device {}; /* NOLINT(bugprone-macro-parentheses) */ \
  INSTANTIATE_TEST_SUITE_P(on, name, testing::Values(BKMA_LIBRARY_DEVICES),          \
                           [](const auto& each) { return each.param; })
