// bkma-opencl: runs a program on the driver, or compiles a file with no GPU.
#include <common/request.hpp>
#include <driver/cuda.hpp>

#include <unistd.h>
#include <CLI/CLI.hpp>

#include <fstream>
#include <iostream>

namespace bkma::opencl {
namespace {

namespace fs = std::filesystem;

fs::path driver_path() {
  return fs::canonical(fs::read_symlink("/proc/self/exe").parent_path() / BKMA_OPENCL_DRIVER);
}

/// Returns only if the program cannot be started, with a shell's status for that.
int run(char** program) {
  if (*program == nullptr) throw std::runtime_error("name a program: run -- PROGRAM [ARGUMENT...]");
  if (usable_cards().empty())
    throw std::runtime_error("there is no CUDA device of sm_60 or later: see `bkma doctor`");
  // ocl-icd loads the library that the first names. Khronos's loader finds no folder there, and
  // loads the second. Either way there is no other platform.
  for (const char* variable : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"})
    setenv(variable, driver_path().c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  execvp(program[0], program);
  const int cause = errno;
  std::cerr << "bkma-opencl: error: cannot run " << program[0] << ": "
            << std::generic_category().message(cause) << '\n';
  return cause == ENOENT ? 127 : 126;
}

struct compilation {
  fs::path source;
  fs::path output;
  std::string architecture = "sm_60";
  std::string options;
};

int compile(const compilation& job) {
  if (fs::exists(job.output) && fs::equivalent(job.source, job.output))
    throw std::runtime_error("the output would replace the source");
  std::ifstream input(job.source, std::ios::binary);
  if (!input) throw std::runtime_error("cannot read " + job.source.string());
  const reply answer =
      run_compiler(driver_path(), {.architecture = std::stoi(job.architecture.substr(3)),
                                   .options = job.options,
                                   .source = {std::istreambuf_iterator<char>(input), {}},
                                   .file = fs::absolute(job.source)});
  std::cerr << answer.log;
  if (!answer.made) return 1;
  if (!(std::ofstream(job.output, std::ios::binary) << answer.made->code << std::flush))
    throw std::runtime_error("cannot write " + job.output.string());
  return 0;
}

std::string check_architecture(const std::string& name) {
  const bool well_formed = name.starts_with("sm_") && (name.size() == 5 || name.size() == 6) &&
                           name.find_first_not_of("0123456789", 3) == std::string::npos;
  return well_formed ? "" : "write it as sm_90";
}

int dispatch(int count, char** arguments) {
  // CLI11 never sees the program's arguments, as it would split and unquote them.
  int own = count;
  if (count > 1 && std::string_view(arguments[1]) == "run") {
    own = 2;
    while (own < count && arguments[own][0] == '-' && std::string_view(arguments[own]) != "--")
      ++own;
  }
  const bool separated = own < count && std::string_view(arguments[own]) == "--";

  CLI::App app("OpenCL 1.2 on any CUDA device", "bkma-opencl");
  app.set_version_flag("--version", "bkma-opencl " BKMA_VERSION);
  app.require_subcommand(1);
  const CLI::App* running = app.add_subcommand(
      "run", "run -- PROGRAM [ARGUMENT...]: gives a program this driver as its only platform");
  compilation job;
  CLI::App* compiling = app.add_subcommand("compile", "Compiles OpenCL C to PTX, with no GPU");
  compiling->add_option("FILE", job.source, "The OpenCL C")->required()->check(CLI::ExistingFile);
  compiling->add_option("-o,--output", job.output, "Where to write the PTX")->required();
  compiling->add_option("--arch", job.architecture, "The oldest card to run it")
      ->check(check_architecture)
      ->capture_default_str();
  compiling->add_option("--options", job.options, "As clBuildProgram takes them")->expected(0, 1);
  CLI11_PARSE(app, own, arguments);
  return running->parsed() ? run(arguments + own + (separated ? 1 : 0)) : compile(job);
}

}  // namespace
}  // namespace bkma::opencl

int main(int count, char** arguments) try {
  return bkma::opencl::dispatch(count, arguments);
} catch (const std::exception& failure) {
  std::cerr << "bkma-opencl: error: " << failure.what() << '\n';
  return 1;
}
