// A tuple for kernels: std::tuple is neither trivially copyable nor callable on a GPU.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma::detail {

template <std::size_t I, class T>
struct tuple_leaf {
  T value;
};

template <class Indices, class... Ts>
struct indexed_tuple;

template <std::size_t... I, class... Ts>
struct indexed_tuple<std::index_sequence<I...>, Ts...> : tuple_leaf<I, Ts>... {
  // Not a data member: GCC 12 cannot offload a function that returns a type with a static one.
  BKMA_DETAIL_INLINE static constexpr bool empty() { return sizeof...(Ts) == 0; }

  BKMA_DETAIL_ANY_CALLER
  template <class F>
  BKMA_DETAIL_INLINE decltype(auto) unpack(F&& f) const {
    return f(static_cast<const tuple_leaf<I, Ts>&>(*this).value...);
  }
};

template <class... Ts>
using tuple = indexed_tuple<std::index_sequence_for<Ts...>, Ts...>;

template <std::size_t I, class T>
BKMA_DETAIL_INLINE const T& element(const tuple_leaf<I, T>& leaf) {
  return leaf.value;
}

BKMA_DETAIL_ANY_CALLER
template <class... Ts>
BKMA_DETAIL_INLINE tuple<Ts...> tuple_of(const Ts&... values) {
  return {{values}...};
}

}  // namespace bkma::detail
