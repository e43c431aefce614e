// The names that users give to devices, and what to tell them about one that is not built in.
#pragma once

#include <bkma/backend/device.hpp>

#include <charconv>
#include <optional>
#include <string_view>

namespace bkma::detail {

inline constexpr const char* device_choices =
    "auto, gpu, cpu[:THREADS], cuda[:INDEX], hip[:INDEX], omp[:INDEX] or sycl[:gpu|:cpu|:INDEX]";

/// "backend" or "backend:which".
struct device_name {
  explicit device_name(std::string_view whole, std::optional<int> place = std::nullopt)
      : text(whole), backend(whole.substr(0, whole.find(':'))), process(place) {}

  bool has_colon() const { return backend.size() < text.size(); }
  std::string_view which() const { return text.substr(backend.size() + (has_colon() ? 1 : 0)); }

  /// The number after the colon, or `otherwise` when there is no colon.
  int number(int otherwise = 0, int least = 0) const {
    if (!has_colon()) return otherwise;
    int found = 0;
    const char* last = text.data() + text.size();
    const auto [end, status] = std::from_chars(last - which().size(), last, found);
    if (status != std::errc{} || end != last || found < least || found > 4096) {
      refuse("device '", text, "' needs a number from ", least, " to 4096 after its colon");
    }
    return found;
  }

  /// Processes take the GPUs in turn, where the name does not pick one.
  int in_turn(int gpus) const { return gpus > 0 ? process.value_or(0) % gpus : 0; }

  std::string_view text;
  std::string_view backend;
  /// This process's place among those that share the machine, if the device is to be its own.
  std::optional<int> process;
};

struct backend_help {
  const char* title;
  const char* compiler;
  const char* presets;
};

constexpr backend_help about(backend which) {
  switch (which) {
    case backend::hip: return {"HIP", "compile it with ROCm's hipcc", "hip"};
    case backend::sycl:
      return {"SYCL", "compile it with DPC++ (icpx -fsycl) or AdaptiveCpp (acpp)",
              "sycl-dpcpp or sycl-acpp"};
    case backend::omp:
      return {"OpenMP offload", "compile it with an offloading GCC or clang and -DBKMA_OMP_TARGET",
              "omp-gcc or omp-clang"};
    default: return {"CUDA", "compile it with the CUDA toolkit's nvcc", "cuda"};
  }
}

[[noreturn]] BKMA_DETAIL_RARE void refuse_device(const device_name& name) {
  for (const backend each : {backend::cuda, backend::hip, backend::sycl, backend::omp}) {
    if (name.backend == to_string(each)) {
      fail(error_kind::device, "the ", about(each).title,
           " back end is not built into this program; ", about(each).compiler,
           ", as the CMake preset ", about(each).presets, " does");
    }
  }
  if (name.text == "gpu") {
    fail(error_kind::device, "no GPU back end is built into this program; build it for CUDA, HIP, ",
         "SYCL or OpenMP offload (see cmake --list-presets), or use the CPU");
  }
  refuse("unknown device '", name.text, "'; choose ", device_choices);
}

}  // namespace bkma::detail
