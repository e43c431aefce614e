#pragma once

#include <llvm/IR/Module.h>

namespace bkma::opencl {

/// Replaces OpenCL's `printf` with CUDA's `vprintf`, which has no vectors: each lane becomes an
/// argument. A format that does not match its arguments is an error.
void lower_printf(llvm::Module& module);

}  // namespace bkma::opencl
