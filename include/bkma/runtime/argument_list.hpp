// The arrays that a plan refers to, and the checks that they pass before anything is written.
#pragma once

#include <bkma/backend/device.hpp>
#include <bkma/runtime/overlap.hpp>
#include <bkma/runtime/plain_list.hpp>

#include <span>

namespace bkma::detail {

/// Where each argument is in one run. Empty if all are where they were planned.
using address_list = std::span<const void* const>;

class argument_list {
 public:
  /// What `find` returns for an address that is in no argument.
  static constexpr int none = -1;

  const plain_list<footprint>& footprints() const { return all_; }

  void add(const footprint& argument) { all_.push_back(argument); }

  /// Kernels may see an argument as another type, as they do complex numbers, with more alignment.
  BKMA_DETAIL_RARE void align_for(const footprint& seen) {
    for (footprint& argument : all_) {
      if (argument.data == seen.data)
        argument.alignment = greater(argument.alignment, seen.alignment);
    }
  }

  /// The number of an argument whose range holds the address.
  BKMA_DETAIL_RARE int find(const void* address) const {
    for (std::size_t k = 0; k < all_.size(); ++k) {
      if (all_[k].spans(address_of(address))) return static_cast<int>(k);
    }
    return none;
  }

  /// How many bytes an argument has moved since it was planned.
  index displacement(int argument, address_list now) const {
    if (argument == none || now.empty()) return 0;
    const auto k = static_cast<std::size_t>(argument);
    return address_of(now[k]) - all_[k].address();
  }

  /// For the addresses that were planned.
  BKMA_DETAIL_RARE void check(const device& on) const {
    for (const footprint& argument : all_)
      check_reachable(on, argument, argument.data, argument.memory);
    check_overlaps();
  }

  BKMA_DETAIL_RARE void check_overlaps() const {
    for (const footprint& argument : all_) {
      if (argument.written && overlaps_itself(argument)) {
        refuse(argument.name, " has zero or overlapping strides ", to_string(argument.strides),
               " for shape ", to_string(argument.shape), "; give each element its own address");
      }
    }
    check_pairs({});
  }

  void check_moved(const device& on, address_list now) const {
    for (std::size_t k = 0; k < all_.size(); ++k)
      check_reachable(on, all_[k], now[k], memory_kind::unknown);
    check_pairs(now);
  }

  /// Refuses arrays that cannot stand in for the first arguments, or all of them.
  BKMA_DETAIL_RARE void check_alike(const device& on, const plain_list<footprint>& given) const {
    for (std::size_t k = 0; k < given.size(); ++k) {
      const footprint& planned = all_[k];
      const footprint& array = given[k];
      if (!array.has_type_of(planned))
        refuse(planned.name,
               " has another element type than the plan was made for; make a new plan");
      if (!array.has_layout_of(planned)) {
        refuse(planned.name, " has shape ", to_string(array.shape), " and strides ",
               to_string(array.strides), ", but the plan was made for shape ",
               to_string(planned.shape), " and strides ", to_string(planned.strides),
               "; make a new plan");
      }
      if (planned.written && !array.written)
        refuse(planned.name, " is read-only, but the plan writes it");
      check_memory_kind(on, planned, array.memory);
    }
  }

 private:
  static void check_memory_kind(const device& on, const footprint& argument, memory_kind memory) {
    if (!argument.empty && memory == memory_kind::gpu && !on.limits().gpu)
      refuse(argument.name,
             " is in GPU memory, but the queue runs on the CPU; use the array's queue");
  }

  BKMA_DETAIL_RARE static void check_reachable(const device& on, const footprint& argument,
                                               const void* data, memory_kind memory) {
    if (argument.empty) return;
    if (data == nullptr) refuse(argument.name, " has a null pointer");
    if (address_of(data) % argument.alignment != 0)
      refuse(argument.name, " is not aligned to ", argument.alignment,
             " bytes, as its elements require");
    check_memory_kind(on, argument, memory);
    on.check_address(data, argument.name);
  }

  BKMA_DETAIL_RARE void check_pairs(address_list now) const {
    for (std::size_t first = 0; first < all_.size(); ++first) {
      for (std::size_t second = first + 1; second < all_.size(); ++second) {
        const footprint& a = all_[first];
        const footprint& b = all_[second];
        const index planned_gap = b.address() - a.address();
        const index gap =
            now.empty() ? planned_gap : address_of(now[second]) - address_of(now[first]);
        if ((a.written || b.written) && overlap(a, b, gap)) {
          refuse((a.written ? a : b).name, " overlaps ", (a.written ? b : a).name,
                 "; copy one of them first");
        }
        // An address that a step holds in both ranges could belong to either.
        if (gap != planned_gap && ranges_meet(a, b, planned_gap)) {
          refuse(a.name, " and ", b.name,
                 " lay in the same stretch of memory when the plan was made, ",
                 "so they must stay as far apart as they were; make a new plan");
        }
      }
    }
  }

  plain_list<footprint> all_;
};

}  // namespace bkma::detail
