// Keeps the plan of an operator's call, and runs it for a later call with the same fingerprint.
#pragma once

#include "fingerprint.hpp"
#include "plan_cache.hpp"

namespace bkma::python {

class operator_plans {
 public:
  /// `raise_explained` is given the exception of a run, whether the call has an `out`, and the
  /// run's progress. It raises what the caller is to see.
  operator_plans(std::vector<nanobind::str> names, std::vector<role> roles,
                 nanobind::object kind_of, nanobind::tuple number_types,
                 nanobind::object raise_explained);

  /// The call's result, or a tuple of several. It is None if no kept plan serves the call, and
  /// nothing has then been written. `numbers` are for the plan's `kept_plan::pack`.
  nanobind::object run(const nanobind::tuple& args, const nanobind::dict& kwargs,
                       nanobind::handle numbers);

  /// Bytes, or None for a call whose plan cannot be kept.
  nanobind::object key(const nanobind::tuple& args, const nanobind::dict& kwargs) const;

  /// Keeps the plan of a call that has succeeded, if it is sure to serve the next. `key_before` was
  /// taken before the call. `allocators` has a `kept_plan::result::allocate` for each result.
  void keep(const nanobind::bytes& key_before, const nanobind::tuple& args,
            const nanobind::dict& kwargs, const plan_with_numbers& planned,
            const nanobind::tuple& results, const nanobind::list& allocators,
            nanobind::object pack) const;

  /// The calls that a kept plan has served.
  index hits() const { return hits_; }

 private:
  void run_plan(const plan& work, const fingerprint& call,
                std::span<const void* const> addresses) const;

  signature parameters_;
  nanobind::object raise_explained_;
  index hits_ = 0;
};

}  // namespace bkma::python
