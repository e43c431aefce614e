// NVPTX's names and numbers.
#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

namespace bkma::opencl {

inline constexpr const char* target_triple = "nvptx64-nvidia-cuda";
inline constexpr unsigned global_space = 1;
inline constexpr unsigned shared_space = 3;

// What the front end notes on a function, so that it survives linking.
inline constexpr const char* register_limit_attribute = "bkma-registers";
inline constexpr const char* assembler_level_attribute = "bkma-assembler-level";
inline constexpr const char* unoptimised_attribute = "bkma-unoptimised";

/// Sets one of a kernel's PTX directives.
inline void annotate(llvm::Function& kernel, llvm::StringRef directive, std::size_t value) {
  llvm::LLVMContext& context = kernel.getContext();
  llvm::Metadata* const note[] = {
      llvm::ValueAsMetadata::get(&kernel), llvm::MDString::get(context, directive),
      llvm::ValueAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), value))};
  kernel.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(llvm::MDNode::get(context, note));
}

}  // namespace bkma::opencl
