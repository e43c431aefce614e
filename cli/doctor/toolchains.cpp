#include "toolchains.hpp"

#include "probe_sources.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace bkma::cli::doctor {
namespace {

bool only_amd(const machine& here) { return here.has(vendor::amd) && !here.has(vendor::nvidia); }

/// Packages keep these compilers' run times where the loader does not look.
void add_run_path(toolchain& tools) {
  if (tools.compiler)
    tools.flags.push_back(
        "-Wl,-rpath," + (canonical(*tools.compiler).parent_path().parent_path() / "lib").string());
}

toolchain gcc(const machine& here) {
  // The driver compiles PTX for any later card.
  int isa = 35;
  for (const int known : {53, 70, 75, 80}) isa = here.capability() >= known ? known : isa;
  toolchain tools{.name = "gcc-offload",
                  .compiler = find_program({"g++"}),
                  .flags = {"-O2", "-fopenmp", "-no-pie", "-fcf-protection=none",
                            "-fno-stack-protector", "-foffload=nvptx-none", "-foffload-options=-lm",
                            fmt::format("-foffload-options=nvptx-none=-misa=sm_{}", isa)},
                  .file = "app.cpp",
                  .source = probe_sources::openmp,
                  .fault = here.nvidia_fault,
                  .install = "sudo apt install g++ gcc-offload-nvptx libgomp-plugin-nvptx1",
                  .plugin =
                      "sudo apt install libgomp-plugin-nvptx1\nIf that is there, run the program "
                      "with GOMP_DEBUG=1."};
  // GCC calls ptxas only as a check, and CUDA 13's knows no card before sm_75.
  const std::string unchecked = "-foffload-options=nvptx-none=-Wa,--no-verify";
  if (isa < 75) tools.flags.push_back(unchecked);
  tools.other_architecture =
      fmt::format("Skip GCC's call of ptxas, which is only a check: add {}", unchecked);
  return tools;
}

toolchain plain_gcc(const machine& here) {
  toolchain tools = gcc(here);
  tools.name = "gcc";
  tools.flags = {"-fopenmp"};
  return tools;
}

toolchain clang(const machine& here) {
  std::vector<std::string> newest_first;
  for (int version = 30; version >= 15; --version)
    newest_first.push_back(fmt::format("clang++-{}", version));
  newest_first.emplace_back("clang++");
  toolchain tools{
      .name = "clang-offload",
      .compiler = find_program(newest_first),
      .flags = {"-O2", "-fopenmp", "-foffload-lto",
                only_amd(here) ? "--offload-arch=native"
                               : fmt::format("--offload-arch=sm_{}", here.capability())},
      .file = "app.cpp",
      .source = probe_sources::openmp,
      .fault = only_amd(here) ? here.amd_fault : here.nvidia_fault,
      .install = fmt::format(
          "sudo apt install clang-19 clang-tools-19 libomp-19-dev {}",
          only_amd(here) ? "rocm-device-libs libhsa-runtime-dev" : "nvidia-cuda-toolkit"),
      .other_architecture =
          "Install a clang and a toolkit that both know this card, or use GCC, which leaves the "
          "last step to the driver.",
      .plugin =
          "clang 19 and 20 cannot load what CUDA 13 assembles, so give them CUDA 12 with "
          "--cuda-path. Otherwise run the program with LIBOMPTARGET_INFO=-1 to see why "
          "libomptarget passed the card over."};
  add_run_path(tools);
  return tools;
}

toolchain nvcc(const machine& here) {
  // NVIDIA's installer leaves it off the PATH.
  return {.name = "nvcc",
          .compiler = find_program({"nvcc"}),
          .flags = {"-O2", fmt::format("-arch=sm_{}", here.capability())},
          .file = "app.cu",
          .source = probe_sources::cuda,
          .fault = here.nvidia_fault,
          .install = access("/usr/local/cuda/bin/nvcc", X_OK) == 0
                         ? "export PATH=/usr/local/cuda/bin:$PATH"
                         : "sudo apt install nvidia-cuda-toolkit",
          .other_architecture =
              here.capability() < 75
                  ? "Install an earlier toolkit: CUDA 13 starts at sm_75, and CUDA 12 at sm_50."
                  : "Install a later toolkit from https://developer.nvidia.com/cuda-downloads"};
}

toolchain hipcc(const machine& here) {
  toolchain tools{.name = "hipcc",
                  .compiler = find_program({"hipcc"}),
                  .flags = {"-O2"},
                  .file = "app.cpp",
                  .source = probe_sources::cuda,
                  .fault = here.amd_fault,
                  .install = "sudo apt install hipcc libamdhip64-dev",
                  .other_architecture =
                      "Add --offload-arch= and the gfx name that rocminfo prints; a new card needs "
                      "a later ROCm."};
  // It cannot ask a card that is not there.
  if (here.amd_fault) tools.flags.emplace_back("--offload-arch=gfx90a");
  return tools;
}

toolchain dpcpp(const machine& here) {
  toolchain tools{.name = "sycl-dpcpp",
                  .compiler = find_program({"icpx"}),
                  .flags = {"-fsycl"},
                  .file = "app.cpp",
                  .source = probe_sources::sycl,
                  .install = "conda install -c conda-forge dpcpp_linux-64",
                  .other_architecture = "Name the card with -fsycl-targets=.",
                  .plugin = here.has(vendor::intel)
                                ? "sudo apt install intel-opencl-icd"
                                : "For an NVIDIA or AMD card, DPC++ needs that vendor's adapter "
                                  "and -fsycl-targets=. sycl-ls lists what it can use."};
  add_run_path(tools);
  return tools;
}

toolchain adaptivecpp(const machine& here) {
  return {.name = "sycl-adaptivecpp",
          .compiler = find_program({"acpp"}),
          .flags = {"-O2"},
          .file = "app.cpp",
          .source = probe_sources::sycl,
          .fault = only_amd(here) ? here.amd_fault : here.nvidia_fault,
          .install = "Build it from https://github.com/AdaptiveCpp/AdaptiveCpp",
          .other_architecture = "Add --acpp-targets=generic.",
          .plugin =
              "Add --acpp-targets=generic. If acpp-info lists no GPU, rebuild AdaptiveCpp with "
              "your card's back end."};
}

}  // namespace

arguments toolchain::command(const std::string& program) const {
  arguments words{program};
  words.insert(words.end(), flags.begin(), flags.end());
  words.insert(words.end(), {file, "-o", "app"});
  return words;
}

std::string toolchain::compile_line() const {
  return compiler ? command_line(command(compiler->filename())) : "";
}

std::vector<toolchain> toolchains_for(const machine& here) {
  return {plain_gcc(here), gcc(here),         clang(here), nvcc(here),
          dpcpp(here),     adaptivecpp(here), hipcc(here)};
}

}  // namespace bkma::cli::doctor
