// A sweep or a reduce as a step. See docs/patterns.md.
#pragma once

#include <bkma/kernel/sweep_work.hpp>
#include <bkma/pattern/step.hpp>

namespace bkma {

/// The way that a sweep goes. In a call, write `bkma::forward` or `bkma::backward`.
enum class direction : std::uint8_t {
  /// From the line's first point to its last.
  forward,
  /// From its last point to its first.
  backward
};

/// The type of `bkma::forward` and `bkma::backward`. The direction is part of the type, so that a
/// sweep's addresses advance by a constant.
template <direction Way>
struct direction_tag {};

/// Makes a sweep go from the line's first point to its last.
inline constexpr direction_tag<direction::forward> forward;
/// Makes a sweep go from the line's last point to its first.
inline constexpr direction_tag<direction::backward> backward;

namespace detail {

template <class Op, direction Way, bool Reduces, class... Arguments>
struct sweep_description : plain_step<Arguments...> {
  using base = plain_step<Arguments...>;
  static constexpr pattern kind = pattern::sweep;
  static constexpr bool reduces = Reduces;
  static_assert(!base::has_role(role::scratch), "only for_each takes scratch");
  static_assert(!Reduces ||
                    !(base::has_role(role::point_output) || base::has_role(role::point_update)),
                "a reduce has no result for each point; use a sweep");

  template <class T>
  auto bind(trip_binder& binder) const {
    constexpr auto fault = BKMA_DETAIL_FAULT(protocol::sweep_fault<T, Op, Reduces>(
        typename base::prepare_types{}, typename base::point_types{},
        typename base::result_types{}));
    if constexpr (fault != protocol::fault::none) {
      return protocol::refused_work<T, Op, fault>();
    } else {
      using results = typename base::template operands_at<typename base::result_places>;
      const auto all = this->bind_arguments(binder);
      return sweep_work<T, typename base::template program_of<Op>, results,
                        Way == direction::backward, Reduces>{
          {op, pick(all, typename base::line_places{}), pick(all, typename base::point_places{})},
          pick(all, typename base::result_places{})};
    }
  }

  Op op;
};

template <class Operand>
void describe_operand([[maybe_unused]] const Operand& operand, [[maybe_unused]] int number,
                      [[maybe_unused]] step_needs& needs) {
  if constexpr (can_be_staged<Operand>) {
    if (number < most_staged_operands)
      needs.operands[number].lies_at(sizeof(*operand.data), operand.lines, operand.stride);
  }
}

template <class T, class Program, class Results, bool Backward, bool Reduces>
void describe(const sweep_work<T, Program, Results, Backward, Reduces>& work, bound_step& step) {
  work.program.point_operands.unpack([&](const auto&... each) {
    [[maybe_unused]] int number = 0;
    (describe_operand(each, number++, step.needs), ...);
  });
  const address_finder finder(step);
  find_addresses_in_program(work.program, finder);
  finder(work.results);
}

}  // namespace detail

/// A `sweep` as a step for `run` or `make_plan`. It takes the arguments that follow the lines.
template <class Op, direction Way, detail::operand_argument... Operands>
auto sweep_step(const Op& op, direction_tag<Way> /*way*/, const Operands&... operands) {
  return detail::sweep_description<Op, Way, false, Operands...>{{{{operands}...}}, op};
}

/// A `reduce` as a step for `run` or `make_plan`. It takes the arguments that follow the lines.
template <class Op, detail::operand_argument... Operands>
auto reduce_step(const Op& op, const Operands&... operands) {
  return detail::sweep_description<Op, direction::forward, true, Operands...>{{{{operands}...}},
                                                                              op};
}

}  // namespace bkma
