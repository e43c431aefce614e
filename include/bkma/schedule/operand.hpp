// Operands as kernels carry them, and an operator made ready for one line.
#pragma once

#include <bkma/core/line.hpp>
#include <bkma/core/tuple.hpp>
#include <bkma/schedule/concepts.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail {

enum class role : std::uint8_t {
  line_value,
  whole_line,
  line_output,
  point_value,
  point_output,
  scratch
};

template <class T, role Role>
struct operand {
  /// What the operator is given for this line. `scratch` is the team's.
  BKMA_DETAIL_INLINE decltype(auto) on(index line,
                                       [[maybe_unused]] std::byte* scratch = nullptr) const {
    if constexpr (Role == role::scratch) {
      return span<T>(reinterpret_cast<T*>(scratch + stride), length, 1);
    } else if constexpr (Role == role::line_value || Role == role::line_output) {
      return data[lines(line)];
    } else {
      return span<T>(data + lines(line), length, stride);
    }
  }

  T* data;
  locator lines;
  /// Along the line; for scratch, the bytes from the start of the team's.
  index stride;
  index length;
};

template <class T>
struct output_at {
  BKMA_DETAIL_INLINE T& get() const { return *address; }
  T* address;
};

template <class T>
struct input_at {
  BKMA_DETAIL_INLINE const T& get() const { return value; }
  T value;
};

template <class T>
BKMA_DETAIL_INLINE auto fetch(const span<T>& points, index i) {
  if constexpr (std::is_const_v<T>) {
    return input_at<std::remove_const_t<T>>{points[i]};
  } else {
    return output_at<T>{&points[i]};
  }
}

template <class Op, class Spans>
struct prepared_line {
  /// Loading is apart from use, so that a schedule can have several points' loads in flight.
  BKMA_DETAIL_INLINE auto operands_at(index i) const {
    return point_operands.unpack(
        [&](const auto&... points) { return tuple_of(fetch(points, i)...); });
  }

  Op op;
  Spans point_operands;
};

/// The user's operator with its operands.
template <class Op, class LineOperands, class PointOperands>
struct program;

template <class Op, class LineIndices, class... LineOperands, class PointOperands>
struct program<Op, indexed_tuple<LineIndices, LineOperands...>, PointOperands> {
  static constexpr bool has_prepare =
      prepares<Op, line_info, decltype(std::declval<LineOperands>().on(0))...>;
  /// All lines are prepared alike.
  static constexpr bool uniform = !has_prepare && PointOperands::empty();

  template <class T>
  BKMA_DETAIL_INLINE auto prepare(const batch<T>& lines, index line) const {
    auto points =
        point_operands.unpack([&](const auto&... each) { return tuple_of(each.on(line)...); });
    if constexpr (has_prepare) {
      line_info info(lines.numbering, lines.sizes.length, line);
      auto ready = [&](const auto&... each) { return op.prepare(info, each.on(line)...); };
      // Built where it will live: copying an array in it would keep that array out of registers.
      return prepared_line<decltype(line_operands.unpack(ready)), decltype(points)>{
          line_operands.unpack(ready), points};
    } else {
      return prepared_line<const Op&, decltype(points)>{op, points};
    }
  }

  Op op;
  tuple<LineOperands...> line_operands;
  PointOperands point_operands;
};

template <class Program, class T>
using line_of =
    decltype(std::declval<const Program&>().prepare(std::declval<const batch<T>&>(), 0));

}  // namespace bkma::detail
BKMA_DETAIL_END_OPERATOR_CALLS
