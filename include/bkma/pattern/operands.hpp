// Arrays and scratch that go with an operator. Inputs broadcast, and none that is written may
// overlap another argument. An "argument" here is an operand as the caller gives it; binding it to
// the lines makes the operand that kernels carry.
#pragma once

#include <bkma/runtime/trip_binder.hpp>

namespace bkma {

/// A temporary value for each point, with no array behind it, which one step of a call writes and
/// its later steps read. It stays in shared memory, or in a CPU's cache, if it fits there with the
/// lines.
///
/// Give it first to `point_output`, and in later steps to `per_point`, `neighbours` or
/// `point_update`. Copies name the same values. See docs/patterns.md#passing-values-between-steps.
template <class T>
class point_scratch {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> &&
                    alignof(T) <= detail::plane_alignment,
                "a point_scratch holds trivially copyable values, aligned to 16 bytes at most");

 public:
  // Only this object and its copies have this address, so it tells which steps share the values.
  const std::shared_ptr<const void>& detail_identity() const { return identity_; }

 private:
  std::shared_ptr<const void> identity_ = std::make_shared<char>();
};

namespace detail {

template <class T, role Role>
struct array_argument {
  using element = T;
  static constexpr role kind = Role;

  array_operand<T, Role> bind(trip_binder& binder) const {
    const operand_layout layout = binder.bind_array({"", array}, Role);
    return {array.data() - layout.skipped, layout.lines, layout.stride, layout.length};
  }

  view<T> array;
};

template <class T, role Role>
struct temporary_argument : array_argument<T, Role> {
  static constexpr bool holds_temporary = true;
  std::shared_ptr<const void> owner;
};

template <class T>
struct scratch_argument {
  static constexpr role kind = role::scratch;

  scratch_operand<T> bind(trip_binder& binder) const {
    static_assert(alignof(T) <= trip_binder::scratch_alignment,
                  "scratch is aligned to 16 bytes at most");
    return {binder.bind_scratch(count, sizeof(T)), count};
  }

  index count;
};

template <class T, role Role>
struct plane_argument {
  using element = T;
  static constexpr role kind = Role;
  static constexpr bool uses_plane = true;

  plane_operand<T> bind(trip_binder& binder) const {
    return {binder.bind_plane(identity.get(), sizeof(T), Role), binder.shape()[binder.axis()]};
  }

  std::shared_ptr<const void> identity;
};

template <class Argument>
concept uses_plane = Argument::uses_plane;

/// These two wrap an array or a plane.
template <class Values>
struct update_argument : Values {
  auto bind(trip_binder& binder) const {
    using operand = update_operand<typename Values::element, decltype(Values::bind(binder))>;
    return operand{Values::bind(binder)};
  }
};

template <class Values>
struct neighbours_argument : Values {
  using value = std::remove_const_t<typename Values::element>;

  auto bind(trip_binder& binder) const {
    if constexpr (!uses_plane<Values>) binder.check_has_whole_lines(this->array.shape());
    return neighbours_operand<value, decltype(Values::bind(binder))>{Values::bind(binder), outside};
  }

  boundary<value> outside;
};

/// An array that kernels carry as this kind of `array_operand`.
template <class Values, class Operand>
struct argument_as : Values {
  static_assert(!uses_plane<Values>,
                "nearby and point_result take an array; for a point_scratch, use neighbours and "
                "point_output");

  Operand bind(trip_binder& binder) const {
    if constexpr (Values::kind == role::point_value && !uses_plane<Values>)
      binder.check_has_whole_lines(this->array.shape());
    return {Values::bind(binder)};
  }
};

template <class Array>
struct scratch_element {};

template <class T>
struct scratch_element<point_scratch<T>> : std::type_identity<T> {};

template <class Array>
concept is_point_scratch = requires { typename scratch_element<std::remove_cvref_t<Array>>::type; };

constexpr bool is_output(role kind) {
  return kind == role::line_output || kind == role::point_output || kind == role::point_update;
}

template <role Role, class Array>
auto argument_of(Array&& array) {
  if constexpr (is_point_scratch<Array>) {
    static_assert(Role >= role::point_value,
                  "a point_scratch has a value for each point, not for each line");
    using stored = typename scratch_element<std::remove_cvref_t<Array>>::type;
    return plane_argument<std::conditional_t<is_output(Role), stored, const stored>, Role>{
        array.detail_identity()};
  } else {
    using stored = typename decltype(view_of(array))::element_type;
    static_assert(!is_output(Role) || !std::is_const_v<stored>,
                  "an output operand must be writable");
    using T = std::conditional_t<is_output(Role), stored, const stored>;
    if constexpr (temporary_array<Array>) {
      const auto held = hold(std::forward<Array>(array));
      return temporary_argument<T, Role>{{held.array}, held.owner};
    } else {
      return array_argument<T, Role>{view_of(std::forward<Array>(array))};
    }
  }
}

template <class Argument>
concept operand_argument = std::is_same_v<decltype(Argument::kind), const role>;

}  // namespace detail

