#include "front_end.hpp"

#include "errors.hpp"
#include "target.hpp"

#include <common/extensions.hpp>

#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace bkma::opencl {
namespace {

constexpr const char* unnamed_source = "program.cl";
constexpr const char* embedded_headers = "/embedded";

/// CUDA cannot point a kernel's argument into constant memory, so `__constant` is global memory.
class constant_as_global : public clang::EmitLLVMOnlyAction {
 public:
  using EmitLLVMOnlyAction::EmitLLVMOnlyAction;

 protected:
  bool BeginInvocation(clang::CompilerInstance& compiler) override {
    clang::TargetInfo& target = compiler.getTarget();
    std::ranges::copy(target.getAddressSpaceMap(), spaces_);
    spaces_[static_cast<unsigned>(clang::LangAS::opencl_constant)] = global_space;
    target.*target_insider::spaces = &spaces_;
    return true;
  }

 private:
  struct target_insider : clang::TargetInfo {
    static constexpr auto spaces = &target_insider::AddrSpaceMap;
  };
  clang::LangASMap spaces_{};
};

std::vector<std::string> arguments_for(const std::string& file, const build_options& options,
                                       const front_end_paths& paths) {
  std::string extensions = "-cl-ext=-all";
  for (const char* each : language_extensions) extensions += std::string(",+") + each;
  // clang-format off
  std::vector<std::string> arguments = {
      "-triple", target_triple, "-target-cpu", "sm_60", "-target-feature", "+ptx63",
      "-x", "cl", "-cl-std=CL1.2", extensions, "-D__OPENCL_VERSION__=120",
      // Headers that are shared with CUDA programs test this.
      "-U__CUDA_ARCH__",
      "-finclude-default-header", "-fdeclare-opencl-builtins", "-cl-kernel-arg-info",
      "-nostdsysteminc", "-nobuiltininc", "-isystem", paths.resources, "-I", embedded_headers,
      "-O2", "-disable-llvm-passes", "-funroll-loops", "-ffp-contract=on",
      // Kernels that were written against NVIDIA's compiler rely on these.
      "-fgnu-keywords", "-relaxed-aliasing", "-Wno-error=int-conversion",
      // The folder would end up in the cache's key.
      "-fdebug-compilation-dir=.", "-debug-info-kind=line-directives-only", "-ferror-limit", "20", file};
  // clang-format on
  if (!paths.saved_source.empty())
    arguments.push_back("-fdebug-prefix-map=" + file + "=" + paths.saved_source.string());
  arguments.insert(arguments.end(), options.for_clang.begin(), options.for_clang.end());
  return arguments;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files_for(const std::string& file,
                                                          const request& asked) {
  // LLVM aborts in a folder that has been removed.
  if (!llvm::vfs::getRealFileSystem()->getCurrentWorkingDirectory())
    std::filesystem::current_path("/");
  const auto all =
      llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  const auto given = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  all->pushOverlay(given);
  given->addFile(file, 0, llvm::MemoryBuffer::getMemBuffer(asked.source));
  for (const auto& [name, text] : asked.headers)
    given->addFile(llvm::Twine(embedded_headers) + "/" + name, 0,
                   llvm::MemoryBuffer::getMemBuffer(text));
  return all;
}

/// Calls the `native_` forms of the single-precision functions whose names match.
void use_native(llvm::Module& module, const std::string& names) {
  const llvm::Regex mangled("^_Z[0-9]+(" + names + ")((Dv[0-9]+_)?f(f|S_)?)$");
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (!function.isDeclaration() || !mangled.match(function.getName(), &parts)) continue;
    const std::string name = "native_" + parts[1].str();
    llvm::FunctionCallee native =
        module.getOrInsertFunction("_Z" + std::to_string(name.size()) + name + parts[2].str(),
                                   function.getFunctionType(), function.getAttributes());
    function.replaceAllUsesWith(native.getCallee());
  }
}

void apply_options(llvm::Module& module, const build_options& options) {
  // The card's own square root is well within the 3 ulp that OpenCL allows.
  if (!options.exact_square_root) use_native(module, "sqrt");
  if (options.relaxed_maths) use_native(module, "sin|cos|tan|exp|exp2|exp10|log|log2|log10|powr");
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    // In C99 a plain `inline` function has no definition, but kernels expect one.
    if (function.hasAvailableExternallyLinkage())
      function.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
    if (!options.optimise) function.addFnAttr(unoptimised_attribute);
    if (options.assembler_level)
      function.addFnAttr(assembler_level_attribute, std::to_string(*options.assembler_level));
    if (options.registers > 0)
      function.addFnAttr(register_limit_attribute, std::to_string(options.registers));
  }
}

/// clang's own words for a later feature, such as an undeclared name, do not give the cause.
void explain_language(const std::string& asked) {
  llvm::errs() << "note: the options ask for " << asked
               << ", but the device has OpenCL C 1.2. A program builds only if it uses nothing "
                  "that came later, such as the generic address space, global variables outside "
                  "__constant, C11 atomics, work-group and sub-group functions, pipes or blocks.\n";
}

}  // namespace

std::unique_ptr<llvm::Module> compile_source(llvm::LLVMContext& context, const request& asked,
                                             const build_options& options,
                                             const front_end_paths& paths) {
  const std::string file = asked.file.empty() ? unnamed_source : asked.file;
  const std::vector<std::string> arguments = arguments_for(file, options, paths);
  std::vector<const char*> pointers;
  for (const std::string& each : arguments) pointers.push_back(each.c_str());

  clang::CompilerInstance compiler;
  compiler.createDiagnostics();
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers,
                                                 compiler.getDiagnostics()))
    throw already_reported();
  // Again, now that the options on warnings are known.
  compiler.createDiagnostics();
  compiler.createFileManager(files_for(file, asked));
  constant_as_global action(&context);
  if (!compiler.ExecuteAction(action)) {
    if (!options.later_language.empty()) explain_language(options.later_language);
    throw already_reported();
  }
  std::unique_ptr<llvm::Module> module = action.takeModule();
  apply_options(*module, options);
  return module;
}

}  // namespace bkma::opencl
