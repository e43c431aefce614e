#pragma once

#include <bkma/backend/device_name.hpp>
#include <bkma/backend/sycl/device.hpp>
#include <bkma/backend/sycl/group.hpp>

namespace bkma::detail::sycl_backend {

// With internal linkage, clang inlines a kernel of any size into AdaptiveCpp's entry point.
// Otherwise each thread first copies the kernel's arguments to its stack.
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

constexpr std::uint32_t hash_of(std::string_view text) {
  std::uint32_t hash = 0;
  for (const char each : text) hash = hash * 16777619U + static_cast<unsigned char>(each);
  return hash;
}

/// A named type, so that profilers show which schedule and operator a kernel is. DPC++ tells
/// kernels apart by name alone, and two files' private operators may share one, so the name has the
/// file in it.
template <class Kernel, std::uint32_t File = hash_of(__BASE_FILE__)>
struct bkma_kernel {
  BKMA_DETAIL_GPU void operator()(sycl::nd_item<1> item) const {
    kernel(group(item, first_group, reinterpret_cast<std::byte*>(&on_chip[0])));
  }

  struct alignas(64) aligned_block {
    std::byte bytes[64];
  };

  Kernel kernel;
  index first_group;
  sycl::local_accessor<aligned_block, 1> on_chip;
};

}  // namespace

inline bool has_kernels_for([[maybe_unused]] const sycl::device& device) {
#ifdef __ADAPTIVECPP__
  return device.AdaptiveCpp_has_compiled_kernels();
#else
  return true;
#endif
}

struct launcher {
  static constexpr backend kind = backend::sycl;

  static bool has_gpu() { return !devices(sycl::info::device_type::gpu).empty(); }

  static std::shared_ptr<device> open_gpu(std::optional<int> process) {
    return open(device_name("sycl:gpu", process));
  }

  /// Plain "sycl" is the first GPU, or else the first device.
  static std::shared_ptr<device> open(const device_name& name) {
    using type = sycl::info::device_type;
    const bool gpu = name.which() == "gpu" || (!name.has_colon() && has_gpu());
    const bool cpu = name.which() == "cpu";
    const std::vector<sycl::device> found = devices(gpu ? type::gpu : cpu ? type::cpu : type::all);
    const int number = gpu || cpu ? name.in_turn(static_cast<int>(found.size())) : name.number();
    if (found.empty()) {
      fail(error_kind::device, "no SYCL ",
           gpu   ? "GPU "
           : cpu ? "CPU "
                 : "",
           "device is available; check that sycl-ls or acpp-info lists one, and that this ",
           "program was compiled for it (BKMA_SYCL_TARGETS)");
    }
    check_device_number("SYCL", number, static_cast<int>(found.size()));
    const auto rethrow = [](const sycl::exception_list& failures) {
      for (const std::exception_ptr& failure : failures) std::rethrow_exception(failure);
    };
    return checked("open the device", [&] {
      return std::make_shared<queue_device>(sycl::queue(
          found[static_cast<std::size_t>(number)], rethrow, sycl::property::queue::in_order()));
    });
  }

  /// DPC++ knows what each kernel needs. It builds this one here, so that no run has to.
  template <class Kernel>
  static void load(device& on, const Kernel& /*kernel*/) {
    const sycl::queue& queue = as_sycl(on).queue();
    if (!has_kernels_for(queue.get_device()))
      refuse("this operator's file was not compiled for ", on.name(), "; set --acpp-targets");
#ifdef __LIBSYCL_MAJOR_VERSION
    checked("build a kernel", [&] {
      const std::vector<sycl::kernel_id> id{sycl::get_kernel_id<bkma_kernel<Kernel>>()};
      if (!on.limits().fp64 && !sycl::is_compatible(id, queue.get_device())) refuse_fp64(on);
      sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context(),
                                                              {queue.get_device()}, id);
    });
#endif
  }

  template <class Kernel>
  static void launch(device& on, const Kernel& kernel, index first_group, index groups,
                     index threads, index on_chip_bytes) {
    using entry = bkma_kernel<Kernel>;
    const auto size = [](index count) { return sycl::range<1>(static_cast<std::size_t>(count)); };
    const index blocks =
        divide_up(greater<index>(on_chip_bytes, 1), sizeof(typename entry::aligned_block));
    as_sycl(on).submit("launch a kernel", [&](sycl::handler& command) {
      command.parallel_for(sycl::nd_range<1>(size(groups * threads), size(threads)),
                           entry{kernel, first_group, {size(blocks), command}});
    });
  }

 private:
  static std::vector<sycl::device> devices(sycl::info::device_type type) {
    auto found = checked("list its devices", [&] { return sycl::device::get_devices(type); });
    std::erase_if(found, [](const sycl::device& each) { return !has_kernels_for(each); });
    return found;
  }
};

}  // namespace bkma::detail::sycl_backend
