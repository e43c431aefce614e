#include "printf.hpp"

#include "callers.hpp"
#include "target.hpp"

#include <fmt/core.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace bkma::opencl {
namespace {

constexpr std::size_t most_cuda_arguments = 32;

class printf_call {
 public:
  printf_call(llvm::CallInst& call, llvm::Instruction* before) : call_(call), builder_(before) {
    builder_.SetCurrentDebugLocation(call.getDebugLoc());
  }

  /// Gives the call's result.
  llvm::Value* emit(llvm::StringRef format) {
    for (std::size_t at = 0; (at = format.find('%')) != llvm::StringRef::npos;) {
      format_ += format.take_front(at);
      format = format.drop_front(at);
      const std::size_t length = add_conversion(format);
      if (length == 0) {
        failed_ = builder_.getTrue();
        break;
      }
      format = format.drop_front(length);
    }
    for (const char letter : format) format_.append(letter == '%' ? 2 : 1, letter);
    print();
    return builder_.CreateSExt(failed_, call_.getType());
  }

 private:
  /// Returns the length of the conversion with which `format` starts, or 0 if it is a wrong one.
  std::size_t add_conversion(llvm::StringRef format) {
    if (format.startswith("%%")) {
      format_ += "%%";
      return 2;
    }
    static const llvm::Regex conversion(
        "^(%[-+ #0]*[0-9]*(\\.[0-9]*)?)(v(2|3|4|8|16))?(hh|hl|h|ll|l|z)?([diouxXfFeEgGaAcsp])");
    llvm::SmallVector<llvm::StringRef> parts;
    if (!conversion.match(format, &parts) || next_ == call_.arg_size()) return 0;
    llvm::Value* argument = call_.getArgOperand(next_++);
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(argument->getType());
    const unsigned lanes = vector == nullptr ? 1 : vector->getNumElements();
    if (parts[4] != (vector == nullptr ? "" : std::to_string(lanes))) return 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      llvm::Value* value =
          widened(vector == nullptr ? argument : builder_.CreateExtractElement(argument, lane),
                  parts[5], parts[6].front());
      if (value == nullptr) return 0;
      if (lane > 0) format_ += ',';
      if (values_.size() == most_cuda_arguments) print();
      format_ += (parts[1] + (value->getType()->isIntegerTy(64) ? "ll" : "") + parts[6]).str();
      values_.push_back(value);
    }
    return parts[0].size();
  }

  llvm::Value* widened(llvm::Value* value, llvm::StringRef length, char letter) {
    const llvm::Type* type = value->getType();
    const auto among = [letter](llvm::StringRef letters) { return letters.contains(letter); };
    if (among("fFeEgGaA") && type->isFloatingPointTy())
      return builder_.CreateFPExt(value, builder_.getDoubleTy());
    if (among("sp") && type->isPointerTy())
      return builder_.CreatePointerBitCastOrAddrSpaceCast(value, builder_.getPtrTy());
    if (among("c") && type->isIntegerTy())
      return builder_.CreateZExtOrTrunc(value, builder_.getInt32Ty());
    if (!among("diouxX") || !type->isIntegerTy()) return nullptr;
    const unsigned bits = length == "hh" ? 8 : length == "h" ? 16 : type->getIntegerBitWidth();
    return builder_.CreateIntCast(builder_.CreateIntCast(value, builder_.getIntNTy(bits), false),
                                  builder_.getInt64Ty(), among("di"));
  }

  void print() {
    std::vector<llvm::Type*> types;
    for (const llvm::Value* value : values_) types.push_back(value->getType());
    auto* record = llvm::StructType::get(call_.getContext(), types);
    llvm::Value* arguments = llvm::ConstantPointerNull::get(builder_.getPtrTy());
    if (!values_.empty()) {
      llvm::Instruction* first = &call_.getFunction()->getEntryBlock().front();
      arguments = new llvm::AllocaInst(record, 0, nullptr, llvm::Align(8), "", first);
    }
    for (unsigned i = 0; i < values_.size(); ++i)
      builder_.CreateStore(values_[i], builder_.CreateStructGEP(record, arguments, i));
    llvm::Value* format = builder_.CreateAddrSpaceCast(
        builder_.CreateGlobalString(format_, "format", global_space), builder_.getPtrTy());
    const llvm::FunctionCallee vprintf = call_.getModule()->getOrInsertFunction(
        "vprintf", builder_.getInt32Ty(), builder_.getPtrTy(), builder_.getPtrTy());
    llvm::Value* result = builder_.CreateCall(vprintf, {format, arguments});
    failed_ = builder_.CreateOr(builder_.CreateIsNeg(result), failed_);
    format_.clear();
    values_.clear();
  }

  llvm::CallInst& call_;
  llvm::IRBuilder<> builder_;
  unsigned next_ = 1;
  std::string format_;
  std::vector<llvm::Value*> values_;
  llvm::Value* failed_ = builder_.getFalse();
};

std::optional<llvm::StringRef> literal_in(const llvm::Value* value) {
  llvm::StringRef text;
  return llvm::getConstantStringInfo(value, text) ? std::optional(text) : std::nullopt;
}

/// The literals among which the program chooses a call's format.
llvm::SetVector<llvm::Value*> formats_of(const llvm::CallInst& call) {
  llvm::SetVector<llvm::Value*> found;
  found.insert(call.getArgOperand(0));
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (llvm::isa<llvm::SelectInst, llvm::PHINode>(found[i])) {
      for (llvm::Value* choice : llvm::cast<llvm::User>(found[i])->operand_values()) {
        if (choice->getType()->isPointerTy()) found.insert(choice);
      }
    } else if (!literal_in(found[i])) {
      const llvm::DebugLoc& place = call.getDebugLoc();
      throw std::runtime_error(fmt::format("printf on line {}: the format must be a string literal",
                                           place ? place.getLine() : 0));
    }
  }
  found.remove_if([](const llvm::Value* each) { return llvm::isa<llvm::Instruction>(each); });
  return found;
}

void lower(llvm::CallInst& call) {
  llvm::Value* result = llvm::PoisonValue::get(call.getType());
  for (llvm::Value* format : formats_of(call)) {
    llvm::BasicBlock* before = call.getParent();
    llvm::Instruction* if_chosen = llvm::SplitBlockAndInsertIfThen(
        llvm::IRBuilder<>(&call).CreateICmpEQ(call.getArgOperand(0), format), &call, false);
    llvm::PHINode* merged = llvm::IRBuilder<>(&call).CreatePHI(call.getType(), 2);
    merged->addIncoming(result, before);
    merged->addIncoming(printf_call(call, if_chosen).emit(literal_in(format).value_or("")),
                        if_chosen->getParent());
    result = merged;
  }
  call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

}  // namespace

void inline_formats(llvm::Module& module) {
  const llvm::Function* printf = module.getFunction("printf");
  const auto is_passed_down = [](const llvm::User* call) {
    return !literal_in(call->getOperand(0));
  };
  if (printf != nullptr && llvm::any_of(printf->users(), is_passed_down))
    inline_all_reaching(module, "printf");
}

void lower_printf(llvm::Module& module) {
  llvm::Function* printf = module.getFunction("printf");
  if (printf == nullptr) return;
  while (!printf->user_empty()) lower(*llvm::cast<llvm::CallInst>(printf->user_back()));
  printf->eraseFromParent();
}

}  // namespace bkma::opencl
