// Turns OpenCL's kernels into ones that CUDA can launch.
#pragma once

#include <common/image.hpp>

#include <llvm/IR/Module.h>

namespace bkma::opencl {

/// Gives the kernel's name to a copy in which a `__local` pointer is a 32-bit offset into dynamic
/// shared memory, and the launch values are a last parameter. The original stays, for its callers.
void add_entry_point(llvm::Module& module, const kernel_signature& signature);

/// Only an entry point has the launch values, so all that leads to them must be inlined into it.
void inline_readers_of_launch_values(llvm::Module& module);

/// Follows that inlining.
void read_launch_values_from_parameter(llvm::Module& module);

/// To LLVM, `restrict` also says that no barrier changes the memory, though other work items do.
void let_barriers_order_restricted(llvm::Module& module,
                                   const std::vector<kernel_signature>& kernels);

/// Tells the optimiser the group's size, or else its bounds.
void bound_local_ids(llvm::Function& entry, const kernel_signature& signature);

}  // namespace bkma::opencl
