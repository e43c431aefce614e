#include "instructions.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>

namespace bkma::opencl {
namespace {

/// `replacement(instruction, builder)` gives null for one that stays.
template <class Replacement>
void replace_instructions(llvm::Module& module, const Replacement& replacement) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& each : llvm::make_early_inc_range(llvm::instructions(function))) {
      llvm::IRBuilder<> builder(&each);
      if (llvm::Value* better = replacement(each, builder)) {
        each.replaceAllUsesWith(better);
        each.eraseFromParent();
      }
    }
  }
}

llvm::Intrinsic::ID intrinsic_of(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call == nullptr ? llvm::Intrinsic::not_intrinsic : call->getIntrinsicID();
}

llvm::Value* in_ptx(llvm::IRBuilder<>& builder, const std::string& instruction,
                    const char* registers, llvm::Value* a, llvm::Value* b) {
  auto* type = llvm::FunctionType::get(a->getType(), {a->getType(), b->getType()}, false);
  return builder.CreateCall(
      llvm::InlineAsm::get(type, instruction + " $0, $1, $2;", registers, false), {a, b});
}

}  // namespace

void keep_rounding_to_even(llvm::Module& module) {
  namespace id = llvm::Intrinsic;
  replace_instructions(module, [](llvm::Instruction& each, llvm::IRBuilder<>& builder) {
    const bool rounds = llvm::is_contained<id::ID>(
        {id::nvvm_round_f, id::nvvm_round_ftz_f, id::nvvm_round_d}, intrinsic_of(each));
    return rounds ? builder.CreateUnaryIntrinsic(id::rint, each.getOperand(0)) : nullptr;
  });
}

void hide_products_in_sums(llvm::Module& module) {
  replace_instructions(module, [](llvm::Instruction& each, llvm::IRBuilder<>& b) -> llvm::Value* {
    using namespace llvm::PatternMatch;
    llvm::Instruction* x = nullptr;
    llvm::Instruction* y = nullptr;
    if (!each.hasOneUse() || !match(&each, m_Mul(m_Instruction(x), m_Instruction(y))) ||
        !match(each.user_back(), m_c_Add(m_Value(), m_CombineOr(m_Specific(x), m_Specific(y)))))
      return nullptr;
    return b.CreateIntrinsic(llvm::Intrinsic::smul_fix, {each.getType()}, {x, y, b.getInt32(0)});
  });
}

void reveal_products(llvm::Module& module) {
  replace_instructions(module, [](llvm::Instruction& each, llvm::IRBuilder<>& builder) {
    return intrinsic_of(each) == llvm::Intrinsic::smul_fix
               ? builder.CreateMul(each.getOperand(0), each.getOperand(1))
               : nullptr;
  });
}

void relax_divisions(llvm::Module& module) {
  replace_instructions(module, [](llvm::Instruction& each, llvm::IRBuilder<>& builder) {
    const bool loose = each.getOpcode() == llvm::Instruction::FDiv && each.getType()->isFloatTy() &&
                       llvm::cast<llvm::FPMathOperator>(each).getFPAccuracy() >= 2.5F;
    return loose ? in_ptx(builder, "div.full.f32", "=f,f,f", each.getOperand(0), each.getOperand(1))
                 : nullptr;
  });
}

void convert_signed_truths(llvm::Module& module) {
  replace_instructions(module, [](llvm::Instruction& each, llvm::IRBuilder<>& b) -> llvm::Value* {
    if (!llvm::isa<llvm::SIToFPInst>(each) || !each.getOperand(0)->getType()->isIntegerTy(1))
      return nullptr;
    return b.CreateSelect(each.getOperand(0), llvm::ConstantFP::get(each.getType(), -1),
                          llvm::ConstantFP::get(each.getType(), 0));
  });
}

void expand_wide_funnel_shifts(llvm::Module& module) {
  replace_instructions(module, [](llvm::Instruction& each, llvm::IRBuilder<>& b) -> llvm::Value* {
    const bool left = intrinsic_of(each) == llvm::Intrinsic::fshl;
    if ((!left && intrinsic_of(each) != llvm::Intrinsic::fshr) ||
        !each.getType()->isIntegerTy(64) || llvm::isa<llvm::Constant>(each.getOperand(2)))
      return nullptr;
    llvm::Value* amount = b.CreateAnd(b.CreateTrunc(each.getOperand(2), b.getInt32Ty()), 63);
    // In PTX, a shift by 64 gives 0.
    llvm::Value* rest = b.CreateSub(b.getInt32(64), amount);
    return b.CreateOr(in_ptx(b, "shl.b64", "=l,l,r", each.getOperand(0), left ? amount : rest),
                      in_ptx(b, "shr.b64", "=l,l,r", each.getOperand(1), left ? rest : amount));
  });
}

}  // namespace bkma::opencl
