// OpenCL C to unoptimised LLVM IR that suits every card.
#pragma once

#include "options.hpp"

#include <llvm/IR/Module.h>

namespace bkma::opencl {

struct front_end_paths {
  /// Holds clang's opencl-c-base.h.
  std::filesystem::path resources;
  /// Where tools will find a source that came from no file. It may be empty.
  std::filesystem::path saved_source;
};

/// Writes clang's diagnostics to the standard error.
std::unique_ptr<llvm::Module> compile_source(llvm::LLVMContext& context, const request& asked,
                                             const build_options& options,
                                             const front_end_paths& paths);

}  // namespace bkma::opencl
