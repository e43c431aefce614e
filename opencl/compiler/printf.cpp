#include "printf.hpp"

#include "target.hpp"

#include <fmt/core.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/Regex.h>

namespace bkma::opencl {
namespace {

constexpr std::size_t most_cuda_arguments = 32;

class printf_call {
 public:
  explicit printf_call(llvm::CallInst& call) : call_(call), builder_(&call) {}

  void replace() {
    llvm::StringRef format;
    if (!llvm::getConstantStringInfo(call_.getArgOperand(0), format))
      refuse("the format must be a string literal");
    for (std::size_t at = 0; (at = format.find('%')) != llvm::StringRef::npos;) {
      format_ += format.take_front(at);
      format = format.drop_front(at);
      format = format.drop_front(add_conversion(format));
    }
    format_ += format;
    print();
    call_.replaceAllUsesWith(builder_.CreateSExt(failed_, call_.getType()));
    call_.eraseFromParent();
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    const llvm::DebugLoc& place = call_.getDebugLoc();
    throw std::runtime_error(
        fmt::format("printf on line {}: {}", place ? place.getLine() : 0, reason));
  }

  /// Returns the length of the conversion with which `format` starts.
  std::size_t add_conversion(llvm::StringRef format) {
    if (format.startswith("%%")) {
      format_ += "%%";
      return 2;
    }
    static const llvm::Regex conversion(
        "^(%[-+ #0]*[0-9]*(\\.[0-9]*)?)(v(2|3|4|8|16))?(hh|hl|h|ll|l|z)?([diouxXfFeEgGaAcsp])");
    llvm::SmallVector<llvm::StringRef> parts;
    if (!conversion.match(format, &parts))
      refuse("'" + format.take_front(8).str() + "' starts no conversion of OpenCL C");
    if (next_ == call_.arg_size()) refuse("'" + parts[0].str() + "' has no argument");
    llvm::Value* argument = call_.getArgOperand(next_++);
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(argument->getType());
    const unsigned lanes = vector == nullptr ? 1 : vector->getNumElements();
    if (parts[4] != (vector == nullptr ? "" : std::to_string(lanes)))
      refuse(fmt::format("'{}' is given {} values", parts[0].str(), lanes));
    for (unsigned lane = 0; lane < lanes; ++lane) {
      if (lane > 0) format_ += ',';
      if (values_.size() == most_cuda_arguments) print();
      llvm::Value* value =
          widened(vector == nullptr ? argument : builder_.CreateExtractElement(argument, lane),
                  parts[5], parts[6].front());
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
    if (!among("diouxX") || !type->isIntegerTy())
      refuse(fmt::format("argument {} has the wrong type for %{}", next_ - 1, letter));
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

}  // namespace

void lower_printf(llvm::Module& module) {
  llvm::Function* printf = module.getFunction("printf");
  if (printf == nullptr) return;
  for (llvm::User* user : llvm::make_early_inc_range(printf->users()))
    printf_call(*llvm::cast<llvm::CallInst>(user)).replace();
  printf->eraseFromParent();
}

}  // namespace bkma::opencl
