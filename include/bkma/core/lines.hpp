#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/core/view.hpp>

#include <utility>

namespace bkma {

/// All the lines along one axis: where their old values are, and where the new ones go.
template <class T>
class line_set {
 public:
  line_set(const view<const T>& input, const view<T>& output, int axis)
      : input_(input), output_(output), axis_(axis < 0 ? axis + output.rank() : axis) {
    if (axis_ < 0 || axis_ >= output.rank()) {
      detail::refuse("axis ", axis, " does not exist in an array of shape ",
                     to_string(output.shape()));
    }
    if (input.rank() != output.rank()) refuse_shapes();
  }

  const view<const T>& input() const { return input_; }
  const view<T>& output() const { return output_; }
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
    return input_.data() == output_.data();
  }

 private:
  [[noreturn]] void refuse_shapes() const {
    detail::refuse("the input has shape ", to_string(input_.shape()), " but the output has shape ",
                   to_string(output_.shape()));
  }

  view<const T> input_;
  view<T> output_;
  int axis_;
};

namespace detail {

/// Lines that keep their temporary arrays. They can be run, but no plan takes them.
template <class T>
struct temporary_lines : line_set<T> {
  std::shared_ptr<const void> input_owner;
  std::shared_ptr<const void> output_owner;
};

template <bool Temporary, class Input, class T>
auto lines_between(const held_view<Input>& input, const held_view<T>& output, int axis) {
  static_assert(!std::is_const_v<T>,
                "a read-only array cannot be updated; use lines(input, output, axis)");
  static_assert(std::is_same_v<const Input, const T>,
                "the input and the output must have the same element type");
  const line_set<T> all(input.array, output.array, axis);
  if constexpr (Temporary) {
    return temporary_lines<T>{all, input.owner, output.owner};
  } else {
    return all;
  }
}

}  // namespace detail

/// Lines that are read from `input` and written to `output`. A negative axis counts from the end.
template <class Input, class Output>
auto lines(Input&& input, Output&& output, int axis) {
  return detail::lines_between < detail::temporary_array<Input> ||
         detail::temporary_array < Output >> (detail::hold(std::forward<Input>(input)),
                                              detail::hold(std::forward<Output>(output)), axis);
}

/// Lines that are updated in place.
template <class Array>
auto lines(Array&& array, int axis) {
  const auto seen = detail::hold(std::forward<Array>(array));
  return detail::lines_between<detail::temporary_array<Array>>(seen, seen, axis);
}

}  // namespace bkma
