#pragma once

#include <common/image.hpp>

#include <llvm/IR/Module.h>

namespace bkma::opencl {

/// The module's kernels, as the host sees them. One that takes an image is an error.
std::vector<kernel_signature> signatures_of(const llvm::Module& module);

}  // namespace bkma::opencl
