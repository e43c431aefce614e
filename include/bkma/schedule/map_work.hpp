// A map as the schedules see it: every way to declare what an operator reads becomes a window.
#pragma once

#include <bkma/core/planner/request.hpp>
#include <bkma/schedule/operand.hpp>

namespace bkma::detail {

template <class Op, class Operands>
struct point_operator {
  template <class Old>
  BKMA_DETAIL_INLINE auto operator()(const Old& old, index i) const {
    return operands.unpack([&](const auto&... each) {
      static_assert(calls<Op, Old, index, decltype(each.get())...>,
                    "a map operator is `T operator()(auto old, bkma::index i, ...) const`, with one "
                    "more parameter for each per_point and point_output operand");
      return op(old, i, each.get()...);
    });
  }

  Op op;
  Operands operands;
};

template <class T, class Program>
struct map_work {
  using element = T;
  using line_type = line_of<Program, T>;
  using op_type = decltype(Program::op);

  static constexpr pattern kind = pattern::map;
  static constexpr bool has_width = requires(op_type op) { op.width; };
  static constexpr bool has_reach = requires(op_type op) { op.reach; };
  static constexpr bool windowed = has_width || has_reach;
  /// The window lies at the same offset from every point of a line.
  static constexpr bool fixed_offset = !has_width || requires(line_type line) { index{line.op.offset}; };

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
  BKMA_DETAIL_INLINE static auto at(const line_type& line, [[maybe_unused]] index i, const Operands& operands) {
    if constexpr (fixed_offset) {
      return point_operator<const decltype(line_type::op)&, Operands>{line.op, operands};
    } else {
      const auto op = operands.unpack([&](const auto&... each) {
        static_assert(specialises<decltype(line_type::op), index, decltype(each.get())...>,
                      "an operator with a `width` needs a member `offset`, or else `at(bkma::index i, ...) const` "
                      "that returns an operator with one");
        return line.op.at(i, each.get()...);
      });
      return point_operator<decltype(op), tuple<>>{op, {}};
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
    return !has_width || reach() == unbounded || within(offset + reach(), 2 * reach() + 2 - width());
  }

  /// The new value at i, from the window that starts at `values`.
  template <class Point, class Stride>
  BKMA_DETAIL_INLINE T evaluate(const Point& point, const T* values, Stride stride, index i, index length, unsigned& strayed) const {
    return point(window<T, Stride>{values, stride, i + offset(point), width(), length, &strayed}, i);
  }

  step_needs needs() const {
    constexpr index longest = index{1} << 40;
    if (reach() < (has_reach && !has_width ? 0 : unbounded) || reach() > longest) {
      refuse("the operator's reach is ", reach(), ", which is not between 0 and 2^40");
    }
    if (has_width && (width() < 1 || width() > 2 * (reach() == unbounded ? longest : reach()) + 1)) {
      refuse("the operator's window has width ", width(), ", which is empty or exceeds its reach");
    }
    // The windows of two neighbouring points may be read as one. If periodic, that can be moved by
    // whole periods until it hangs out by half its width at most.
    const index pair = windowed ? width() + 1 : 0;
    const index overhang = reach() == unbounded ? pair : lesser(pair, reach());
    return {.kind = kind,
            .line_bytes = sizeof(line_type),
            .reach = reach(),
            .margin = outside.mode == periodic ? pair / 2 : overhang};
  }

  Program program;
  boundary<T> outside;
};

/// Finds, for any window, one with the same values inside a whole line and its margins.
template <class I>
class window_finder {
 public:
  BKMA_DETAIL_INLINE window_finder(I length, I margin, I width, boundary_mode mode)
      : length_(length), margin_(margin), width_(width), period_(mode == periodic ? length : 0) {}

  /// An offset that reads the same values, and is about one length at most.
  BKMA_DETAIL_INLINE I shorten(index offset) const {
    if (within(offset + length_, greater<I>(0, 2 * length_ - width_))) return static_cast<I>(offset);
    if (period_ != 0) return static_cast<I>(wrap(offset, length_)) - length_;
    return static_cast<I>(clamped<index>(offset, -length_ - width_, length_));
  }

  /// Takes a point's position plus a shortened offset.
  BKMA_DETAIL_INLINE I start(I position) const {
    const I turn = position > last_start() ? -period_ : (position < -margin_ ? period_ : 0);
    return clamped<I>(position + turn, -margin_, last_start());
  }

  BKMA_DETAIL_INLINE I last_start() const { return length_ + margin_ - width_; }

 private:
  I length_;
  I margin_;
  I width_;
  I period_;
};

}  // namespace bkma::detail