/// An input with one value for each line. Its shape is that of the lines' array without their axis,
/// or with 1 there. The operator's `prepare` gets the line's value, as does the operator of a
/// `for_each`.
template <class Array>
auto per_line(Array&& values) {
  return detail::argument_of<detail::role::line_value>(std::forward<Array>(values));
}

/// An input with one value for each point, in the shape of the lines' array. The operator gets the
/// point's value after `i`. A `for_each` gets a `span` of the line's values.
template <class Array>
auto per_point(Array&& values) {
  return detail::argument_of<detail::role::point_value>(std::forward<Array>(values));
}

/// An input with one value for each point, which the operator can read at any point of the line. It
/// gets a `bkma::line` after `i`, for which the boundary `outside` gives the values beyond the
/// ends.
template <class Array, class Boundary>
auto neighbours(Array&& values, const Boundary& outside) {
  using argument = decltype(per_point(std::forward<Array>(values)));
  return detail::neighbours_argument<argument>{per_point(std::forward<Array>(values)), outside};
}

/// An input with one value for each point, of which the operator reads those from `First` to `Last`
/// places away. With `nearby<-2, 0>(a)` it gets a `nearby_values` after `i`, and reads `values[-2]`
/// to `values[0]`. Those beyond the line's ends are 0. In a sweep this is faster than `neighbours`.
template <int First, int Last, class Array>
auto nearby(Array&& values) {
  auto plain = per_point(std::forward<Array>(values));
  using value = std::remove_const_t<typename decltype(plain)::element>;
  return detail::argument_as<decltype(plain), detail::nearby_operand<value, First, Last>>{plain};
}

/// An input with several values for each line, such as a filter's weights. Its shape is that of the
/// lines' array, with any length on their axis. The operator's `prepare` gets a `span` of the
/// line's values, as does the operator of a `for_each`.
template <class Array>
auto whole_line(Array&& values) {
  return detail::argument_of<detail::role::whole_line>(std::forward<Array>(values));
}

/// An output with one result for each line, in the shape of a `per_line` operand. The operator's
/// `finish` gets a reference to assign to, as does the operator of a `for_each`. A map cannot take
/// one.
template <class Array>
auto line_output(Array&& results) {
  return detail::argument_of<detail::role::line_output>(std::forward<Array>(results));
}

/// An output with one more result for each point, in the shape of the lines' array. The operator
/// gets a reference to assign to after `i`, and a `for_each` gets a `span`. Never read it or add to
/// it, as a point may be evaluated twice; `point_update` is for that.
template <class Array>
auto point_output(Array&& results) {
  return detail::argument_of<detail::role::point_output>(std::forward<Array>(results));
}

/// A `point_output` that the operator promises to assign at every point. In a sweep this is faster.
template <class Array>
auto point_result(Array&& results) {
  auto plain = point_output(std::forward<Array>(results));
  using operand = detail::result_operand<typename decltype(plain)::element>;
  return detail::argument_as<decltype(plain), operand>{plain};
}

/// An array with a value for each point, which the operator reads and changes, as in `out += x`. It
/// gets a reference after `i`, and a `for_each` gets a `span`. Each point is changed exactly once.
template <class Array>
auto point_update(Array&& values) {
  auto plain = detail::argument_of<detail::role::point_update>(std::forward<Array>(values));
  return detail::update_argument<decltype(plain)>{plain};
}

/// Temporary memory for a `for_each`: each team gets a `span` of `count` elements, which are not
/// initialised. They are in shared memory if they fit there, and otherwise in device memory.
template <class T>
auto scratch(index count) {
  static_assert(std::is_trivially_copyable_v<T>, "scratch must be trivially copyable");
  return detail::scratch_argument<T>{count};
}

}  // namespace bkma
