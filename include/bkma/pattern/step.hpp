// What the steps of all patterns share. A step is an operator with its arguments. Binding it to
// lines gives its "work": the struct that kernels carry.
#pragma once

#include <bkma/pattern/addresses.hpp>
#include <bkma/pattern/operands.hpp>
#include <bkma/protocol/check.hpp>

namespace bkma {

/// A step: work for each line, which has not been given its lines yet. That is what `map_step`,
/// `sweep_step`, `reduce_step`, `for_each_step` and `along` return, a built-in operator, or a
/// composite step of your own.
template <class Step>
concept any_step = requires { typename Step::is_step; };

namespace detail {

/// The places of the arguments whose role is from `First` to `Last`.
template <role First, role Last, class Found, std::size_t Next, class... Arguments>
struct places_with_role : std::type_identity<Found> {};

template <role First, role Last, std::size_t... Found, std::size_t Next, class Argument,
          class... Rest>
struct places_with_role<First, Last, std::index_sequence<Found...>, Next, Argument, Rest...>
    : places_with_role<
          First, Last,
          std::conditional_t<First <= Argument::kind && Argument::kind <= Last,
                             std::index_sequence<Found..., Next>, std::index_sequence<Found...>>,
          Next + 1, Rest...> {};

template <class All, std::size_t... Places>
auto pick(const All& all, std::index_sequence<Places...> /*places*/) {
  return tuple_of(element<Places>(all)...);
}

template <class Argument>
using operand_of = decltype(std::declval<const Argument&>().bind(std::declval<trip_binder&>()));

template <class... Arguments>
struct plain_step {
  using is_step = void;
  using is_plain = void;
  static constexpr bool holds_temporary = (detail::holds_temporary<Arguments> || ...);
  static constexpr bool uses_plane = (detail::uses_plane<Arguments> || ...);
  static constexpr bool has_role([[maybe_unused]] role kind) {
    return ((Arguments::kind == kind) || ...);
  }

  using all_operands = tuple<operand_of<Arguments>...>;
  template <role First, role Last>
  using places =
      typename places_with_role<First, Last, std::index_sequence<>, 0, Arguments...>::type;
  using line_places = places<role::line_value, role::whole_line>;
  using result_places = places<role::line_output, role::line_output>;
  using point_places = places<role::point_value, role::point_update>;

  template <class Places>
  using operands_at = decltype(pick(std::declval<all_operands>(), Places{}));

  /// What a map's or a sweep's `prepare` is given, its functions for each point, and its `finish`.
  using prepare_types = decltype(protocol::for_line(std::declval<operands_at<line_places>>()));
  using point_types = decltype(protocol::for_point(std::declval<operands_at<point_places>>()));
  using result_types = decltype(protocol::for_line(std::declval<operands_at<result_places>>()));

  template <class Op>
  using program_of = program<Op, operands_at<line_places>, operands_at<point_places>>;

  /// In the order of the call: a braced list is evaluated from left to right.
  all_operands bind_arguments(trip_binder& binder) const {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      return all_operands{{element<K>(arguments).bind(binder)}...};
    }(std::index_sequence_for<Arguments...>{});
  }

  tuple<Arguments...> arguments;
};

template <class Step>
concept is_plain = requires { typename Step::is_plain; };

/// What a step becomes on lines that work in T.
template <class Step, class T>
using work_of =
    decltype(std::declval<const Step&>().template bind<T>(std::declval<trip_binder&>()));

template <class Program>
void find_addresses_in_program(const Program& program, const address_finder& finder) {
  finder.find_in_operator(program.op);
  finder(program.line_operands, program.point_operands);
}

}  // namespace detail
}  // namespace bkma
