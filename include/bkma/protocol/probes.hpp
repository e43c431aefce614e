// Questions about an operator's functions, which may be templates or overloaded: whether one is
// there, whether it can be called, and what its parameters are.
#pragma once

#include <bkma/protocol/concepts.hpp>
#include <bkma/protocol/faults.hpp>

namespace bkma::detail::protocol {

template <class... Ts>
struct types {};

/// In a class that derives from this and from an operator, a name that both have is ambiguous.
struct optional_names {
  int prepare, start, summarise, summarize, combine, advance, extend, close, finish;
};

template <class Op>
struct beside_optional_names : Op, optional_names {};

template <class Op>
concept derivable = std::is_class_v<Op> && !std::is_final_v<Op>;

template <class Member>
concept plain_data = std::is_scalar_v<std::remove_all_extents_t<Member>> &&
                     !std::is_function_v<std::remove_pointer_t<Member>>;

// A tag for each function. `braced` puts one argument in braces. No template parameter is deduced
// from those, so that call is valid only for a parameter with a type of its own, and no function's
// body is ever compiled for a stand-in. `given` sets the leading template arguments.
#define BKMA_DETAIL_FUNCTION_TAG(tag, callee, name)                                             \
  struct tag {                                                                                  \
    template <class Op, class... As>                                                            \
    static auto plain(const Op& op, types<As...>) -> decltype(callee(std::declval<As>()...));   \
    template <class Op, class... Bs, class A, class... Cs>                                      \
    static auto braced(const Op& op, types<Bs...>, types<A>, types<Cs...>)                      \
        -> decltype(callee(std::declval<Bs>()..., {std::declval<A>()}, std::declval<Cs>()...)); \
    template <class Op, class... Ts, class... As>                                               \
    static auto given(const Op& op, types<Ts...>, types<As...>)                                 \
        -> decltype(op.template name<Ts...>(std::declval<As>()...));                            \
  }

// Whether the operator has a member of this name that is not plain public data, however it is
// declared.
#define BKMA_DETAIL_DECLARES(name)                                                 \
  template <class Op>                                                              \
  concept declares_##name =                                                        \
      !requires(Op& op) { requires plain_data<decltype(op.name)>; } && (requires { \
        &Op::name;                                                                 \
      } || (derivable<Op> && !requires { &beside_optional_names<Op>::name; }))

BKMA_DETAIL_FUNCTION_TAG(call_fn, op, operator());
BKMA_DETAIL_FUNCTION_TAG(prepare_fn, op.prepare, prepare);
BKMA_DETAIL_FUNCTION_TAG(at_fn, op.at, at);
BKMA_DETAIL_FUNCTION_TAG(weight_fn, op.weight, weight);
BKMA_DETAIL_FUNCTION_TAG(start_fn, op.start, start);
BKMA_DETAIL_FUNCTION_TAG(step_fn, op.step, step);
BKMA_DETAIL_FUNCTION_TAG(summarise_fn, op.summarise, summarise);
BKMA_DETAIL_FUNCTION_TAG(combine_fn, op.combine, combine);
BKMA_DETAIL_FUNCTION_TAG(advance_fn, op.advance, advance);
BKMA_DETAIL_FUNCTION_TAG(extend_fn, op.extend, extend);
BKMA_DETAIL_FUNCTION_TAG(close_fn, op.close, close);
BKMA_DETAIL_FUNCTION_TAG(finish_fn, op.finish, finish);

BKMA_DETAIL_DECLARES(prepare);
BKMA_DETAIL_DECLARES(start);
BKMA_DETAIL_DECLARES(summarise);
BKMA_DETAIL_DECLARES(summarize);
BKMA_DETAIL_DECLARES(combine);
BKMA_DETAIL_DECLARES(advance);
BKMA_DETAIL_DECLARES(extend);
BKMA_DETAIL_DECLARES(close);
BKMA_DETAIL_DECLARES(finish);

#undef BKMA_DETAIL_FUNCTION_TAG
#undef BKMA_DETAIL_DECLARES

template <class Fn, class Op, class... Arguments>
using result = std::remove_cvref_t<decltype(Fn::plain(std::declval<Op>(), types<Arguments...>{}))>;

template <class Fn, class Op, class... Arguments>
concept callable = requires(const Op& op) { Fn::plain(op, types<Arguments...>{}); };

template <class To, class Fn, class Op, class... Arguments>
concept returns =
    callable<Fn, Op, Arguments...> && std::is_convertible_v<result<Fn, Op, Arguments...>, To>;

template <class Fn, class Op, class Before, class Argument, class After>
concept takes_braced =
    requires(const Op& op) { Fn::braced(op, Before{}, types<Argument>{}, After{}); };

template <class Fn, class Op, class Given, class... Arguments>
concept callable_given = requires(const Op& op) { Fn::given(op, Given{}, types<Arguments...>{}); };

/// Converts to a parameter of this type, and to no other.
template <class T>
struct exactly {
  template <class To>
    requires std::is_same_v<To, T>
  operator To() const;
};

struct any_integer {
  template <class To>
    requires(std::is_integral_v<To> && !std::is_same_v<To, bool>)
  operator To() const;
};

struct any_float {
  template <class To>
    requires std::is_floating_point_v<To>
  operator To() const;
};

/// As an argument: the position of a point, or the number of an item.
struct position;

/// As an argument: an lvalue that the function is there to change.
template <class T>
struct written;

template <class Argument>
struct passed {
  using type = Argument;
};

template <>
struct passed<position> {
  using type = index;
};

template <class T>
struct passed<written<T>> {
  using type = T&;
};

template <class Argument>
using passed_t = typename passed<Argument>::type;

/// What the parameters of one function show.
struct findings {
  bool truncates = false;
  bool copies_written = false;
  bool position_is_float = false;
  bool position_is_narrow = false;
  /// Another parameter is an index, and is given one, or some other type.
  bool index_for_index = false;
  bool index_for_other = false;
};

/// Whether the parameter after `Before` takes a T by value or as const. `Deduced` are the template
/// arguments that the earlier parameters give.
template <class Fn, class Op, class T, class... Deduced, class... Before, class... After>
constexpr bool takes_copy(types<Deduced...> /*deduced*/, types<Before...> /*before*/,
                          types<After...> /*after*/) {
  if constexpr (std::is_empty_v<T> || !callable<Fn, Op, Before..., T, After...>) {
    return false;
  } else if constexpr (takes_braced<Fn, Op, types<Before...>, T, types<After...>>) {
    return true;
  } else {
    // `auto&&` takes an rvalue too, but once it is told its type, it takes no lvalue.
    return callable_given<Fn, Op, types<Deduced..., T>, Before..., T&, After...>;
  }
}

template <class Fn, class Op, class Deduced, class Before>
constexpr void inspect(findings& /*found*/, Deduced /*deduced*/, Before /*before*/,
                       types<> /*rest*/) {}

template <class Fn, class Op, class... Deduced, class... Before, class Argument, class... After>
constexpr void inspect(findings& found, types<Deduced...> deduced, types<Before...> before,
                       types<Argument, After...> /*rest*/) {
  using value = std::remove_cvref_t<passed_t<Argument>>;
  using earlier = types<Before...>;
  using later = types<passed_t<After>...>;
  if constexpr (std::is_same_v<Argument, written<value>>) {
    found.copies_written |= takes_copy<Fn, Op, value>(deduced, before, later{});
  } else if constexpr (std::is_same_v<Argument, position>) {
    if constexpr (!takes_braced<Fn, Op, earlier, exactly<index>, later>) {
      found.position_is_float = takes_braced<Fn, Op, earlier, any_float, later>;
      found.position_is_narrow = takes_braced<Fn, Op, earlier, any_integer, later> &&
                                 !takes_braced<Fn, Op, earlier, exactly<std::size_t>, later> &&
                                 !takes_braced<Fn, Op, earlier, exactly<long long>, later>;
    }
  } else if constexpr (std::is_same_v<value, index>) {
    found.index_for_index |= takes_braced<Fn, Op, earlier, exactly<index>, later>;
  } else if constexpr (std::is_arithmetic_v<value>) {
    if constexpr (!takes_braced<Fn, Op, earlier, exactly<value>, later>) {
      found.index_for_other |= takes_braced<Fn, Op, earlier, exactly<index>, later>;
      found.truncates |= std::is_floating_point_v<value> &&
                         takes_braced<Fn, Op, earlier, any_integer, later> &&
                         !takes_braced<Fn, Op, earlier, any_float, later>;
    }
  }
  using next = types<Before..., passed_t<Argument>>;
  if constexpr (takes_braced<Fn, Op, earlier, passed_t<Argument>, later>) {
    inspect<Fn, Op>(found, deduced, next{}, types<After...>{});
  } else {
    inspect<Fn, Op>(found, types<Deduced..., value>{}, next{}, types<After...>{});
  }
}

/// What is wrong with the parameters of a function, if it can be called with these arguments.
template <class Fn, class Op, class... Arguments>
constexpr fault parameter_fault(fault if_copied = fault::output_by_value) {
  findings found;
  if constexpr (callable<Fn, Op, passed_t<Arguments>...>)
    inspect<Fn, Op>(found, types<>{}, types<>{}, types<Arguments...>{});
  const bool swapped =
      (found.position_is_float && (found.index_for_other || found.index_for_index)) ||
      (found.position_is_narrow && found.index_for_other);
  return first_of({fault_if(swapped, fault::index_out_of_place),
                   fault_if(found.truncates, fault::truncated),
                   fault_if(found.copies_written, if_copied)});
}

}  // namespace bkma::detail::protocol
