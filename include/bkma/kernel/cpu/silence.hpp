// A state that fades in silence does not reach 0. Rounding holds it among the subnormal numbers,
// which cost some processors a hundred cycles an operation. This sets such a state to 0. It leaves
// the processor's own flush to zero off, as that would change every operator's arithmetic.
#pragma once

#include <bkma/kernel/cpu/lane_values.hpp>
#include <bkma/kernel/cpu/task.hpp>

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace bkma::detail::cpu {

template <class Real>
struct converts_only_to {
  template <class To>
    requires std::is_same_v<To, Real>
  operator To() const;
};

template <class State, class Real, std::size_t... K>
constexpr bool takes_reals(std::index_sequence<K...> /*each*/) {
  return requires { State{(void(K), converts_only_to<Real>{})...}; };
}

/// The real type that has a state's alignment.
template <class State>
using real_in = std::conditional_t<alignof(State) == alignof(float), float, double>;

/// Whether a state is a real number, or a struct of nothing but numbers of one real type.
template <class State, class Real = real_in<State>>
constexpr bool holds_only_reals() {
  if constexpr (std::is_class_v<State> && std::is_aggregate_v<State>) {
    return sizeof(State) % sizeof(Real) == 0 &&
           takes_reals<State, Real>(std::make_index_sequence<sizeof(State) / sizeof(Real)>{});
  } else {
    return std::is_same_v<State, Real>;
  }
}

template <class Real>
Real real_at(const void* reals, index k) {
  Real value;
  std::memcpy(&value, static_cast<const std::byte*>(reals) + k * index{sizeof(Real)}, sizeof(Real));
  return value;
}

/// Whether any of the numbers is not 0, and two fades or less from being subnormal.
template <class Real>
__attribute__((noinline)) bool any_is_faint(const void* reals, index count) {
  using limits = std::numeric_limits<Real>;
  constexpr Real faint = limits::min() / limits::epsilon() / limits::epsilon();
  const auto faint_size = [&](index k) {
    const Real size = std::fabs(real_at<Real>(reals, k));
    return size < faint ? size : 0;
  };
  for (; count % tuned::sweep_lines != 0; --count) {
    if (faint_size(count - 1) != 0) return true;
  }
  Real largest[tuned::sweep_lines] = {};
  for (index first = 0; first < count; first += tuned::sweep_lines) {
    BKMA_DETAIL_SIMD
    for (index l = 0; l < tuned::sweep_lines; ++l)
      largest[l] = greater(largest[l], faint_size(first + l));
  }
  bool found = false;
  for (const Real size : largest) found = found || size != 0;
  return found;
}

/// The states of a task's lines, each of `reals_in_state` numbers.
template <class Real>
struct fading_states {
  /// Called before each chunk is swept, for as long as any state is faint. A state's subnormal
  /// numbers go only once its line has been 0 for a whole fade, so a tiny signal keeps them.
  template <class Input>
  __attribute__((noinline)) void settle(const block<const Input>& chunk, index points) const {
    for (index l = 0; l < lines; ++l) {
      std::byte* state = static_cast<std::byte*>(states) + l * reals_in_state * index{sizeof(Real)};
      for (index k = 0; silent_points[l] >= fade && k < reals_in_state; ++k) {
        if (std::fpclassify(real_at<Real>(state, k)) == FP_SUBNORMAL)
          std::memset(state + k * index{sizeof(Real)}, 0, sizeof(Real));
      }
      const block<const Input> line = chunk.bundle_from(l);
      bool silent = any_is_faint<Real>(state, reals_in_state);
      for (index i = 0; silent && i < points; ++i) silent = convert<double>(line.at(0, i)) == 0;
      silent_points[l] = silent ? silent_points[l] + points : 0;
    }
  }

  void* states;
  index reals_in_state;
  index lines;
  index fade;
  /// For each line, how long it has been 0 while its state was faint.
  index* silent_points;
};

/// Looks at a task's states now and then, and before every chunk while any is faint.
class silence_watch {
 public:
  /// The states of the first `in_strips` lines are held in lanes while the lines are swept.
  silence_watch(const task& given, const worker& me, index in_strips)
      : lines_(given.lines),
        in_strips_(in_strips),
        silent_points_(me.at<index>(me.layout.silent_points_at)) {}

  /// Called before each chunk is swept.
  template <class State, class Input>
  void settle(const fading& fades, State* states, lane_values<State, tuned::sweep_lines>* held,
              const block<const Input>& chunk, index points) {
    if (points_to_wait_ > 0) {
      points_to_wait_ -= points;
      return;
    }
    using real = real_in<State>;
    constexpr index reals = index{sizeof(State)} / index{sizeof(real)};
    const bool was_faint = is_faint_;
    is_faint_ = fades.points != unbounded && (!fades.is_conditional || *fades.holds) &&
                (any_is_faint<real>(held, round_up(in_strips_, tuned::sweep_lines) * reals) ||
                 any_is_faint<real>(states + in_strips_, (lines_ - in_strips_) * reals));
    if (!is_faint_) {
      points_to_wait_ = tuned::points_between_looks;
      return;
    }
    for (index l = 0; !was_faint && l < lines_; ++l) silent_points_[l] = 0;
    collect_from_lanes(states, held, in_strips_);
    fading_states<real>{states, reals, lines_, greater<index>(fades.points, 1), silent_points_}
        .settle(chunk, points);
    spread_over_lanes(held, states, in_strips_);
  }

 private:
  index lines_;
  index in_strips_;
  index* silent_points_;
  index points_to_wait_ = tuned::points_between_looks;
  bool is_faint_ = false;
};

}  // namespace bkma::detail::cpu
