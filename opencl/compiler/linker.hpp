#pragma once

#include <llvm/IR/Module.h>

#include <filesystem>

namespace bkma::opencl {

std::string to_bitcode(const llvm::Module& module);

std::unique_ptr<llvm::Module> link_objects(llvm::LLVMContext& context,
                                           const std::vector<std::string>& objects);

/// Reads only those that the module calls.
void link_builtins(llvm::Module& module, const std::filesystem::path& library);

/// Names all that is used and has no definition.
void require_definitions(const llvm::Module& module);

}  // namespace bkma::opencl
