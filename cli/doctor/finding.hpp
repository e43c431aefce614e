#pragma once

#include <cstdint>
#include <string>

namespace bkma::cli::doctor {

enum class verdict : std::uint8_t {
  ran_on_gpu,
  ran_on_cpu_device,
  host_fallback,
  not_installed,
  no_offload_compiler,
  architecture_rejected,
  build_failed,
  no_driver,
  device_hidden,
  driver_too_old,
  run_failed,
  timed_out
};

constexpr const char* to_string(verdict which) {
  constexpr const char* names[] = {"ran_on_gpu",     "ran_on_cpu_device",   "host_fallback",
                                   "not_installed",  "no_offload_compiler", "architecture_rejected",
                                   "build_failed",   "no_driver",           "device_hidden",
                                   "driver_too_old", "run_failed",          "timed_out"};
  return names[static_cast<int>(which)];
}

struct diagnosis {
  doctor::verdict verdict;
  /// What was seen.
  std::string detail;
  /// Empty if nothing is wrong.
  std::string remedy;
};

struct finding : diagnosis {
  std::string name;
  /// What was tried. Empty if nothing was compiled.
  std::string compile_line;
  /// "gpu", "cpu", or empty if no kernel ran.
  std::string ran_on;
};

}  // namespace bkma::cli::doctor
