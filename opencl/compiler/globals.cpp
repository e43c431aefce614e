#include "globals.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>

namespace bkma::opencl {
namespace {

bool has_three_lanes(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() == 3
                           : llvm::any_of(type->subtypes(), has_three_lanes);
}

/// The same size and layout.
llvm::Constant* with_four_lanes(llvm::Constant* value) {
  llvm::Type* type = value->getType();
  if (!has_three_lanes(type)) return value;
  std::vector<llvm::Constant*> parts;
  while (llvm::Constant* part = value->getAggregateElement(parts.size()))
    parts.push_back(with_four_lanes(part));
  if (type->isVectorTy()) {
    parts.push_back(llvm::Constant::getNullValue(type->getScalarType()));
    return llvm::ConstantVector::get(parts);
  }
  if (type->isArrayTy())
    return llvm::ConstantArray::get(llvm::ArrayType::get(parts[0]->getType(), parts.size()), parts);
  return llvm::ConstantStruct::getAnon(parts, llvm::cast<llvm::StructType>(type)->isPacked());
}

}  // namespace

void pad_constant_vectors(llvm::Module& module) {
  for (llvm::GlobalVariable& old : llvm::make_early_inc_range(module.globals())) {
    if (!old.hasInitializer() ||
        !llvm::isa<llvm::ConstantAggregate, llvm::ConstantDataVector>(old.getInitializer()) ||
        !has_three_lanes(old.getValueType()))
      continue;
    llvm::Constant* contents = with_four_lanes(old.getInitializer());
    auto* padded = new llvm::GlobalVariable(module, contents->getType(), old.isConstant(),
                                            old.getLinkage(), contents, "", &old,
                                            old.getThreadLocalMode(), old.getAddressSpace());
    padded->copyAttributesFrom(&old);
    padded->takeName(&old);
    old.replaceAllUsesWith(padded);
    old.eraseFromParent();
  }
}

void give_internals_safe_names(llvm::Module& module) {
  for (llvm::GlobalValue& value : module.global_values()) {
    if (!value.hasLocalLinkage()) continue;
    std::string name = value.getName().str();
    std::erase_if(name, [](char letter) { return !llvm::isASCII(letter); });
    value.setName(name + "_own");
  }
}

}  // namespace bkma::opencl
