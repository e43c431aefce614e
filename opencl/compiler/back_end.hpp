// Linked IR to PTX.
#pragma once

#include <common/image.hpp>

#include <llvm/IR/Module.h>

#include <filesystem>

namespace bkma::opencl {

/// For the newest architecture that LLVM knows and the card runs.
image make_executable(llvm::Module& module, int card_architecture,
                      const std::filesystem::path& builtins);

}  // namespace bkma::opencl
