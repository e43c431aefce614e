// Arrays and scratch that go with an operator. Inputs broadcast, and none that is written
// may overlap another argument.
#pragma once

#include <bkma/core/overlap.hpp>
#include <bkma/pattern/protocol/check.hpp>

#include <tuple>

namespace bkma {
namespace detail {

template <class T, role Role>
struct array_argument {
  static constexpr role kind = Role;
  view<T> array;
};

template <class T>
struct scratch_argument {
  static constexpr role kind = role::scratch;
  index count;
};

template <class T, role Role>
struct temporary_argument : array_argument<T, Role> {
  static constexpr bool holds_temporary = true;
  std::shared_ptr<const void> owner;
};

template <class T, role Role, class Array>
auto argument_of(Array&& array) {
  if constexpr (temporary_array<Array>) {
    const auto held = hold(std::forward<Array>(array));
    return temporary_argument<T, Role>{{held.array}, held.owner};
  } else {
    return array_argument<T, Role>{view_of(std::forward<Array>(array))};
  }
}

template <role Role, class Array>
auto input_argument(Array&& array) {
  using element = const typename decltype(view_of(array))::element_type;
  return argument_of<element, Role>(std::forward<Array>(array));
}

template <role Role, class Array>
auto output_argument(Array&& array) {
  using element = typename decltype(view_of(array))::element_type;
  static_assert(!std::is_const_v<element>, "an output operand must be writable");
  return argument_of<element, Role>(std::forward<Array>(array));
}

/// Checks the operands of one call against its lines, and keeps their footprints.
class operand_binder {
 public:
  operand_binder(const dims& shape, int axis, const folding& folded,
                 std::vector<footprint>& arguments)
      : shape_(shape), axis_(axis), folded_(folded), arguments_(arguments) {}

  template <class T, role Role>
  operand<T, Role> operator()(const array_argument<T, Role>& argument) {
    arguments_.emplace_back(concat("operand ", ++count_), argument.array);
    const auto [strides, length] = broadcast(arguments_.back(), Role);
    return {argument.array.data(), folded_.locate_lines(strides), strides[axis_], length};
  }

  template <class T>
  operand<T, role::scratch> operator()(const scratch_argument<T>& argument) {
    static_assert(alignof(T) <= scratch_alignment, "scratch is aligned to 16 bytes at most");
    ++count_;
    const index at = scratch_bytes_;
    scratch_bytes_ +=
        round_up(checked_size({argument.count}, sizeof(T)) * index{sizeof(T)}, scratch_alignment);
    longest_scratch_ = std::max(longest_scratch_, argument.count);
    return {nullptr, {}, at, argument.count};
  }

  /// Binds, in order, the arguments that have one of these roles.
  template <role... Roles, class... Arguments>
  auto bind(const std::tuple<Arguments...>& arguments) {
    const auto pick = [this]<class Argument>(const Argument& argument) {
      if constexpr (is_any<Roles...>(Argument::kind)) {
        return std::tuple((*this)(argument));
      } else {
        return std::tuple();
      }
    };
    // A braced list is evaluated from left to right.
    const auto picked = std::apply(
        [&](const auto&... each) { return std::tuple<decltype(pick(each))...>{pick(each)...}; },
        arguments);
    return std::apply(
        [](const auto&... each) { return tuple_of(each...); },
        std::apply([](const auto&... each) { return std::tuple_cat(each...); }, picked));
  }

  template <role... Roles>
  static constexpr bool is_any(role kind) {
    return ((kind == Roles) || ...);
  }

  /// These two describe the scratch bound since the last call of the first.
  index take_scratch_bytes() { return std::exchange(scratch_bytes_, 0); }
  index take_longest_scratch() { return std::exchange(longest_scratch_, 0); }

 private:
  static constexpr index scratch_alignment = 16;

  /// The operand's stride along each axis of the lines' array, and its length along the lines.
  std::pair<dims, index> broadcast(const footprint& array, role kind) const {
    const bool one_a_line = kind == role::line_value || kind == role::line_output;
    const bool skips_axis = one_a_line && array.shape.rank() < shape_.rank();
    dims strides = shape_;
    index length = 1;
    bool fits = true;
    int own = array.shape.rank();
    for (int axis = shape_.rank() - 1; axis >= 0; --axis) {
      const bool present = own > 0 && (!skips_axis || axis != axis_);
      const index extent = present ? array.shape[--own] : 1;
      const index full = axis == axis_ && one_a_line
                             ? 1
                             : (axis == axis_ && kind == role::whole_line ? extent : shape_[axis]);
      fits = fits && (extent == full || (extent == 1 && !array.written));
      strides[axis] = extent == 1 ? 0 : array.strides[own];
      if (axis == axis_) length = full;
    }
    if (!fits || own > 0) {
      refuse(array.name, " has shape ", to_string(array.shape), ", which does not ",
             array.written ? "match" : "broadcast to",
             one_a_line ? " one value for each line" : " the lines", " along axis ", axis_,
             " of shape ", to_string(shape_));
    }
    return {strides, length};
  }

  const dims& shape_;
  int axis_;
  const folding& folded_;
  std::vector<footprint>& arguments_;
  int count_ = 0;
  index scratch_bytes_ = 0;
  index longest_scratch_ = 0;
};

template <class Op, class... Arguments>
auto bind_program(operand_binder& binder, const Op& op, const std::tuple<Arguments...>& arguments) {
  auto for_lines = binder.bind<role::line_value, role::whole_line>(arguments);
  auto for_points = binder.bind<role::point_value, role::point_output>(arguments);
  return program<Op, decltype(for_lines), decltype(for_points)>{op, for_lines, for_points};
}

/// The types of the operands that have these roles, once they are bound.
template <class Arguments, role... Roles>
using bound = decltype(std::declval<operand_binder&>().bind<Roles...>(std::declval<Arguments>()));

/// What a map's or a sweep's `prepare` is given, and what its functions are for each point.
template <class Arguments>
using prepare_types = decltype(protocol::for_line(
    std::declval<bound<Arguments, role::line_value, role::whole_line>>()));

template <class Arguments>
using point_types = decltype(protocol::for_point(
    std::declval<bound<Arguments, role::point_value, role::point_output>>()));

template <class Argument>
concept operand_argument = std::is_same_v<decltype(Argument::kind), const role>;

}  // namespace detail

/// One value for each line. Its shape is the array's without the axis, or with 1 in its place.
template <class Array>
auto per_line(Array&& values) {
  return detail::input_argument<detail::role::line_value>(std::forward<Array>(values));
}

/// One value for each point.
template <class Array>
auto per_point(Array&& values) {
  return detail::input_argument<detail::role::point_value>(std::forward<Array>(values));
}

/// A line of its own length for each line, such as a filter's taps.
template <class Array>
auto whole_line(Array&& values) {
  return detail::input_argument<detail::role::whole_line>(std::forward<Array>(values));
}

/// One result for each line.
template <class Array>
auto line_output(Array&& results) {
  return detail::output_argument<detail::role::line_output>(std::forward<Array>(results));
}

/// One more result for each point.
template <class Array>
auto point_output(Array&& results) {
  return detail::output_argument<detail::role::point_output>(std::forward<Array>(results));
}

/// `count` uninitialised elements for each item of a for_each, wherever they fit best.
template <class T>
auto scratch(index count) {
  static_assert(std::is_trivially_copyable_v<T>, "scratch must be trivially copyable");
  return detail::scratch_argument<T>{count};
}

}  // namespace bkma
