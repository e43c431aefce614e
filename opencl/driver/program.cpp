#include "program.hpp"

#include <dlfcn.h>

namespace bkma::opencl {
namespace {

/// Found as the library loads, since the program may change its folder later.
const std::filesystem::path this_library = [] {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(&dispatch_table), &found);
  std::error_code ignored;
  return std::filesystem::canonical(found.dli_fname, ignored);
}();

/// CUDA compiles the PTX here, and keeps the result in a cache of its own.
std::shared_ptr<CUmod_st> load(const image& executable, const device& on, std::string& log) {
  std::array<char, 8192> errors{};
  CUjit_option options[] = {CU_JIT_GENERATE_LINE_INFO, CU_JIT_OPTIMIZATION_LEVEL,
                            CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto number = [](std::uintptr_t value) { return reinterpret_cast<void*>(value); };
  void* values[] = {number(1), number(executable.assembler_level), errors.data(),
                    number(errors.size() - 1)};
  const device::scope current(on);
  CUmodule module = nullptr;
  const CUresult result = cuda().cuModuleLoadDataEx(&module, executable.code.c_str(),
                                                    std::size(options), options, values);
  if (result != CUDA_SUCCESS) {
    const char* reason = "";
    cuda().cuGetErrorString(result, &reason);
    log += std::string("error: ") + (reason == nullptr ? "" : reason) + '\n' + errors.data() + '\n';
    return nullptr;
  }
  return {module, [&on](CUmodule unused) {
            const device::scope again(on);
            cuda().cuModuleUnload(unused);
          }};
}

reply compile(request asked, const device& on, const std::shared_ptr<const image>& binary) {
  asked.architecture = on.architecture;
  if (binary && binary->kind == image_kind::executable) return {*binary};
  if (binary) asked.objects = {binary->code};
  return run_compiler(this_library, asked);
}

}  // namespace

program::program(std::shared_ptr<context> within, std::vector<device*> members, origin from,
                 std::string text, const std::vector<image>& binaries)
    : owner(std::move(within)),
      devices(std::move(members)),
      made_from(from),
      source(std::move(text)),
      builds_(devices.size()) {
  for (std::size_t i = 0; i < binaries.size(); ++i) {
    builds_[i].compiled = std::make_shared<image>(binaries[i]);
    // Other drivers let a program take its kernels without building it.
    if (binaries[i].kind == image_kind::executable)
      builds_[i].module = load(binaries[i], *devices[i], builds_[i].log);
  }
}

program::outcome program::make(const std::vector<std::pair<device*, request>>& requests) {
  {
    const std::scoped_lock lock(mutex_);
    require(kernel_token_.use_count() == 1, CL_INVALID_OPERATION);
    for (const auto& [on, asked] : requests)
      require(builds_[place_among(devices, on)].status != CL_BUILD_IN_PROGRESS,
              CL_INVALID_OPERATION);
    for (const auto& [on, asked] : requests)
      builds_[place_among(devices, on)].status = CL_BUILD_IN_PROGRESS;
  }
  outcome worst = outcome::built;
  for (const auto& [on, asked] : requests) {
    build next{CL_BUILD_ERROR, asked.options};
    if (made_from == origin::binary) {
      const build before = build_for(on);
      next.compiled = before.compiled;
      next.module = before.module;
    }
    reply answer = compile(asked, *on, next.compiled);
    next.log = std::move(answer.log);
    if (answer.made && answer.made->kind == image_kind::executable && !next.module) {
      next.module = load(*answer.made, *on, next.log);
      if (!next.module) answer.made.reset();
    }
    if (answer.made) {
      next.compiled = std::make_shared<image>(*std::move(answer.made));
      next.status = CL_BUILD_SUCCESS;
    } else {
      worst = answer.bad_options ? outcome::bad_options : outcome::failed;
    }
    const std::scoped_lock lock(mutex_);
    builds_[place_among(devices, on)] = std::move(next);
  }
  return worst;
}

program::build program::build_for(cl_device_id member) const {
  const std::scoped_lock lock(mutex_);
  return builds_[place_among(devices, member)];
}

bool program::describes_arguments() const {
  const std::scoped_lock lock(mutex_);
  // A link has no such option, and keeps what its objects had.
  return made_from == origin::link || std::ranges::any_of(builds_, [](const build& each) {
           return each.options.find("-cl-kernel-arg-info") != std::string::npos;
         });
}

std::vector<kernel_signature> program::kernels() const {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(builds_, [](const build& each) { return each.module != nullptr; });
  require(found != builds_.end(), CL_INVALID_PROGRAM_EXECUTABLE);
  return found->compiled->kernels;
}

}  // namespace bkma::opencl
