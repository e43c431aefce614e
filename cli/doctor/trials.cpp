#include "trials.hpp"

#include "toolchains.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <future>

namespace bkma::cli::doctor {
namespace {

bool says_any(const outcome& result, std::initializer_list<std::string_view> signs) {
  return std::ranges::any_of(signs, [&](std::string_view sign) { return result.says(sign); });
}

diagnosis out_of_time(const char* who) {
  return {verdict::timed_out, fmt::format("{} did not finish in time, and was stopped.", who),
          "On a slow machine, raise --timeout. Otherwise run it by hand to see where it hangs."};
}

diagnosis failed_build(const toolchain& tools, const outcome& build) {
  if (!build.status) return out_of_time("The compiler");
  if (says_any(build, {"is not defined for option 'gpu-name'", "nsupported gpu architecture",
                       "nsupported CUDA gpu architecture", "requires CUDA", "invalid target ID",
                       "Unsupported .version"}))
    return {verdict::architecture_rejected, build.complaint(), tools.other_architecture};
  if (says_any(build,
               {"could not find accel/", "is not configured to support", "'omp.h' file not found",
                "-lomp", "cannot find libdevice", "no library 'libomptarget", "doesn't exist",
                "unused during compilation: '--offload"}))
    return {verdict::no_offload_compiler, build.complaint(), tools.install};
  return {verdict::build_failed, build.complaint(),
          "Check that all of the toolchain is there: " + tools.install};
}

/// Only the kernel's own word counts: `ran on gpu` or `ran on cpu`, and the device's name if it has
/// one.
std::optional<finding> where_it_ran(const outcome& run) {
  const std::vector<std::string> places = answers(run.output, "ran on");
  if (!run.succeeded() || places.empty()) return std::nullopt;
  const std::string kind = places[0].substr(0, 3);
  const std::string device = places[0].size() > 4 ? ": " + places[0].substr(4) : "";
  if (kind == "gpu")
    return finding{
        {verdict::ran_on_gpu, "The kernel ran on the GPU" + device + "."}, {}, {}, "gpu"};
  return finding{
      {verdict::ran_on_cpu_device, "The kernel ran on the CPU" + device + "."}, {}, {}, "cpu"};
}

diagnosis fallback(const toolchain& tools, const std::string& seen) {
  if (tools.fault)
    return {tools.fault->verdict, seen + " " + tools.fault->detail, tools.fault->remedy};
  const std::string setting = environment_variable("OMP_TARGET_OFFLOAD").value_or("");
  if (std::ranges::count(tools.flags, "-fopenmp") > 0 &&
      strcasecmp(setting.c_str(), "disabled") == 0)
    return {verdict::device_hidden, seen + " OMP_TARGET_OFFLOAD turns offloading off.",
            "unset OMP_TARGET_OFFLOAD"};
  return {verdict::host_fallback, seen + " Nothing warned of that.", tools.plugin};
}

diagnosis failed_run(const std::optional<diagnosis>& fault, const outcome& run,
                     const std::string& remedy) {
  if (fault) return *fault;
  if (!run.status) return out_of_time("The program");
  if (says_any(run, {"driver version is insufficient", "unsupported toolchain"}))
    return {verdict::driver_too_old, run.complaint(),
            "Upgrade nvidia-driver, or use a toolkit no later than the CUDA version that "
            "nvidia-smi shows."};
  if (run.says("Permission denied"))
    return {verdict::run_failed, run.complaint(),
            "Set TMPDIR to a folder from which programs may run."};
  return {verdict::run_failed, run.complaint(), remedy};
}

finding try_toolchain(workshop& shop, const toolchain& tools) {
  const auto found = [&](const diagnosis& result, const std::string& ran_on = "") {
    return finding{result, tools.name, tools.compile_line(), ran_on};
  };
  if (!tools.compiler)
    return found({verdict::not_installed, "It is not on the PATH.", tools.install});
  const std::filesystem::path folder = shop.new_folder();
  write_file(folder / tools.file, tools.source);
  const outcome build = shop.run(tools.command(*tools.compiler), folder);
  if (!build.succeeded()) return found(failed_build(tools, build));
  const outcome run = shop.run({folder / "app"}, folder);
  const std::optional<finding> place = where_it_ran(run);
  if (!place)
    return found(
        failed_run(tools.fault, run, "Check that all of the toolchain is there: " + tools.install));
  return found(place->ran_on == "gpu" ? diagnosis(*place) : fallback(tools, place->detail),
               place->ran_on);
}

/// Plain `g++ -fopenmp` gets the verdict that its user sees, and the way to the line that works.
void advise_plain_gcc(finding& plain, const finding& with_flags) {
  if (plain.verdict == verdict::ran_on_gpu || plain.compile_line.empty()) return;
  if (plain.ran_on == "cpu") {
    plain.verdict = verdict::host_fallback;
    plain.detail = "The kernel ran on the CPU, and nothing warned of that.";
  }
  plain.remedy = fmt::format("Compile with: {}", with_flags.compile_line);
  if (!with_flags.remedy.empty())
    plain.remedy = fmt::format("{}\n{}", with_flags.remedy, plain.remedy);
}

std::vector<finding> try_opencl(workshop& shop, const machine& here) {
  const std::string install =
      fmt::format("sudo apt install {}",
                  here.has(vendor::nvidia) ? "nvidia-opencl-icd"
                  : here.has(vendor::amd)  ? "mesa-opencl-icd"
                  : here.has(vendor::intel)
                      ? "intel-opencl-icd"
                      : "nvidia-opencl-icd, mesa-opencl-icd or intel-opencl-icd, to suit the card");
  const outcome listing = shop.ask_driver("opencl");
  if (!listing.succeeded()) return {{failed_run({}, listing, install), "opencl"}};
  const std::vector<std::string> platforms = answers(listing.output, "platform");
  if (platforms.empty())
    return {{{verdict::not_installed, "There is no platform.", install}, "opencl"}};

  std::vector<std::future<outcome>> runs;
  for (std::size_t k = 0; k < platforms.size(); ++k)
    runs.push_back(std::async(std::launch::async,
                              [&shop, k] { return shop.ask_driver(fmt::format("opencl:{}", k)); }));
  std::vector<finding> findings;
  for (std::size_t k = 0; k < platforms.size(); ++k) {
    const outcome run = runs[k].get();
    const bool nvidias = platforms[k].starts_with("NVIDIA");
    finding found = where_it_ran(run).value_or(
        finding{failed_run(nvidias ? here.nvidia_fault : std::nullopt, run, install)});
    if (found.ran_on == "cpu") found.remedy = "For a GPU's platform: " + install;
    found.name = "opencl: " + platforms[k];
    findings.push_back(found);
  }
  return findings;
}

}  // namespace

std::vector<finding> try_everything(workshop& shop, const machine& here) {
  auto opencl = std::async(std::launch::async, try_opencl, std::ref(shop), std::cref(here));
  std::vector<std::future<finding>> trials;
  for (const toolchain& tools : toolchains_for(here))
    trials.push_back(std::async(std::launch::async, try_toolchain, std::ref(shop), tools));
  std::vector<finding> findings;
  for (std::future<finding>& trial : trials) findings.push_back(trial.get());
  advise_plain_gcc(findings[0], findings[1]);
  std::ranges::move(opencl.get(), std::back_inserter(findings));
  return findings;
}

}  // namespace bkma::cli::doctor
