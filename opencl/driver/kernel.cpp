#include "kernel.hpp"

#include <bit>
#include <cstring>

namespace bkma::opencl {
namespace {

bool same_parameters(const kernel_signature& one, const kernel_signature& other) {
  return std::ranges::equal(one.parameters, other.parameters, [](const auto& a, const auto& b) {
    return a.space == b.space && a.bytes == b.bytes;
  });
}

std::size_t round_up(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace

kernel::kernel(std::shared_ptr<program> from, kernel_signature described)
    : owner(std::move(from)),
      signature(std::move(described)),
      forbids_builds_(owner->forbid_builds()),
      arguments_(signature.parameters.size()) {
  for (const parameter& each : signature.parameters) {
    offsets_.push_back(packed_.size());
    packed_.resize(round_up(packed_.size() + each.bytes, alignof(std::max_align_t)));
  }
  for (device* member : owner->devices) {
    const program::build built = owner->build_for(member);
    if (!built.module) continue;
    const auto there =
        std::ranges::find(built.compiled->kernels, signature.name, &kernel_signature::name);
    require(there != built.compiled->kernels.end() && same_parameters(*there, signature),
            CL_INVALID_KERNEL_DEFINITION);
    const device::scope current(*member);
    CUfunction function = nullptr;
    check(cuda().cuModuleGetFunction(&function, built.module.get(), signature.name.c_str()));
    const auto attribute = [function](CUfunction_attribute which) -> std::size_t {
      int value = 0;
      check(cuda().cuFuncGetAttribute(&value, which, function));
      return value;
    };
    range_limits limits = member->limits;
    limits.items_in_group = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    loaded_.push_back(std::make_shared<loaded>(loaded{
        member, built.module, function, limits, attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES), built.compiled->prints, offsets_}));
  }
}

void kernel::set_argument(cl_uint index, std::size_t bytes, const void* value) {
  require(index < arguments_.size(), CL_INVALID_ARG_INDEX);
  const parameter& expected = signature.parameters[index];
  std::byte* const place = packed_.data() + offsets_[index];
  if (expected.space == address_space::local) {
    require(value == nullptr, CL_INVALID_ARG_VALUE);
    require(bytes > 0, CL_INVALID_ARG_SIZE);
    // Far past any card's, and too small for a sum to wrap.
    arguments_[index] = {true, std::min<std::size_t>(bytes, UINT32_MAX)};
    return;
  }
  require(value != nullptr || expected.space != address_space::value, CL_INVALID_ARG_VALUE);
  require(bytes == expected.bytes, CL_INVALID_ARG_SIZE);
  argument given{.set = true};
  CUdeviceptr address = 0;
  if (expected.space != address_space::value) {
    cl_mem named = nullptr;
    if (value != nullptr) std::memcpy(static_cast<void*>(&named), value, bytes);
    if (named != nullptr) {
      const auto memory = buffer::from(named);
      require(memory->owner == owner->owner, CL_INVALID_MEM_OBJECT);
      given.memory = memory;
      address = memory->address;
    }
    value = &address;
  }
  std::memcpy(place, value, bytes);
  arguments_[index] = std::move(given);
}

std::shared_ptr<const kernel::loaded> kernel::on(cl_device_id member) const {
  for (const auto& each : loaded_) {
    if (each->on == member) return each;
  }
  return nullptr;
}

std::size_t kernel::place_local_arguments(std::byte* packed, std::size_t first) const {
  std::size_t end = first;
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const std::size_t bytes = arguments_[i].local_bytes;
    if (bytes == 0) continue;
    // Aligned for any type that fits in it.
    end = round_up(end, std::min(std::bit_floor(bytes), buffer_alignment));
    const auto offset = static_cast<std::uint32_t>(end);
    if (packed != nullptr) std::memcpy(packed + offsets_[i], &offset, sizeof offset);
    end += bytes;
  }
  return end;
}

std::size_t kernel::local_bytes(const loaded& where) const {
  return where.static_local_bytes + place_local_arguments(nullptr, 0);
}

command kernel::launch(cl_command_type type, std::shared_ptr<const loaded> where,
                       const range& over) const {
  std::vector<std::shared_ptr<buffer>> used;
  used.reserve(arguments_.size());
  for (const argument& each : arguments_) {
    require(each.set, CL_INVALID_KERNEL_ARGS);
    if (each.memory)
      require(used.emplace_back(each.memory->lock()) != nullptr, CL_INVALID_KERNEL_ARGS);
  }
  std::vector<std::byte> packed = packed_;
  const std::size_t needed = local_bytes(*where);
  require(needed <= where->on->local_bytes, CL_OUT_OF_RESOURCES);
  // Before sm_80 shared memory starts at address 0, where a pointer would test as null.
  const bool skips_start = where->on->architecture < 80 && where->static_local_bytes == 0 &&
                           needed > 0 && needed + buffer_alignment <= where->on->local_bytes;
  const std::size_t dynamic_bytes =
      place_local_arguments(packed.data(), skips_start ? buffer_alignment : 0);
  const bool prints = where->prints;
  auto work = [where = std::move(where), used = std::move(used), packed = std::move(packed), over,
               dynamic_bytes](CUstream stream) mutable {
    std::vector<void*> pointers(where->offsets.size() + 1);
    std::ranges::transform(where->offsets, pointers.begin(),
                           [&](std::size_t offset) { return packed.data() + offset; });
    for_each_piece(over, where->limits.grid, [&](const sizes& grid, launch_values& values) {
      pointers.back() = values.data();
      check(cuda().cuLaunchKernel(where->function, grid[0], grid[1], grid[2], over.group[0],
                                  over.group[1], over.group[2], dynamic_bytes, stream,
                                  pointers.data(), nullptr));
    });
  };
  return {type, std::move(work), prints};
}

}  // namespace bkma::opencl
