#include "devices.hpp"

#ifdef BKMA_TEST_GPU

constexpr bkma::backend built_in = bkma::detail::toolchain::launcher::kind;

std::vector<std::string> device_names() {
  std::vector<std::string> names{to_string(built_in)};
  if (built_in == bkma::backend::sycl) names.emplace_back("sycl_tiny");
  // These compilers build the host's code in their own way too.
  if (built_in != bkma::backend::cuda) names.emplace_back("cpu");
  return names;
}

bkma::queue on_device::open() const {
#ifdef BKMA_DETAIL_SYCL
  if (GetParam() == "sycl_tiny") {
    const bkma::queue real("sycl");
    bkma::device_limits tiny = real.limits();
    tiny.units = 4;
    tiny.threads_per_group =
        std::min(tiny.threads_per_group, std::max<bkma::index>(16, tiny.subgroup_size));
    tiny.groups_per_launch = 7;
    tiny.on_chip_bytes_per_group = tiny.on_chip_bytes_per_unit = 4096;
    return bkma::queue(
        std::make_shared<bkma::detail::sycl_backend::queue_device>(sycl_queue_of(real), tiny));
  }
#endif
  return bkma::queue(GetParam());
}

#else

std::vector<std::string> device_names() {
  return {"cpu_baseline",  "cpu_avx2",        "cpu_avx512",         "emulated_roomy",
          "emulated_tiny", "emulated_wave64", "emulated_one_thread"};
}

bkma::queue on_device::open() const {
  using bkma::detail::cpu::instruction_set;
  if (GetParam().starts_with("emulated")) {
    bkma::device_limits limits{.gpu = true,
                               .units = 4,
                               .memory_bytes = 1 << 30,
                               .cache_bytes = 1 << 18,
                               .subgroup_size = 8,
                               .threads_per_group = 128,
                               .threads_per_unit = 256,
                               .groups_per_unit = 8,
                               .groups_per_launch = 65535,
                               .registers_per_unit = 65536,
                               .on_chip_bytes_per_group = 1 << 20};
    if (GetParam() == "emulated_roomy") {
      limits.narrowest_subgroup = 2;
    } else if (GetParam() == "emulated_tiny") {
      limits.subgroup_size = 4;
      limits.threads_per_group = 16;
      limits.groups_per_launch = 7;
      limits.on_chip_bytes_per_group = 2048;
    } else if (GetParam() == "emulated_one_thread") {
      limits.subgroup_size = limits.threads_per_group = 1;
    } else {
      limits.subgroup_size = 64;
      limits.on_chip_bytes_per_group = 1 << 16;
    }
    limits.on_chip_bytes_per_unit = limits.on_chip_bytes_per_group;
    limits.asynchronous_copies = limits.groups_can_wait =
        GetParam() == "emulated_roomy" || GetParam() == "emulated_tiny";
    return bkma::queue(emulated::open(limits));
  }
  auto simd = instruction_set::baseline;
  if (GetParam() == "cpu_avx2") simd = instruction_set::avx2;
  if (GetParam() == "cpu_avx512") simd = instruction_set::avx512;
  if (simd > bkma::detail::cpu::widest_instruction_set()) {
    throw bkma::error(bkma::error_kind::device, "this CPU lacks the instruction set");
  }
  return bkma::queue(std::make_shared<bkma::detail::cpu::host_device>(3, simd));
}

#endif

void on_device::SetUp() {
  try {
    queue_ = open();
  } catch (const bkma::error& absent) {
    // A device that is there but does not work is a failure.
    const std::string_view cause = absent.what();
    ASSERT_TRUE(cause.starts_with("no ") || cause.starts_with("this CPU lacks")) << cause;
    GTEST_SKIP() << absent.what();
  }
}

void expect_error(bkma::error_kind kind, const std::string& words,
                  const std::function<void()>& action) {
  try {
    action();
    ADD_FAILURE() << "no error, but one about '" << words << "' was expected";
  } catch (const bkma::error& thrown) {
    EXPECT_EQ(thrown.kind(), kind) << thrown.what();
    EXPECT_NE(std::string(thrown.what()).find(words), std::string::npos) << thrown.what();
  }
}
