#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace bkma::opencl {

/// The function of that name, if there is one, and all that lead to it.
inline llvm::SetVector<llvm::Function*> functions_reaching(llvm::Module& module,
                                                           llvm::StringRef name) {
  llvm::SetVector<llvm::Function*> found;
  if (llvm::Function* callee = module.getFunction(name)) found.insert(callee);
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (llvm::User* user : found[i]->users()) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) found.insert(call->getFunction());
    }
  }
  return found;
}

/// Has the next inlining put every call of it in a kernel, whatever the program asked.
inline void inline_all_reaching(llvm::Module& module, llvm::StringRef name) {
  for (llvm::Function* function : functions_reaching(module, name)) {
    for (llvm::User* user : function->users()) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(user))
        call->removeFnAttr(llvm::Attribute::NoInline);
    }
    function->removeFnAttr(llvm::Attribute::OptimizeNone);
    function->removeFnAttr(llvm::Attribute::NoInline);
    function->addFnAttr(llvm::Attribute::AlwaysInline);
  }
}

}  // namespace bkma::opencl
