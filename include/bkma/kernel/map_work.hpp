// A map as the schedules see it: every way to declare what an operator reads becomes a window.
#pragma once

#include <bkma/kernel/overlap.hpp>
#include <bkma/kernel/program.hpp>
#include <bkma/kernel/tuning.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail {

template <class Op, class Operands>
struct point_operator {
  template <class Old>
  BKMA_DETAIL_INLINE auto operator()(const Old& old, index i) const {
    auto result = operands.unpack([&](const auto&... each) { return op(old, i, each.get()...); });
    commit(operands);
    return result;
  }

  Op op;
  Operands operands;
};

struct ignores_finish {
  BKMA_DETAIL_INLINE void operator()(const auto& /*finish*/) const {}
};

/// A compiler does not take a branch with long arms out of a loop. A CPU then cannot vectorise
/// that, and a GPU cannot overlap its turns. So an operator whose `finish` has one may make its
/// choice beforehand: `choose_finish(use)` calls `use` with a function that does what `finish`
/// would.
template <class Op>
concept chooses_finish = requires(const Op& op) { op.choose_finish(ignores_finish{}); };

/// One point of an operator that gives weights.
template <class T, class Op>
struct weighted_sum {
  using sum_type = std::remove_cvref_t<decltype(std::declval<Op>().weight(0))>;

  template <class Old>
  BKMA_DETAIL_INLINE T operator()(const Old& old, index /*i*/) const {
    sum_type sum = start();
    for (index k = 0; k * spacing() < old.size(); ++k)
      sum += op.weight(k) * static_cast<sum_type>(old[k * spacing()]);
    return finish(sum);
  }

  BKMA_DETAIL_INLINE index spacing() const {
    if constexpr (spaces_taps<std::remove_cvref_t<Op>>) {
      return greater<index>(op.spacing.points, 1);
    } else {
      return 1;
    }
  }

  BKMA_DETAIL_INLINE sum_type start() const {
    if constexpr (starts<Op>) {
      return op.start();
    } else {
      return 0;
    }
  }

  BKMA_DETAIL_INLINE auto unrounded(sum_type sum) const {
    if constexpr (finishes<Op, sum_type>) {
      return op.finish(sum);
    } else {
      return sum;
    }
  }

  BKMA_DETAIL_INLINE T finish(sum_type sum) const { return static_cast<T>(unrounded(sum)); }

  Op op;
};

/// One point of an operator that combines its window.
template <class T, class Op>
struct combined_window {
  template <class Old>
  BKMA_DETAIL_INLINE T operator()(const Old& old, index /*i*/) const {
    auto all = op.start();
    for (index k = 0; k < old.size(); ++k) all = op.combine(all, op.summarise(old[k]));
    return static_cast<T>(op.finish(all));
  }

  Op op;
};

/// The width of an operator's windows, or 0 if it is not known until run time.
template <class Op>
BKMA_DETAIL_INLINE constexpr index constant_width() {
  if constexpr (has_constant_width<Op>) {
    return Op::width;
  } else if constexpr (has_constant_reach<Op> && !names_width<Op>) {
    return 2 * Op::reach + 1;
  } else {
    return 0;
  }
}

template <class T, class Program>
struct map_work {
  using element = T;
  using line_type = line_of<Program>;
  using op_type = decltype(Program::op);

  static constexpr pattern kind = pattern::map;
  static constexpr bool has_width = names_width<op_type>;
  static constexpr bool has_reach = names_reach<op_type>;
  static constexpr bool windowed = has_width || has_reach;
  /// The window lies at the same offset from every point of a line.
  static constexpr bool fixed_offset = !has_width || has_offset<decltype(line_type::op)>;
  /// The operator gives only weights, and the schedule sums the window in blocks.
  static constexpr bool weighted = weighs<decltype(line_type::op)>;
  /// The operator says how to combine a window's values, and neighbouring windows share that work.
  static constexpr bool combined = !weighted && summarises<decltype(line_type::op), T>;

  static constexpr bool has_lookups = looks_up<op_type>;

  /// All lines are computed alike from a small or combined window, so a CPU's vectors can run
  /// across them.
  static constexpr bool crosses_lines =
      Program::uniform &&
      (combined || (!has_width && has_constant_reach<op_type> &&
                    constant_width<op_type>() <= tuning::cpu::widest_crossing_window));

  BKMA_DETAIL_INLINE index reach() const {
    if constexpr (has_reach) {
      return program.op.reach;
    } else {
      return unbounded;
    }
  }

  BKMA_DETAIL_INLINE index width() const {
    if constexpr (has_width) {
      return program.op.width;
    } else {
      return has_reach ? 2 * reach() + 1 : 0;
    }
  }

