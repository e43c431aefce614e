// The types of the steps that a composite step may add. A GPU kernel is compiled before the
// composite has chosen among them, so it needs this list to share a trip with its neighbours.
#pragma once

#include <bkma/kernel/choice.hpp>
#include <bkma/pattern/step.hpp>

namespace bkma {

/// The types of the steps that a composite step may add, in the order in which they run. It may
/// leave any of them out. Name the list as its member template `steps<T>`, so that on a GPU it can
/// share a kernel with the steps beside it. See docs/composition.md#listing-the-steps-for-a-gpu.
template <class... Steps>
struct step_list {};

/// An entry of a `step_list` that stands for one of these steps, or none.
template <class... Steps>
struct one_of {};

namespace detail {

template <class... Works, class Work>
auto operator|(one_of<Works...> /*known*/, std::type_identity<Work> /*next*/)
    -> std::conditional_t<(std::is_same_v<Works, Work> || ...), one_of<Works...>,
                          one_of<Works..., Work>>;

template <class... Works>
step_list<choice_of<Works...>> place_for(one_of<Works...>);

template <class... First, class... Second>
step_list<First..., Second...> operator+(step_list<First...>, step_list<Second...>);

/// The places that a kernel needs for a step on lines of T, as a `step_list` of `choice_of`.
template <class Step, class T>
struct places_for : std::type_identity<step_list<>> {};

template <is_plain Step, class T>
struct places_for<Step, T> : std::type_identity<step_list<choice_of<work_of<Step, T>>>> {};

template <class Step, class T>
  requires requires { typename Step::template steps<T>; }
struct places_for<Step, T> : places_for<typename Step::template steps<T>, T> {};

template <class... Steps, class T>
struct places_for<one_of<Steps...>, T>
    : std::type_identity<decltype(place_for(
          (one_of<>{} | ... | std::type_identity<work_of<Steps, T>>{})))> {};

template <class... Steps, class T>
struct places_for<step_list<Steps...>, T>
    : std::type_identity<decltype((step_list<>{} + ... + typename places_for<Steps, T>::type{}))> {
};

}  // namespace detail
}  // namespace bkma
