// Finds the addresses that a step holds, so that a plan can run on arrays that have moved.
#pragma once

#include <bkma/core/line_table.hpp>
#include <bkma/kernel/operand.hpp>
#include <bkma/runtime/footprint.hpp>
#include <bkma/runtime/kernel_set.hpp>

namespace bkma::detail {

class address_finder;

template <class Holder>
concept lists_addresses =
    requires(const Holder& holder, const address_finder& visit) { holder.for_each_address(visit); };

/// What an operator's `for_each_address` is given. It takes any number of the operator's members.
class address_finder {
 public:
  explicit address_finder(bound_step& step) : step_(step) {}

  template <class... Members>
  void operator()(const Members&... members) const {
    (find(members), ...);
  }

  /// Most operators hold no address of an argument, and so have no list.
  template <class Op>
  void find_in_operator(const Op& op) const {
    if constexpr (lists_addresses<Op>) op.for_each_address(*this);
  }

 private:
  /// These start with their address.
  template <class T>
  void find(const span<T>& points) const {
    note(&points);
  }
  template <class T>
  void find(const line_table<T>& lines) const {
    note(&lines);
  }
  template <class T>
  void find(const point_table<T>& table) const {
    find(table.data);
  }

  template <class T>
  void find(const lookup_table<T>& table) const {
    find(table.data);
  }

  template <class T>
  void find(T* const& pointer) const {
    note(static_cast<const void*>(&pointer));
  }
  template <class T, role Role>
  void find(const array_operand<T, Role>& operand) const {
    find(operand.data);
  }

  template <class T>
  void find(const scratch_operand<T>& /*operand*/) const {}
  template <class T>
  void find(const plane_operand<T>& /*operand*/) const {}

  template <class T, class Values>
  void find(const update_operand<T, Values>& operand) const {
    find(operand.values);
  }
  template <class T, class Values>
  void find(const neighbours_operand<T, Values>& operand) const {
    find(operand.values);
  }

  template <class Indices, class... Operands>
  void find(const indexed_tuple<Indices, Operands...>& operands) const {
    operands.unpack(*this);
  }

  template <lists_addresses Holder>
  void find(const Holder& holder) const {
    holder.for_each_address(*this);
  }

  BKMA_DETAIL_RARE void note(const void* place) const {
    const index offset = address_of(place) - address_of(step_.bytes);
    if (!within(offset, step_.size))
      refuse("for_each_address must pass the operator's own members, and not copies of them");
    for (const bound_step::address& known : step_.addresses) {
      if (known.offset == offset) return;
    }
    step_.addresses.push_back({offset, 0});
  }

  bound_step& step_;
};

}  // namespace bkma::detail
