// The optional members of a sweep's operator, as docs/sweeps.md explains them.
#include "check.hpp"

#include <array>

/// y[i] = a y[i - 1] + x[i]
struct decay {
  double a;

  /// A piece of a line turns the state y into scale * y + shift.
  struct piece {
    double scale;
    double shift;
  };

  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double& y, double x, bkma::index /*i*/) const { return y = a * y + x; }

  BKMA_FN piece summarise(double x, bkma::index /*i*/) const { return {a, x}; }
  BKMA_FN piece combine(piece first, piece second) const {
    return {second.scale * first.scale, second.scale * first.shift + second.shift};
  }
  BKMA_FN double advance(double y, piece next) const { return next.scale * y + next.shift; }
};

struct periodic_decay : decay {
  // The state y that the whole line leaves unchanged: y = scale * y + shift.
  BKMA_FN double close(piece whole) const { return whole.shift / (1 - whole.scale); }
};

struct running_integral {
  bkma::point_table<double> table;  // the width of each cell
  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double& sum, double x, bkma::index i) const { return sum += table[i] * x; }
  BKMA_FN double combine(double first, double second) const { return first + second; }

  BKMA_FN void extend(double& sum, double x, bkma::index i) const { sum += table[i] * x; }

  BKMA_FN void finish(double sum, double& total) const { total = sum; }
};

/// Each value, 0 or 1, takes a machine to its next state.
struct state_machine {
  const int* next;  // two entries for each state
  bkma::index table_bytes;
  const int* first_states;
  int* last_states;

  BKMA_FN int start(bkma::line_info line) const { return first_states[line.number()]; }
  BKMA_FN int step(int& state, int bit, bkma::index /*i*/) const {
    return state = next[2 * state + bit];
  }
  BKMA_FN void finish(int state, bkma::line_info line) const { last_states[line.number()] = state; }
};

struct moving_average {
  bkma::fading fades{53};  // 0.5 to this power is lost in rounding
  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double& mean, double x, bkma::index /*i*/) const {
    return mean = (mean + x) / 2;
  }
};

struct average_twice {
  bkma::fading fades{60};  // 61 times 0.5 to this power is lost in rounding

  struct means {
    double first;
    double second;
  };

  BKMA_FN means start() const { return {0, 0}; }
  BKMA_FN double step(means& state, double x, bkma::index /*i*/) const {
    state.first = (state.first + x) / 2;
    return state.second = (state.second + state.first) / 2;
  }
  BKMA_FN bool is_finite(means state) const {
    return std::isfinite(state.first) && std::isfinite(state.second);
  }
};

struct decay_of_each_line {
  bkma::fading fades;
  BKMA_FN decay prepare(bkma::line_info /*line*/, double a) const { return {a}; }
};

namespace {

int run_in_pieces(const bkma::queue& queue) {
  bkma::array<double> x(queue, {4}, std::vector<double>{8, 0, 2, 1});
  const bkma::plan in_pieces = bkma::make_plan(
      queue, bkma::lines(x, 0), {.schedule = bkma::schedule::streamed, .chunk = 2, .segments = 2},
      bkma::sweep_step(decay{0.5}, bkma::forward));
  in_pieces.run();
  // x is now {8, 4, 4, 3}.

  std::cout << to_string(in_pieces.summary());
  return check(queue, x.to_vector(), {8, 4, 4, 3});
}

int close_a_ring(const bkma::queue& queue) {
  bkma::array<double> x(queue, {3}, std::vector<double>{7, 0, 0});
  bkma::sweep(queue, bkma::lines(x, 0), periodic_decay{{0.5}}, bkma::forward);
  // x is now {8, 4, 2}, and indeed 8 = 0.5 * 2 + 7.

  return check(queue, x.to_vector(), {8, 4, 2});
}

int integrate(const bkma::queue& queue) {
  bkma::array<double> f(queue, {2, 3}, std::vector<double>{4, 4, 4, 8, 0, 2});
  const bkma::array<double> widths(queue, {3}, std::vector<double>{1, 1, 2});
  bkma::array<double> totals(queue, {2});
  bkma::sweep(queue, bkma::lines(f, 1), running_integral{{widths.data()}}, bkma::forward,
              bkma::line_output(totals));
  // f is now {4, 8, 16} and {8, 8, 12}, and totals is {16, 12}.

  return check(queue, f.to_vector(), {4, 8, 16, 8, 8, 12}) +
         check(queue, totals.to_vector(), {16, 12});
}

int find_remainders(const bkma::queue& queue) {
  // The state is the remainder, on division by 3, of the binary number that has been read.
  const bkma::array<int> next(queue, {3, 2}, std::vector{0, 1, 2, 0, 1, 2});
  const bkma::array<int> first(queue, {2}, std::vector{0, 1});
  bkma::array<int> last(queue, {2});
  bkma::array<int> bits(queue, {2, 3}, std::vector{1, 0, 1, 1, 0, 1});
  const state_machine machine{next.data(), 6 * sizeof(int), first.data(), last.data()};
  bkma::sweep(queue, bkma::lines(bits, 1), machine, bkma::forward);
  // last is now {2, 1}: the remainders of 101 and 1101.

  const std::vector<int> found = last.to_vector();
  return check(queue, {found.begin(), found.end()}, {2, 1});
}

int fade(const bkma::queue& queue) {
  bkma::array<double> x(queue, {3}, std::vector<double>{8, 0, 0});
  bkma::array<double> y(queue, {3}, std::vector<double>{8, 0, 0});
  bkma::sweep(queue, bkma::lines(x, 0), moving_average{}, bkma::forward);
  bkma::sweep(queue, bkma::lines(y, 0), average_twice{}, bkma::forward);
  return check(queue, x.to_vector(), {4, 2, 1}) + check(queue, y.to_vector(), {2, 2, 1.5});
}

int fade_if_factors_are_small(const bkma::queue& queue) {
  bkma::array<double> x(queue, {2, 3}, std::vector<double>{16, 0, 0, 16, 0, 0});
  const bkma::array<double> factors(queue, {2}, std::vector<double>{0.5, 0.25});

  const bkma::array<bool> half_at_most(queue, {1}, std::array{true});
  const decay_of_each_line op{bkma::fading::only_if(half_at_most.data(), 53)};
  bkma::sweep(queue, bkma::lines(x, 1), op, bkma::forward, bkma::per_line(factors));

  return check(queue, x.to_vector(), {16, 8, 4, 16, 4, 1});
}

}  // namespace

int main() {
  const bkma::queue queue;
  return run_in_pieces(queue) + close_a_ring(queue) + integrate(queue) + find_remainders(queue) +
         fade(queue) + fade_if_factors_are_small(queue);
}
