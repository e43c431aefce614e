// Reads a request on the standard input, and writes a binary to the standard output and the build
// log to the standard error.
#include "back_end.hpp"
#include "cache.hpp"
#include "errors.hpp"
#include "front_end.hpp"
#include "linker.hpp"

#include <fmt/core.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/MemoryBuffer.h>

namespace bkma::opencl {
namespace {

namespace fs = std::filesystem;

std::string stamp_of(const fs::path& file) {
  return fmt::format("{} {}", fs::file_size(file),
                     fs::last_write_time(file).time_since_epoch().count());
}

image serve(const request& asked) {
  const build_options options = parse_options(asked.options, asked.step);
  const fs::path compiler = fs::read_symlink("/proc/self/exe");
  const cache stored;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  if (asked.objects.empty()) {
    const bool unnamed = asked.file.empty();
    module = compile_source(
        context, asked, options,
        {compiler.parent_path(), unnamed ? stored.place_for_source(asked.source) : ""});
    if (unnamed) stored.keep_source(asked.source);
  } else {
    module = link_objects(context, asked.objects);
  }
  const std::string bitcode = to_bitcode(*module);
  if (asked.step == compiler_step::compile) return {image_kind::object, bitcode};
  if (options.library) return {image_kind::library, bitcode};

  // The front end is quick, and its output covers headers, macros and options alike.
  const fs::path builtins = compiler.parent_path() / "builtins.bc";
  const std::string inputs = fmt::format("{} {} {} {} {}", LLVM_VERSION_STRING, stamp_of(compiler),
                                         stamp_of(builtins), asked.architecture, bitcode);
  if (std::optional<image> found = stored.find(inputs)) return *std::move(found);
  image made = make_executable(*module, asked.architecture, builtins);
  stored.keep(inputs, made);
  return made;
}

}  // namespace
}  // namespace bkma::opencl

int main() try {
  using namespace bkma::opencl;
  const auto input = llvm::MemoryBuffer::getSTDIN();
  if (!input) throw std::system_error(input.getError());
  llvm::outs() << to_binary(serve(parse_request((*input)->getBuffer())));
  return 0;
} catch (const bkma::opencl::already_reported&) {
  return 1;
} catch (const bkma::opencl::option_error& failure) {
  llvm::errs() << "error: " << failure.what() << '\n';
  llvm::outs() << bkma::opencl::bad_options_reply;
  return 1;
} catch (const std::exception& failure) {
  llvm::errs() << "error: " << failure.what() << '\n';
  return 1;
}
