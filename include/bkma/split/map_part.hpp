// A map's operator for a part of each line. It shows the caller's own operator the positions, the
// length and the operands of the whole line.
#pragma once

#include <bkma/kernel/map_work.hpp>
#include <bkma/split/placed_work.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail {

/// What an operator with only a `reach` is given: a window that counts from its line's start.
template <class T, class Window>
struct window_in_line {
  BKMA_DETAIL_INLINE T operator[](index i) const { return values[i - first]; }
  BKMA_DETAIL_INLINE index size() const { return length; }

  const Window& values;
  index first;
  index length;
};

template <class LineOp>
struct weighted_part : LineOp {
  index offset;
};

template <class Work>
struct fixed_part {
  template <class Window>
  BKMA_DETAIL_INLINE auto operator()(const Window& old, index k) const {
    const index i = origin + k;
    auto point = Work::at(line, i, line.operands_at(i));
    if constexpr (Work::has_width) {
      return point(old, i);
    } else {
      constexpr index known = constant_width<typename Work::op_type>();
      const index side = (known > 0 ? known : old.size()) / 2;
      return point(window_in_line<typename Work::element, Window>{old, i - side, length}, i);
    }
  }

  index offset;
  index origin;
  index length;
  typename Work::line_type line;
};

/// Moves an offset by the points before the part. One that breaks the reach stays broken.
struct offset_mover {
  template <class Work>
  BKMA_DETAIL_INLINE index operator()(const Work& work, index offset) const {
    return work.keeps_reach(offset) ? offset + lead : work.reach() + lead + 1;
  }

  index lead;
};

template <class Point>
struct point_of_part {
  template <class Window>
  BKMA_DETAIL_INLINE auto operator()(const Window& old, index /*k*/) const {
    return point(old, i);
  }

  index offset;
  index i;
  Point point;
};

template <class Work>
struct varying_part {
  BKMA_DETAIL_INLINE auto at(index k) const {
    const index i = origin + k;
    auto point = Work::at(line, i, line.operands_at(i));
    return point_of_part<decltype(point)>{moved(work, work.offset(point)), i, point};
  }

  const Work& work;
  offset_mover moved;
  index origin;
  typename Work::line_type line;
};

template <index Width>
struct window_width {
  explicit window_width(index /*points*/) {}
  static constexpr index width = Width;
};

template <>
struct window_width<0> {
  explicit window_width(index points) : width(points) {}
  index width;
};

/// Its result 0 is for point `origin` of the whole line. The old values start `lead` points before.
template <class Work>
struct map_part : window_width<constant_width<typename Work::op_type>()> {
  using detail_inner_program = decltype(Work::program);

  map_part(const placed_work<Work>& whole, index first_point, index lead)
      : window_width<constant_width<typename Work::op_type>()>(whole.work.width()),
        reach(whole.work.reach() + lead),
        placed(whole),
        origin(first_point),
        moved{lead} {}

  BKMA_DETAIL_INLINE auto prepare(line_info info) const {
    auto line = placed.prepare(info.detail_position());
    const Work& work = placed.work;
    if constexpr (Work::weighted) {
      return weighted_part<std::remove_cvref_t<decltype(line.op)>>{{line.op},
                                                                   moved(work, work.offset(line))};
    } else if constexpr (Work::fixed_offset) {
      return fixed_part<Work>{moved(work, work.offset(line)), origin, placed.lines.sizes.length,
                              line};
    } else {
      return varying_part<Work>{work, moved, origin, line};
    }
  }

  void for_each_address(auto& visit) const { visit(placed); }

  index reach;
  placed_work<Work> placed;
  index origin;
  offset_mover moved;
};

}  // namespace bkma::detail
BKMA_DETAIL_END_OPERATOR_CALLS
