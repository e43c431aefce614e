// On the CPU, a state that fades in silence ends as 0, and not among the slow subnormal numbers.
#include "../support/devices.hpp"

#include <bkma/bkma.hpp>

#include <cmath>
#include <vector>

namespace silence_operators {

using bkma::index;

/// Rounding alone would hold each of its two means a few steps above 0 for ever.
struct slow_leak {
  struct means {
    float of[2];
  };
  BKMA_FN means start() const { return {}; }
  BKMA_FN float step(means& last, float x, index /*i*/) const {
    last.of[0] = 0.875F * last.of[0] + x;
    return last.of[1] = 0.75F * last.of[1] + last.of[0];
  }
  BKMA_FN bool is_finite(const means& last) const { return std::isfinite(last.of[1]); }
  bkma::fading fades{150};
};

/// A small count has the bits of a subnormal number.
struct counting_leak {
  struct counted {
    float mean;
    int count;
  };
  BKMA_FN counted start() const { return {0, 7}; }
  BKMA_FN float step(counted& last, float x, index /*i*/) const {
    last.mean = 0.875F * last.mean + x;
    return last.mean + static_cast<float>(last.count);
  }
  BKMA_FN bool is_finite(const counted& last) const { return std::isfinite(last.mean); }
  bkma::fading fades{150};
};

using signal = std::vector<float>;
constexpr index length = 6000;

signal burst() {
  signal x(length);
  x[0] = 1;
  return x;
}

/// Sweeps the two signals in turn on several lines of both axes, and checks each result beside
/// that of a plain loop.
template <class Op, class Check>
void sweep_in_turn(const Op& op, const signal& even, const signal& odd, const Check& check) {
  const bkma::queue cpu("cpu");
  for (const index lines : {2, 6, 50}) {
    for (const int axis : {0, 1}) {
      const auto place = [&](index l, index i) {
        return static_cast<std::size_t>(axis == 0 ? i * lines + l : l * length + i);
      };
      signal x(static_cast<std::size_t>(lines * length));
      for (index l = 0; l < lines; ++l) {
        for (index i = 0; const float value : l % 2 == 0 ? even : odd) x[place(l, i++)] = value;
      }
      const auto shape = axis == 0 ? bkma::dims{length, lines} : bkma::dims{lines, length};
      bkma::array<float> data(cpu, shape, x);
      bkma::make_plan(cpu, bkma::lines(data, axis), {.segments = 1},
                      bkma::sweep_step(op, bkma::forward))
          .run();
      const signal y = data.to_vector();
      for (index l = 0; l < lines; ++l) {
        auto last = op.start();
        for (index i = 0; i < length; ++i) {
          ASSERT_TRUE(check(l, i, y[place(l, i)], op.step(last, x[place(l, i)], i)))
              << y[place(l, i)] << " at " << i << " of line " << l << " of " << lines;
        }
      }
    }
  }
}

TEST(silence_test, silence_ends_in_zeros_and_a_subnormal_signal_is_kept) {
  // Between these pulses there is less than a fade of silence.
  signal pulses = burst();
  for (std::size_t i = 140; i < pulses.size(); i += 140) pulses[i] = 0x1p-140F;
  sweep_in_turn(slow_leak{}, burst(), pulses, [](index line, index i, float got, float walked) {
    if (line % 2 == 0 && i >= 2000) return got == 0 && walked > 0;
    return (got > 0 || line % 2 == 0) && std::fabs(got - walked) <= 1e-4 * walked + 0x1p-143;
  });
}

TEST(silence_test, an_integer_in_a_state_is_left_alone) {
  sweep_in_turn(counting_leak{}, burst(), burst(), [](index, index, float got, float walked) {
    return std::fabs(got - walked) <= 1e-6 * walked;
  });
}

}  // namespace silence_operators