  /// The operator that gives point i its value, with the operands that it has yet to be given.
  template <class Operands>
  BKMA_DETAIL_INLINE static auto at(const line_type& line, [[maybe_unused]] index i,
                                    const Operands& operands) {
    if constexpr (weighted) {
      return weighted_sum<T, const decltype(line_type::op)&>{line.op};
    } else if constexpr (combined) {
      return combined_window<T, const decltype(line_type::op)&>{line.op};
    } else if constexpr (fixed_offset) {
      return point_operator<const decltype(line_type::op)&, Operands>{line.op, operands};
    } else {
      auto specialise = [&](const auto&... each) {
        auto point = line.op.at(i, each.get()...);
        (each.commit(), ...);
        return point;
      };
      // Built where it will live: a CPU stalls on a wide copy of what it has just stored.
      return point_operator<decltype(operands.unpack(specialise)), tuple<>>{
          operands.unpack(specialise), {}};
    }
  }

  /// Takes a line if the offset is fixed, and a point in any case.
  template <class Ready>
  BKMA_DETAIL_INLINE index offset([[maybe_unused]] const Ready& ready) const {
    if constexpr (has_width) {
      return ready.op.offset;
    } else {
      return -reach();
    }
  }

  BKMA_DETAIL_INLINE bool keeps_reach(index offset) const {
    return !has_width || reach() == unbounded ||
           within(offset + reach(), 2 * reach() + 2 - width());
  }

  /// The new value at i, from the window that starts at `values`.
  template <class Point, class Stride>
  BKMA_DETAIL_INLINE T evaluate(const Point& point, const T* values, Stride stride, index i,
                                index length, unsigned& strayed) const {
    // An operator with a `width` counts from its window's start, and one with only a reach from its
    // line's.
    return point(window<T, Stride>{values, stride, has_width ? 0 : i - reach(), width(),
                                   has_width ? width() : length, &strayed},
                 i);
  }

  /// The same from the whole line, for a window that may cross its ends.
  template <class Point>
  BKMA_DETAIL_INLINE T evaluate(const Point& point, const line<T>& old, index i) const {
    if constexpr (has_width) {
      return point(window_on_line<T>{old, i + offset(point), width()}, i);
    } else {
      return point(old, i);
    }
  }

  /// Calls use(new values...) for `Count` neighbouring points from i on. If the width is a small
  /// constant, their windows are loaded into registers once, for all of them.
  BKMA_DETAIL_ANY_CALLER
  template <int Count, class Stride, class Use>
  BKMA_DETAIL_INLINE void evaluate_block(const line_type& line, const T* values, Stride stride,
                                         index i, index length, unsigned& strayed,
                                         const Use& use) const {
    auto from = [&]<int... K>(const T* first, auto step, std::integer_sequence<int, K...>) {
      use(evaluate(at(line, i + K, line.operands_at(i + K)), first + K * step, step, i + K, length,
                   strayed)...);
    };
    constexpr index known = constant_width<op_type>();
    if constexpr (known > 0 && known * sizeof(T) <= tuning::gpu::register_window_bytes) {
      [&]<int... K>(std::integer_sequence<int, K...>) {
        const T held[] = {values[K * stride]...};
        from(held, 1, std::make_integer_sequence<int, Count>{});
      }(std::make_integer_sequence<int, known + Count - 1>{});
    } else {
      from(values, stride, std::make_integer_sequence<int, Count>{});
    }
  }

  /// First, because the kernel that saves halos is shared by all maps and reads only this.
  boundary<T> outside;
  Program program;
};

/// If the line wraps, the result is in the last period before `last_start`.
__attribute__((const)) BKMA_DETAIL_COLD index shorten_long_offset(index offset, index length,
                                                                  index width, index last_start,
                                                                  bool wraps) {
  return wraps ? last_start - wrap(last_start - offset, length)
               : clamped(offset, -length - width, length);
}

/// Finds, for any window, one with the same values inside a whole line and its margins.
template <class I>
class window_finder {
 public:
  BKMA_DETAIL_INLINE window_finder(I length, I margin, I width, boundary_mode mode)
      : length_(length), margin_(margin), width_(width), period_(mode == periodic ? length : 0) {}

  /// Whether the window that starts here lies inside them as it is.
  BKMA_DETAIL_INLINE bool holds(I position) const {
    return position >= -margin_ && position <= last_start();
  }

  /// An offset that reads the same values, and is about one length at most.
  BKMA_DETAIL_INLINE I shorten(index offset) const {
    const bool is_short = offset >= lowest_short() && offset <= highest_short();
    return static_cast<I>(
        is_short ? offset
                 : shorten_long_offset(offset, length_, width_, last_start(), period_ != 0));
  }

  /// Takes a point's position plus a shortened offset.
  BKMA_DETAIL_INLINE I start(I position) const {
    const I turn = position > last_start() ? -period_ : (position < -margin_ ? period_ : 0);
    return clamped<I>(position + turn, -margin_, last_start());
  }

  // Unless the line wraps, a window within the margins is read where it lies, however short the
  // line.
  BKMA_DETAIL_INLINE I lowest_short() const { return -length_ - (period_ == 0 ? margin_ : 0); }
  BKMA_DETAIL_INLINE I highest_short() const {
    return length_ - width_ + (period_ == 0 ? margin_ : 0);
  }
  BKMA_DETAIL_INLINE I last_start() const { return length_ + margin_ - width_; }

 private:
  I length_;
  I margin_;
  I width_;
  I period_;
};

}  // namespace bkma::detail
BKMA_DETAIL_END_OPERATOR_CALLS
