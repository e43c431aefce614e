// Sums up a call's arguments as a key: two calls with the same key can share a plan.
#pragma once

#include "array_kind.hpp"

#include <string>
#include <vector>

namespace bkma::python {

enum class role : std::uint8_t {
  /// A number, a string, None, or a list or tuple of these.
  option,
  input,
  output,
  /// As an option, or an array. The plan reads one that is on the input's device at each run, and
  /// owns a copy of any other.
  coefficients,
  /// The same, but the plan owns a copy of any array on the host.
  examined_coefficients
};

struct signature {
  /// Tells the operators apart.
  index number;
  std::vector<nanobind::str> names;
  /// If there is one more of these than of names, it is that of any further positional arguments.
  std::vector<role> roles;
  /// Gives the `array_kind` of a type, or None.
  nanobind::object kind_of;
  /// The types, beside Python's own, whose objects are numbers that cannot change.
  nanobind::tuple number_types;
};

struct array_argument {
  /// Borrowed from the call.
  nanobind::handle object;
  role used_as;
  nanobind::object kind_owner;
  const array_kind* kind;
  array_facts facts;
  /// The plan owns a copy of the values, which are therefore in the key.
  bool copied;
};

struct fingerprint {
  /// Everything that the plan, or the checks before it, depend on.
  std::string key;
  std::vector<array_argument> arrays;
  /// Positions in `arrays`.
  std::size_t input = 0;
  std::optional<std::size_t> output;
  std::uintptr_t stream = 0;
};

/// Empty for a call that must not use a kept plan, nor leave one. It accepts some calls that the
/// operator refuses: those never leave a plan, so none is found for them.
std::optional<fingerprint> fingerprint_of(const signature& parameters, const nanobind::tuple& args,
                                          const nanobind::dict& kwargs);

/// Adds to a key all that a plan depends on in an array whose values it does not own.
void append_layout(std::string& key, const array_facts& array);

}  // namespace bkma::python
