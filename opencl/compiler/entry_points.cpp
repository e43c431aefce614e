#include "entry_points.hpp"

#include "callers.hpp"
#include "target.hpp"

#include <common/launch_values.h>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace bkma::opencl {
namespace {

constexpr const char* launch_value_reader = "__bkma_launch_values";

llvm::Constant* dynamic_shared_memory(llvm::Module& module) {
  constexpr const char* name = "__bkma_local_arguments";
  auto* type = llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), 0);
  return module.getOrInsertGlobal(name, type, [&] {
    auto* memory =
        new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::ExternalLinkage, nullptr,
                                 name, nullptr, llvm::GlobalValue::NotThreadLocal, shared_space);
    memory->setAlignment(llvm::Align(128));  // that of a double16
    return memory;
  });
}

void make_ordinary(llvm::Function& kernel) {
  kernel.setName(kernel.getName() + ".body");
  kernel.setCallingConv(llvm::CallingConv::C);
  for (llvm::User* user : kernel.users()) {
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(user))
      call->setCallingConv(llvm::CallingConv::C);
  }
}

}  // namespace

void add_entry_point(llvm::Module& module, const kernel_signature& signature) {
  llvm::Function& kernel = *module.getFunction(signature.name);
  make_ordinary(kernel);
  llvm::IRBuilder<> builder(module.getContext());
  const auto space_of = [&](const llvm::Argument& argument) {
    return signature.parameters[argument.getArgNo()].space;
  };
  std::vector<llvm::Type*> types;
  for (const llvm::Argument& old : kernel.args())
    types.push_back(space_of(old) == address_space::local ? builder.getInt32Ty() : old.getType());
  types.push_back(llvm::ArrayType::get(builder.getInt64Ty(), launch_value_count));
  llvm::Function& entry =
      *llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), types, false),
                              llvm::GlobalValue::ExternalLinkage, signature.name, module);

  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", &entry));
  llvm::ValueToValueMapTy replaced;
  for (const llvm::Argument& old : kernel.args()) {
    llvm::Value* given = entry.getArg(old.getArgNo());
    replaced[&old] =
        space_of(old) == address_space::local
            ? builder.CreateInBoundsGEP(builder.getInt8Ty(), dynamic_shared_memory(module),
                                        builder.CreateZExt(given, builder.getInt64Ty()))
            : given;
  }
  llvm::SmallVector<llvm::ReturnInst*> returns;
  llvm::CloneFunctionInto(&entry, &kernel, replaced, llvm::CloneFunctionChangeType::GlobalChanges,
                          returns);
  auto* body = llvm::cast<llvm::BasicBlock>(replaced[&kernel.getEntryBlock()]);
  builder.CreateBr(body);
  llvm::MergeBlockIntoPredecessor(body);

  for (const llvm::Argument& old : kernel.args()) {
    if (space_of(old) != address_space::constant) continue;
    // Loads then take the read-only cache, and may move past stores.
    entry.addParamAttr(old.getArgNo(), llvm::Attribute::NoAlias);
    entry.addParamAttr(old.getArgNo(), llvm::Attribute::ReadOnly);
  }
  entry.setCallingConv(llvm::CallingConv::PTX_Kernel);
  annotate(entry, "kernel", 1);
  if (const std::size_t limit = kernel.getFnAttributeAsParsedInteger(register_limit_attribute))
    annotate(entry, "maxnreg", limit);
}

void inline_readers_of_launch_values(llvm::Module& module) {
  inline_all_reaching(module, launch_value_reader);
}

void let_barriers_order_restricted(llvm::Module& module,
                                   const std::vector<kernel_signature>& kernels) {
  for (const char* fence : {"llvm.nvvm.barrier0", "llvm.nvvm.membar.cta", "llvm.nvvm.membar.gl"}) {
    for (llvm::Function* function : functions_reaching(module, fence)) {
      const auto kernel =
          std::ranges::find(kernels, function->getName().str(), &kernel_signature::name);
      for (llvm::Argument& argument : function->args()) {
        if (!argument.hasNoAliasAttr()) continue;
        const bool never_written =
            kernel != kernels.end() &&
            kernel->parameters[argument.getArgNo()].qualifiers.find("const") != std::string::npos;
        if (!never_written) argument.removeAttr(llvm::Attribute::NoAlias);
      }
    }
  }
}

void read_launch_values_from_parameter(llvm::Module& module) {
  llvm::Function* reader = module.getFunction(launch_value_reader);
  if (reader == nullptr) return;
  for (llvm::User* user : llvm::make_early_inc_range(reader->users())) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    llvm::Function& entry = *call->getFunction();
    if (entry.getCallingConv() != llvm::CallingConv::PTX_Kernel)
      throw std::runtime_error("'" + entry.getName().str() +
                               "' is recursive, which OpenCL C does not allow");
    llvm::IRBuilder<> builder(call);
    llvm::Value* values = llvm::PoisonValue::get(call->getType());
    for (unsigned i = 0; i < launch_value_count; ++i) {
      values = builder.CreateInsertElement(
          values, builder.CreateExtractValue(entry.getArg(entry.arg_size() - 1), i), i);
    }
    call->replaceAllUsesWith(values);
    call->eraseFromParent();
  }
  reader->eraseFromParent();
}

void bound_local_ids(llvm::Function& entry, const kernel_signature& signature) {
  namespace id = llvm::Intrinsic;
  struct axis {
    id::ID local_id, local_size;
    const char* directive;
  };
  constexpr axis axes[] = {
      {id::nvvm_read_ptx_sreg_tid_x, id::nvvm_read_ptx_sreg_ntid_x, "reqntidx"},
      {id::nvvm_read_ptx_sreg_tid_y, id::nvvm_read_ptx_sreg_ntid_y, "reqntidy"},
      {id::nvvm_read_ptx_sreg_tid_z, id::nvvm_read_ptx_sreg_ntid_z, "reqntidz"}};
  constexpr std::size_t largest_group = 1024;
  const auto bound = [&](llvm::Instruction& value, std::size_t least, std::size_t end) {
    value.setMetadata(llvm::LLVMContext::MD_range,
                      llvm::MDBuilder(entry.getContext())
                          .createRange(llvm::APInt(32, least), llvm::APInt(32, end)));
  };
  for (std::size_t d = 0; d < 3; ++d) {
    const std::size_t required = signature.required_group.at(d);
    if (required > 0) annotate(entry, axes[d].directive, required);
    for (llvm::Instruction& instruction : llvm::instructions(entry)) {
      auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      if (call == nullptr) continue;
      if (call->getIntrinsicID() == axes[d].local_id) {
        bound(*call, 0, required > 0 ? required : largest_group);
      } else if (call->getIntrinsicID() == axes[d].local_size) {
        bound(*call, 1, largest_group + 1);
        if (required > 0)
          call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), required));
      }
    }
  }
}

}  // namespace bkma::opencl
