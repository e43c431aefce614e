#include "back_end.hpp"

#include "assembler_level.hpp"
#include "entry_points.hpp"
#include "globals.hpp"
#include "instructions.hpp"
#include "linker.hpp"
#include "printf.hpp"
#include "signatures.hpp"
#include "target.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include <llvm-c/Target.h>

namespace bkma::opencl {
namespace {

struct ptx_target {
  int architecture;
  /// As old as will do, since a driver reads no PTX that is newer than itself.
  int version;
};

/// Newest first. Later cards run sm_90's PTX.
constexpr ptx_target targets[] = {{90, 78}, {89, 78}, {87, 74}, {86, 71}, {80, 70}, {75, 63},
                                  {72, 63}, {70, 63}, {62, 63}, {61, 63}, {60, 63}};

/// A call puts the private arrays that it is given in memory, so nearly every one is worth
/// inlining. LLVM's own threshold is 250.
constexpr int inlining_threshold = 3000;

const ptx_target& target_for(int architecture) {
  for (const ptx_target& each : targets) {
    if (each.architecture <= architecture) return each;
  }
  throw std::runtime_error("sm_" + std::to_string(architecture) + " is older than sm_60");
}

std::unique_ptr<llvm::TargetMachine> machine_for(const ptx_target& target) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  std::string problem;
  // Under a small code model, the optimiser makes tables of pointers relative, which PTX cannot
  // hold.
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(target_triple, problem)
          ->createTargetMachine(target_triple, "sm_" + std::to_string(target.architecture),
                                "+ptx" + std::to_string(target.version), {}, std::nullopt,
                                llvm::CodeModel::Large, llvm::CodeGenOpt::Aggressive));
}

/// `pipeline` is in the notation of `opt -passes`.
void run_passes(llvm::Module& module, llvm::TargetMachine& machine, const char* pipeline) {
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = false;
  tuning.LoopInterleaving = false;
  tuning.InlinerThreshold = inlining_threshold;
  llvm::PassBuilder builder(&machine, tuning);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

std::string emit_ptx(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::SmallString<0> ptx;
  llvm::raw_svector_ostream stream(ptx);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr, llvm::CGFT_AssemblyFile);
  passes.run(module);
  return std::string(ptx);
}

}  // namespace

image make_executable(llvm::Module& module, int card_architecture,
                      const std::filesystem::path& builtins) {
  const ptx_target& target = target_for(card_architecture);
  const std::unique_ptr<llvm::TargetMachine> machine = machine_for(target);
  image made{.kind = image_kind::executable,
             .architecture = target.architecture,
             .kernels = signatures_of(module)};
  // Linked objects get the least optimisation that any of them asked for.
  bool optimise = true;
  std::optional<unsigned> asked_level;
  for (const llvm::Function& function : module) {
    optimise &= !function.hasFnAttribute(unoptimised_attribute);
    if (!function.hasFnAttribute(assembler_level_attribute)) continue;
    asked_level =
        std::min<unsigned>(asked_level.value_or(highest_assembler_level),
                           function.getFnAttributeAsParsedInteger(assembler_level_attribute));
  }

  module.getOrInsertNamedMetadata("nvvm.annotations")->clearOperands();
  for (const kernel_signature& kernel : made.kernels) add_entry_point(module, kernel);
  link_builtins(module, builtins);
  llvm::internalizeModule(module, [](const llvm::GlobalValue& value) {
    const auto* function = llvm::dyn_cast<llvm::Function>(&value);
    return function != nullptr && function->getCallingConv() == llvm::CallingConv::PTX_Kernel;
  });
  run_passes(module, *machine, "globaldce");
  require_definitions(module);
  keep_rounding_to_even(module);

  let_barriers_order_restricted(module, made.kernels);
  inline_readers_of_launch_values(module);
  inline_formats(module);
  run_passes(
      module, *machine,
      "function(nvvm-reflect,sroa,simplifycfg),always-inline,globaldce,function(sroa),verify");
  read_launch_values_from_parameter(module);
  made.prints = module.getFunction("printf") != nullptr;
  lower_printf(module);
  for (const kernel_signature& kernel : made.kernels)
    bound_local_ids(*module.getFunction(kernel.name), kernel);

  if (optimise) {
    hide_products_in_sums(module);
    run_passes(module, *machine, "default<O3>");
    reveal_products(module);
  }
  // The mends below look for the forms that instcombine makes.
  run_passes(module, *machine,
             optimise ? "function(scalarizer)" : "function(instcombine,scalarizer)");
  if (optimise) relax_divisions(module);
  convert_signed_truths(module);
  expand_wide_funnel_shifts(module);
  pad_constant_vectors(module);
  give_internals_safe_names(module);
  made.assembler_level = asked_level.value_or(best_assembler_level(module));
  made.code = emit_ptx(module, *machine);
  return made;
}

}  // namespace bkma::opencl
