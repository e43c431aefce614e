// What the C interface's handles stand for, and how its arguments and errors cross.
#pragma once

#include "bkma.h"

#include <bkma/bkma.hpp>

#include <mutex>
#include <unordered_map>

struct bkma_queue {
  explicit bkma_queue(bkma::queue opened) : queue(std::move(opened)) {}

  bkma::queue queue;
  std::string name = queue.name();
  std::mutex guard;
  std::unordered_map<void*, std::shared_ptr<void>> memory;
};

struct bkma_steps {
  using step =
      std::variant<bkma::correlate1d, bkma::convolve1d, bkma::conv1d, bkma::shift,
                   bkma::spline_filter1d, bkma::interpolate, bkma::solve_tridiagonal,
                   bkma::solve_banded, bkma::cumsum, bkma::linear_recurrence, bkma::sosfilt>;

  std::vector<step> list;
};

namespace bkma::c {

/// Turns the exception that is being handled into a status, and keeps its message.
bkma_status status_of_exception() noexcept;

template <class Work>
bkma_status guarded(const Work& work) noexcept {
  try {
    work();
    return BKMA_OK;
  } catch (...) {
    return status_of_exception();
  }
}

template <class T>
T& required(const char* name, T* pointer) {
  if (pointer == nullptr) detail::refuse(name, " is null");
  return *pointer;
}

/// Calls `use` with the array as a view of its own element type.
template <class Use>
auto with_view(const char* name, const bkma_array* given, const Use& use) {
  const bkma_array& array = required(name, given);
  if (!detail::within(array.rank, BKMA_MAX_RANK + 1))
    detail::refuse(name, " has rank ", array.rank, ", but must have 0 to ", BKMA_MAX_RANK);
  if (array.memory != BKMA_ON_DEVICE && array.memory != BKMA_COPIED)
    detail::refuse("the memory of ", name, " is ", array.memory, ", which is no bkma_memory");
  const auto as = [&]<class T>(T) {
    const auto rank = static_cast<std::size_t>(array.rank);
    const view<T> seen(static_cast<T*>(array.data), dims(std::span(array.shape, rank)),
                       dims(std::span(array.strides, rank)));
    if (seen.data() == nullptr && seen.size() > 0) detail::refuse("the data of ", name, " is null");
    return use(seen);
  };
  switch (array.type) {
    case BKMA_FLOAT64: return as(double{});
    case BKMA_FLOAT32: return as(float{});
    case BKMA_FLOAT16: return as(float16{});
    case BKMA_BFLOAT16: return as(bfloat16{});
    case BKMA_COMPLEX128: return as(detail::complex<double>{});
    case BKMA_COMPLEX64: return as(detail::complex<float>{});
    default: detail::refuse(name, " must hold real numbers of 64, 32 or 16 bits, or complex ones");
  }
}

}  // namespace bkma::c
