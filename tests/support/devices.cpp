#include "devices.hpp"

#ifdef __CUDACC__

std::vector<std::string> device_names() { return {"cuda"}; }

bkma::queue on_device::open() const { return bkma::queue("cuda"); }

#else

std::vector<std::string> device_names() {
  return {"cpu_baseline", "cpu_avx2", "cpu_avx512", "emulated_roomy", "emulated_tiny"};
}

bkma::queue on_device::open() const {
  using bkma::detail::cpu::instruction_set;
  if (emulated()) {
    const bool tiny = !takes_forced_plans();
    const bkma::index on_chip = tiny ? 2048 : 1 << 20;
    return bkma::queue(emulated::open({.gpu = true,
                                       .units = 4,
                                       .memory_bytes = 1 << 30,
                                       .cache_bytes = 1 << 18,
                                       .subgroup_size = tiny ? 4 : 8,
                                       .threads_per_group = tiny ? 16 : 128,
                                       .threads_per_unit = 256,
                                       .groups_per_unit = 8,
                                       .groups_per_launch = tiny ? 7 : 65535,
                                       .registers_per_unit = 65536,
                                       .on_chip_bytes_per_group = on_chip,
                                       .on_chip_bytes_per_unit = on_chip}));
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
