#include "assembler_level.hpp"

#include <common/image.hpp>

#include <llvm/ADT/DenseSet.h>

namespace bkma::opencl {
namespace {

/// Twice the 255 registers of a work item.
constexpr std::size_t hopeless_words = 510;

/// Of the values that the block both makes and uses.
std::size_t most_live_words(const llvm::BasicBlock& block) {
  const auto words_in = [](const llvm::Value* value) {
    return llvm::divideCeil(value->getType()->getPrimitiveSizeInBits(), 32);
  };
  llvm::DenseSet<const llvm::Value*> live;
  std::size_t words = 0;
  std::size_t most = 0;
  for (const llvm::Instruction& each : llvm::reverse(block)) {
    if (live.erase(&each)) words -= words_in(&each);
    for (const llvm::Value* operand : each.operand_values()) {
      const auto* source = llvm::dyn_cast<llvm::Instruction>(operand);
      if (source != nullptr && source->getParent() == &block && live.insert(source).second)
        words += words_in(source);
    }
    most = std::max(most, words);
  }
  return most;
}

}  // namespace

unsigned best_assembler_level(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    for (const llvm::BasicBlock& block : function) {
      if (most_live_words(block) > hopeless_words) return 1;
    }
  }
  return highest_assembler_level;
}

}  // namespace bkma::opencl
