#include "linker.hpp"

#include "errors.hpp"
#include "target.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

namespace bkma::opencl {

std::string to_bitcode(const llvm::Module& module) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return bitcode;
}

std::unique_ptr<llvm::Module> link_objects(llvm::LLVMContext& context,
                                           const std::vector<std::string>& objects) {
  auto whole = std::make_unique<llvm::Module>("program", context);
  for (const std::string& bitcode : objects) {
    auto part = llvm::parseBitcodeFile({bitcode, "object"}, context);
    if (!part) throw std::runtime_error(llvm::toString(part.takeError()));
    if (llvm::Linker::linkModules(*whole, std::move(*part))) throw already_reported();
  }
  return whole;
}

void link_builtins(llvm::Module& module, const std::filesystem::path& library) {
  llvm::SMDiagnostic problem;
  auto builtins = llvm::getLazyIRFileModule(library.string(), problem, module.getContext());
  if (!builtins) throw std::runtime_error(library.string() + ": " + problem.getMessage().str());
  builtins->setTargetTriple(target_triple);
  builtins->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(builtins), llvm::Linker::LinkOnlyNeeded))
    throw already_reported();
  // libclc assumes strict aliasing, which its callers are not held to.
  for (llvm::Function& function : module) {
    for (llvm::Instruction& each : llvm::instructions(function))
      each.setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
  }
}

void require_definitions(const llvm::Module& module) {
  bool complete = true;
  for (const llvm::GlobalValue& value : module.global_values()) {
    const llvm::StringRef name = value.getName();
    const bool supplied_later = name.startswith("llvm.") || name.startswith("__bkma_") ||
                                name == "__nvvm_reflect" || name == "printf";
    if (!value.isDeclaration() || value.use_empty() || supplied_later) continue;
    llvm::errs() << "error: '" << llvm::demangle(name.str())
                 << "' is neither defined nor a built-in of this device\n";
    complete = false;
  }
  if (!complete) throw already_reported();
}

}  // namespace bkma::opencl
