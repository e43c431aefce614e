// How many groups a multiprocessor holds at once, and what it runs out of.
#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/core/device_limits.hpp>

#include <algorithm>
#include <initializer_list>

namespace bkma::detail {

enum class resource : std::uint8_t { threads, on_chip_memory, registers };

struct residency {
  index groups;
  resource limit;
};

/// Resources are handed out in NVIDIA's portions, so this is exact on its cards from Ampere on.
inline residency residency_of(const device_limits& limits, index threads, index on_chip_bytes,
                              index registers) {
  constexpr index schedulers = 4;
  constexpr index register_portion = 8;
  constexpr index memory_portion = 128;
  const index subgroups = divide_up(threads, limits.subgroup_size);
  const index subgroups_in_registers =
      limits.registers_per_unit / schedulers /
      (round_up(registers, register_portion) * limits.subgroup_size) * schedulers;
  const index memory = round_up(on_chip_bytes + limits.on_chip_bytes_reserved, memory_portion);
  const index by_threads =
      lesser(limits.groups_per_unit, limits.threads_per_unit / limits.subgroup_size / subgroups);
  return std::min<residency>(
      {{by_threads, resource::threads},
       {limits.on_chip_bytes_per_unit / greater<index>(memory, 1), resource::on_chip_memory},
       {subgroups_in_registers / subgroups, resource::registers}},
      [](const residency& a, const residency& b) { return a.groups < b.groups; });
}

/// What a driver says of a kernel as it was compiled, at one size of launch.
struct kernel_facts {
  index registers;
  index resident_groups;
};

}  // namespace bkma::detail
