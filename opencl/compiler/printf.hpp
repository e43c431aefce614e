#pragma once

#include <llvm/IR/Module.h>

namespace bkma::opencl {

/// Has the next inlining bring each `printf` to its format, if one is passed down to it.
void inline_formats(llvm::Module& module);

/// Replaces OpenCL's `printf` with CUDA's `vprintf`, which has no vectors: each lane becomes an
/// argument. From a conversion that does not match its argument on, of which clang warns, the
/// format is printed as it stands and the result is -1.
void lower_printf(llvm::Module& module);

}  // namespace bkma::opencl
