// The plans of recent calls. Every function here needs the GIL, which is the cache's only lock.
#pragma once

#include "running.hpp"

#include <nanobind/nanobind.h>

namespace bkma::python {

/// A plan, and how to run it on another call's arrays. It holds none of the caller's arrays.
struct kept_plan : plan_with_numbers {
  struct result {
    /// Makes the array, given the input. It is None if the result is `out`.
    nanobind::object allocate;
    /// What `append_layout` must say of the array that was made.
    std::string layout;
  };

  device_number device;
  /// Turns a call's numbers into the bytes of `numbers`, or raises. It is None if there are none.
  nanobind::object pack;
  std::vector<result> results;
  /// For each of the plan's arguments, its position among the call's arrays and then the results.
  std::vector<std::size_t> sources;
  /// A plan's scratch serves one run at a time.
  bool running = false;
};

/// Whether the plan's memory can be released at any later time.
bool may_keep(const plan& work, device_number device, std::uintptr_t stream);

/// Null if there is none. A plan that is found becomes the most recently used.
std::shared_ptr<kept_plan> find_plan(std::string_view key);

/// Replaces the plan with this key, or else the least recently used one if the cache is full.
void keep_plan(std::string key, kept_plan kept);

void clear_plans();
std::size_t count_plans();

/// For the child of a fork, which may not call CUDA, not even to release its parent's memory.
void abandon_plans();

}  // namespace bkma::python
