#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/core/view.hpp>
#include <bkma/float16.hpp>

namespace bkma {

/// All the lines along one axis of an array: where their old values are, and where the new ones go.
/// `bkma::lines` makes one, and every pattern and plan takes one.
///
/// Operators compute in `T`, and the arrays store `Input` and `Output`. If `Output` is const, the
/// lines are only read.
template <class T, class Input = T, class Output = T>
class line_set {
 public:
  /// The lines along `axis`, which counts from the end if it is negative. Throws if there is no
  /// such axis, or if the two arrays differ in their number of axes.
  line_set(const view<const Input>& input, const view<Output>& output, int axis)
      : input_(input), output_(output), axis_(axis < 0 ? axis + output.rank() : axis) {
    if (axis_ < 0 || axis_ >= output.rank()) {
      detail::refuse("axis ", axis, " does not exist in an array of shape ",
                     to_string(output.shape()));
    }
    if (input.rank() != output.rank()) refuse_shapes();
  }

  /// The array that holds the old values.
  const view<const Input>& input() const { return input_; }
  /// The array that gets the new values.
  const view<Output>& output() const { return output_; }
  /// The axis that the lines run along. It is never negative.
  int axis() const { return axis_; }

  /// Throws unless the input and the output have the same shape. With `may_be_shorter`, the
  /// output's lines may be shorter than the input's.
  void check_shapes(bool may_be_shorter) const {
    dims longest = output_.shape();
    if (may_be_shorter) longest[axis_] = detail::greater(longest[axis_], input_.shape()[axis_]);
    if (longest != input_.shape()) refuse_shapes();
  }

  /// Whether the output is the input itself, or the start of each of its lines.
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

/// The lines along `axis`, to be read from `input` and written to `output`.
///
/// The two arrays have the same shape, except that a map's output lines may be shorter. If their
/// element types differ, operators compute in their `std::common_type`, with `float16` and
/// `bfloat16` counted as `float`. `working_in` chooses another type.
template <class Input, class Output>
auto lines(Input&& input, Output&& output, int axis) {
  static_assert(!std::is_const_v<typename decltype(view_of(output))::element_type>,
                "the output is a read-only array");
  constexpr bool temporary = detail::temporary_array<Input> || detail::temporary_array<Output>;
  return detail::lines_between<temporary>(detail::hold(std::forward<Input>(input)),
                                          detail::hold(std::forward<Output>(output)), axis);
}

/// The lines of `array` along `axis`, to be updated in place, or only read if the array is const.
/// For a matrix, `bkma::lines(a, 1)` is its rows and `bkma::lines(a, 0)` its columns. A negative
/// axis counts from the end.
///
/// The array is anything that `view_of` takes, and must be in the memory of the queue's device.
template <class Array>
auto lines(Array&& array, int axis) {
  const auto seen = detail::hold(std::forward<Array>(array));
  return detail::lines_between<detail::temporary_array<Array>>(seen, seen, axis);
}

/// The same lines, for operators that compute in the type `T`, as in
/// `bkma::working_in<float>(bkma::lines(pixels, 0))`.
///
/// Values are converted as they are loaded and stored. A conversion to an integer type rounds to
/// the nearest, and saturates. See docs/patterns.md#element-types.
template <class T, class Before, class Input, class Output>
line_set<T, Input, Output> working_in(const line_set<Before, Input, Output>& all) {
  return {all.input(), all.output(), all.axis()};
}

template <class T, class Before, class Input, class Output>
detail::temporary_lines<T, Input, Output> working_in(
    const detail::temporary_lines<Before, Input, Output>& all) {
  return {{all.input(), all.output(), all.axis()}, all.input_owner, all.output_owner};
}

/// The lines of the output, to be updated in place. A composite step gives these to each
/// `recipe::add` after its first, since the first has already moved the values to the output.
template <class T, class Input, class Output>
line_set<T, std::remove_const_t<Output>, Output> output_in_place(
    const line_set<T, Input, Output>& all) {
  return {all.output(), all.output(), all.axis()};
}

}  // namespace bkma
