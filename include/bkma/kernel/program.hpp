// The operator of a map or a sweep with its operands, and the same made ready for one line.
#pragma once

#include <bkma/kernel/operand.hpp>
#include <bkma/kernel/tuple.hpp>
#include <bkma/protocol/concepts.hpp>

BKMA_DETAIL_BEGIN_OPERATOR_CALLS
namespace bkma::detail {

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

template <class Operands>
BKMA_DETAIL_INLINE void commit(const Operands& operands) {
  operands.unpack([](const auto&... each) { (each.commit(), ...); });
}

BKMA_DETAIL_INLINE line_info info_of(const batch& lines, index line) {
  return {lines.numbering, lines.sizes.length, lines.first_line + line};
}

template <class Operand>
inline constexpr bool is_update = false;

template <class T, class Values>
inline constexpr bool is_update<update_operand<T, Values>> = true;

template <class OnLine>
inline constexpr bool is_only_read = false;

template <class T>
inline constexpr bool is_only_read<span<const T>> = true;

template <class T>
inline constexpr bool is_only_read<line<T>> = true;

template <class T, int First, int Last>
inline constexpr bool is_only_read<nearby_span<T, First, Last>> = true;

/// An operator that runs another program fetches that one's operands itself.
template <class Op>
concept hides_updates = Op::detail_inner_program::updates;

template <class Op>
concept hides_writes = Op::detail_inner_program::writes_points;

template <class Op, class LineOperands, class PointOperands>
struct program;

template <class Op, class LineIndices, class... LineOperands, class PointIndices,
          class... PointOperands>
struct program<Op, indexed_tuple<LineIndices, LineOperands...>,
               indexed_tuple<PointIndices, PointOperands...>> {
  static constexpr bool has_prepare = prepares<Op, line_info, on_line_t<LineOperands>...>;
  /// All lines are prepared alike.
  static constexpr bool uniform = !has_prepare && sizeof...(PointOperands) == 0;
  /// No point may be computed twice.
  static constexpr bool updates = hides_updates<Op> || (is_update<PointOperands> || ...);
  static constexpr bool writes_points =
      hides_writes<Op> || (!is_only_read<on_line_t<PointOperands>> || ...);

  BKMA_DETAIL_INLINE auto prepare(const batch& lines, index line, const line_memory& memory) const {
    return prepare_from(op, lines, line, memory);
  }

  /// For a copy of the operator, which must outlive the result.
  BKMA_DETAIL_INLINE auto prepare_from(const Op& own, const batch& lines, index line,
                                       const line_memory& memory) const {
    [[maybe_unused]] const index number = lines.first_line + line;
    auto points = point_operands.unpack(
        [&](const auto&... each) { return tuple_of(each.on(number, memory)...); });
    if constexpr (has_prepare) {
      line_info info = info_of(lines, line);
      auto ready = [&](const auto&... each) {
        return own.prepare(info, each.on(number, memory)...);
      };
      // Built where it will live: copying an array in it would keep that array out of registers.
      return prepared_line<decltype(line_operands.unpack(ready)), decltype(points)>{
          line_operands.unpack(ready), points};
    } else {
      return prepared_line<const Op&, decltype(points)>{own, points};
    }
  }

  BKMA_DETAIL_INLINE auto prepare(const batch& lines, index line) const {
    return prepare(lines, line, memory_in_device(lines, line));
  }

  Op op;
  tuple<LineOperands...> line_operands;
  tuple<PointOperands...> point_operands;
};

template <class Program>
using line_of = decltype(std::declval<const Program&>().prepare(std::declval<const batch&>(), 0));

enum class pattern : std::uint8_t { map, sweep, for_each };

}  // namespace bkma::detail
BKMA_DETAIL_END_OPERATOR_CALLS
