// Launches on CUDA and HIP.
#pragma once

#include <bkma/backend/cuda/entry.hpp>
#include <bkma/backend/cuda/group.hpp>
#include <bkma/backend/device_name.hpp>
#include <bkma/runtime/occupancy.hpp>

namespace bkma::detail::cuda {

template <class Runtime>
struct launcher {
  using target = stream_device<Runtime>;
  using inspection = kernel_facts;
  static constexpr backend kind = Runtime::kind;

  static int count_gpus() {
    int count = 0;
    if (Runtime::count_devices(&count) != Runtime::success)
      static_cast<void>(Runtime::clear_error());
    return count;
  }

  static bool has_gpu() { return count_gpus() > 0; }

  static std::shared_ptr<device> open(const device_name& name) {
    const int ordinal = name.number(name.in_turn(count_gpus()));
    // MPI looks at the current device. Going back to the first would also take memory on it.
    if (name.process && ordinal < count_gpus())
      check<Runtime>(Runtime::set_device(ordinal), "select the device");
    return std::make_shared<target>(ordinal, std::nullopt);
  }

  static std::shared_ptr<device> open_gpu(std::optional<int> process) {
    return open(device_name(to_string(kind), process));
  }

  template <class Kernel>
  static void load(device& on, const Kernel& /*kernel*/) {
    load_entry<Runtime>(on, entry<Kernel>());
  }

  template <class Kernel>
  static void launch(device& on, const Kernel& kernel, index first_group, index groups,
                     index threads, index on_chip_bytes) {
    void* arguments[] = {const_cast<Kernel*>(&kernel), &first_group};
    launch_entry<Runtime>(on, entry<Kernel>(), arguments, groups, threads, on_chip_bytes);
  }

  template <class Kernel>
  static inspection inspect(device& on, const Kernel& /*kernel*/, index threads,
                            index on_chip_bytes) {
    return inspect_entry(on, entry<Kernel>(), threads, on_chip_bytes);
  }

 private:
  template <class Kernel>
  static const void* entry() {
    void (*function)(Kernel, index) = bkma_kernel<Kernel>;
    return reinterpret_cast<const void*>(function);
  }

  BKMA_DETAIL_RARE static inspection inspect_entry(device& on, const void* entry, index threads,
                                                   index on_chip_bytes) {
    load_entry<Runtime>(on, entry);
    const device_scope<Runtime> scope(static_cast<target&>(on).ordinal());
    typename Runtime::kernel_attributes attributes{};
    check<Runtime>(Runtime::attributes_of(&attributes, entry), "inspect a kernel");
    int groups = 0;
    check<Runtime>(Runtime::resident_groups(&groups, entry, static_cast<int>(threads),
                                            static_cast<std::size_t>(on_chip_bytes)),
                   "work out a kernel's occupancy");
    return {attributes.numRegs, groups};
  }
};

}  // namespace bkma::detail::cuda
