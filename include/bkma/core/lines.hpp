#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/core/view.hpp>
#include <bkma/float16.hpp>

namespace bkma {

/// All the lines along one axis: where their old values are, and where the new ones go. Steps work
/// in T, and the arrays store `Input` and `Output`. A const `Output` is never written.
template <class T, class Input = T, class Output = T>
class line_set {
 public:
  line_set(const view<const Input>& input, const view<Output>& output, int axis)
      : input_(input), output_(output), axis_(axis < 0 ? axis + output.rank() : axis) {
    if (axis_ < 0 || axis_ >= output.rank()) {
      detail::refuse("axis ", axis, " does not exist in an array of shape ",
                     to_string(output.shape()));
    }
    if (input.rank() != output.rank()) refuse_shapes();
  }

  const view<const Input>& input() const { return input_; }
  const view<Output>& output() const { return output_; }
  int axis() const { return axis_; }

  /// Throws unless the two have one shape, but for lines that may be shorter in the output.
  void check_shapes(bool may_be_shorter) const {
    dims longest = output_.shape();
    if (may_be_shorter) longest[axis_] = detail::greater(longest[axis_], input_.shape()[axis_]);
    if (longest != input_.shape()) refuse_shapes();
  }

  /// The output is the input, or the start of each of its lines.
  bool in_place() const {
    for (int axis = 0; axis < output_.rank(); ++axis) {
      if (output_.shape()[axis] > 1 && input_.strides()[axis] != output_.strides()[axis]) {
        return false;
      }
    }
    return std::is_same_v<const Input, const Output> &&
           static_cast<const void*>(input_.data()) == output_.data();
  }

 private:
  [[noreturn]] void refuse_shapes() const {
    detail::refuse("the input has shape ", to_string(input_.shape()), " but the output has shape ",
                   to_string(output_.shape()));
  }

  view<const Input> input_;
  view<Output> output_;
  int axis_;
};

template <class T>
line_set(const view<const T>&, const view<T>&, int) -> line_set<T>;

namespace detail {

/// Lines that keep their temporary arrays. They can be run, but no plan takes them.
template <class T, class Input, class Output>
struct temporary_lines : line_set<T, Input, Output> {
  std::shared_ptr<const void> input_owner;
  std::shared_ptr<const void> output_owner;
};

template <class Input, class Output>
struct default_working_type : std::common_type<accumulator_t<Input>, accumulator_t<Output>> {};

template <class T>
struct default_working_type<T, T> : std::type_identity<T> {};

template <bool Temporary, class Given, class Output>
auto lines_between(const held_view<Given>& input, const held_view<Output>& output, int axis) {
  using Input = std::remove_const_t<Given>;
  using T = typename default_working_type<Input, std::remove_const_t<Output>>::type;
  const line_set<T, Input, Output> all(input.array, output.array, axis);
  if constexpr (Temporary) {
    return temporary_lines<T, Input, Output>{all, input.owner, output.owner};
  } else {
    return all;
  }
}

}  // namespace detail

/// Lines that are read from `input` and written to `output`. A negative axis counts from the end.
/// If the two differ in element type, steps work in the common type, which is float at the least
/// beside a float16 or a bfloat16.
template <class Input, class Output>
auto lines(Input&& input, Output&& output, int axis) {
  static_assert(!std::is_const_v<typename decltype(view_of(output))::element_type>,
                "the output is a read-only array");
  constexpr bool temporary = detail::temporary_array<Input> || detail::temporary_array<Output>;
  return detail::lines_between<temporary>(detail::hold(std::forward<Input>(input)),
                                          detail::hold(std::forward<Output>(output)), axis);
}

/// Lines that are updated in place, or only read if the array is const.
template <class Array>
auto lines(Array&& array, int axis) {
  const auto seen = detail::hold(std::forward<Array>(array));
  return detail::lines_between<detail::temporary_array<Array>>(seen, seen, axis);
}

/// The same lines, for steps that work in the type T.
template <class T, class Before, class Input, class Output>
line_set<T, Input, Output> working_in(const line_set<Before, Input, Output>& all) {
  return {all.input(), all.output(), all.axis()};
}

template <class T, class Before, class Input, class Output>
detail::temporary_lines<T, Input, Output> working_in(
    const detail::temporary_lines<Before, Input, Output>& all) {
  return {{all.input(), all.output(), all.axis()}, all.input_owner, all.output_owner};
}

/// The lines of the output, as a later step finds them.
template <class T, class Input, class Output>
line_set<T, std::remove_const_t<Output>, Output> output_in_place(
    const line_set<T, Input, Output>& all) {
  return {all.output(), all.output(), all.axis()};
}

}  // namespace bkma
