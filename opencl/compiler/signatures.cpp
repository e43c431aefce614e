#include "signatures.hpp"

#include <fmt/format.h>
#include <llvm/IR/Constants.h>

namespace bkma::opencl {
namespace {

std::size_t number_at(const llvm::MDNode& list, unsigned index) {
  return llvm::mdconst::extract<llvm::ConstantInt>(list.getOperand(index))->getZExtValue();
}

parameter describe(const llvm::Argument& argument) {
  const llvm::Function& kernel = *argument.getParent();
  const auto text = [&](const char* list) {
    const llvm::MDOperand& entry = kernel.getMetadata(list)->getOperand(argument.getArgNo());
    return llvm::cast<llvm::MDString>(entry)->getString().str();
  };
  const std::string base_type = text("kernel_arg_base_type");
  if (text("kernel_arg_access_qual") != "none" || base_type == "sampler_t")
    throw std::runtime_error(fmt::format("kernel '{}' takes a {}, but the device has no images",
                                         kernel.getName().str(), base_type));
  llvm::Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
  // This list has SPIR's numbers on every target, and `address_space` is in their order.
  const std::size_t space =
      number_at(*kernel.getMetadata("kernel_arg_addr_space"), argument.getArgNo());
  return {static_cast<address_space>(space),
          kernel.getParent()->getDataLayout().getTypeAllocSize(type), text("kernel_arg_name"),
          text("kernel_arg_type"), text("kernel_arg_type_qual")};
}

std::string hinted_type(const llvm::MDNode& hint) {
  const llvm::Type* type = llvm::cast<llvm::ValueAsMetadata>(hint.getOperand(0))->getType();
  const unsigned bits = type->getScalarSizeInBits();
  std::string name = bits == 64 ? "double" : "float";
  if (type->isIntOrIntVectorTy()) {
    name = number_at(hint, 1) == 0 ? "u" : "";
    name += bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  }
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type))
    name += std::to_string(vector->getNumElements());
  return name;
}

kernel_signature describe(const llvm::Function& kernel) {
  kernel_signature found{kernel.getName().str()};
  for (const llvm::Argument& argument : kernel.args())
    found.parameters.push_back(describe(argument));
  std::vector<std::string> attributes;
  const auto sizes_in = [&](const char* attribute) {
    std::array<std::size_t, 3> sizes{};
    if (const llvm::MDNode* list = kernel.getMetadata(attribute)) {
      sizes = {number_at(*list, 0), number_at(*list, 1), number_at(*list, 2)};
      attributes.push_back(fmt::format("{}({})", attribute, fmt::join(sizes, ",")));
    }
    return sizes;
  };
  found.required_group = sizes_in("reqd_work_group_size");
  sizes_in("work_group_size_hint");
  if (const llvm::MDNode* hint = kernel.getMetadata("vec_type_hint"))
    attributes.push_back("vec_type_hint(" + hinted_type(*hint) + ")");
  found.attributes = fmt::to_string(fmt::join(attributes, " "));
  return found;
}

}  // namespace

std::vector<kernel_signature> signatures_of(const llvm::Module& module) {
  std::vector<kernel_signature> found;
  for (const llvm::Function& function : module) {
    if (!function.isDeclaration() && function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL)
      found.push_back(describe(function));
  }
  return found;
}

}  // namespace bkma::opencl
