// Flang 22 starts a kernel on all threads if it holds one parallel loop, whatever statements stand beside that loop.
// `heddle fc` passes Flang's device bitcode through this program, so that those statements act as if run once a team.
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/ConstantFold.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>
#include <cstdint>

#include "device/bitcode/compiler.hpp"
#include "device/gpu/abi.hpp"

namespace heddle::device::bitcode {
namespace {

// Members of the configuration that begins a kernel's environment. See gpu::KernelEnvironment.
constexpr unsigned kModeField = 2;
constexpr unsigned kMaxThreadsField = 4;

/// What sequential code does to memory that the team shares, from harmless to worst.
enum class Effect : std::uint8_t { kNone, kReads, kWrites };

llvm::GlobalVariable* environment_of(llvm::Function& kernel) {
  return kernel.getParent()->getNamedGlobal((kernel.getName() + "_kernel_environment").str());
}

bool starts_on_all_threads(llvm::Function& function) {
  const llvm::GlobalVariable* environment = environment_of(function);
  if (environment == nullptr) return false;
  const llvm::Constant* mode = environment->getInitializer()->getAggregateElement(0U)->getAggregateElement(kModeField);
  return mode->getUniqueInteger() != static_cast<std::uint64_t>(gpu::ExecutionMode::kGeneric);
}

/// True of the function that holds a `teams` region.
bool is_outlined(const llvm::Function& function) { return function.hasLocalLinkage() && function.hasOneUse(); }

/// Even a combined construct reads its arrays' bounds before the region. Flang tags those loads when it optimises.
bool reads_descriptor(const llvm::Instruction& instruction) {
  const llvm::MDNode* tag = instruction.getMetadata(llvm::LLVMContext::MD_tbaa);
  if (tag == nullptr || !llvm::isa<llvm::LoadInst>(instruction)) return false;
  const auto* name = llvm::dyn_cast<llvm::MDString>(llvm::cast<llvm::MDNode>(tag->getOperand(1))->getOperand(0));
  return name != nullptr && name->getString() == "descriptor member";
}

Effect effect_of_access(const llvm::Value* pointer, Effect access) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
  const auto is_harmless = [access](const llvm::Value* object) {
    if (llvm::isa<llvm::AllocaInst, llvm::ConstantPointerNull>(object)) return true;
    if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(object)) return global->isConstant();
    // The region cannot change an argument that it is never given.
    return access == Effect::kReads && llvm::isa<llvm::Argument>(object) && !llvm::PointerMayBeCaptured(object, true);
  };
  return std::ranges::all_of(objects, is_harmless) ? Effect::kNone : access;
}

Effect effect_of(const llvm::Instruction& instruction) {
  if (!instruction.mayReadOrWriteMemory() || reads_descriptor(instruction)) return Effect::kNone;
  const Effect access = instruction.mayWriteToMemory() ? Effect::kWrites : Effect::kReads;
  if (const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction)) {
    return effect_of_access(pointer, access);
  }
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr) return access;

  const llvm::StringRef name = call->getCalledOperand()->getName();
  if (name.starts_with("__kmpc_") || name.starts_with("omp_get_")) return Effect::kNone;
  if (name.starts_with("llvm.stack") || name == "llvm.assume") return Effect::kNone;
  if (!call->onlyAccessesArgMemory()) return access;
  Effect worst = Effect::kNone;
  for (const llvm::Use& argument : call->args()) {
    if (!argument->getType()->isPointerTy()) continue;
    const bool only_reads = access == Effect::kReads || call->onlyReadsMemory(argument.getOperandNo());
    worst = std::max(worst, effect_of_access(argument, only_reads ? Effect::kReads : Effect::kWrites));
  }
  return worst;
}

/// A copy in which each kernel holds its `teams` region, and pointers lead straight to their objects, even at -O0.
/// Parallel regions and the bodies of shared loops stay apart, since only the runtime calls them.
std::unique_ptr<llvm::Module> flatten(const llvm::Module& module, llvm::TargetMachine& machine) {
  std::unique_ptr<llvm::Module> copy = llvm::CloneModule(module);
  for (llvm::Function& function : *copy) {
    function.removeFnAttr(llvm::Attribute::OptimizeNone);
    if (is_outlined(function)) function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
  optimize(*copy, machine, "cgscc(inline,function(sroa,early-cse),function-attrs)");
  return copy;
}

/// Guarding the writes would not do: what the region leaves in a local variable is on each thread's own stack.
void limit_to_one_thread(llvm::Function& kernel) {
  llvm::GlobalVariable* environment = environment_of(kernel);
  llvm::Constant* one = llvm::ConstantInt::get(llvm::Type::getInt32Ty(kernel.getContext()), 1);
  environment->setInitializer(
      llvm::ConstantFoldInsertValueInstruction(environment->getInitializer(), one, {0, kMaxThreadsField}));
  // The optimiser fills the environment in again from these.
  kernel.addFnAttr("omp_target_thread_limit", "1");
  kernel.addFnAttr("nvvm.maxntid", "1");
}

/// Keeps a thread from changing, in the region, what a slower one has yet to read before it.
void meet_before_region(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr) continue;
    if (is_outlined(*callee)) meet_before_region(*callee);
    if (callee->getName() != "__kmpc_parallel_60") continue;
    llvm::Value* location = call->getArgOperand(0);
    llvm::Value* thread = call->getArgOperand(1);
    const llvm::FunctionCallee barrier = function.getParent()->getOrInsertFunction(
        "__kmpc_barrier_simple_spmd", call->getType(), location->getType(), thread->getType());
    llvm::CallInst* meeting = llvm::CallInst::Create(barrier, {location, thread}, "", call->getIterator());
    meeting->setConvergent();
    meeting->setDebugLoc(call->getDebugLoc());
  }
}

Status mend(const char* path) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const std::unique_ptr<llvm::Module> module = llvm::parseIRFile(path, problem, context);
  if (!module) return Error{problem.getMessage().str()};
  if (std::ranges::none_of(*module, starts_on_all_threads)) return {};
  const auto machine = make_nvptx_machine("sm_70", "+ptx70");
  if (!machine) return machine.error();

  const std::unique_ptr<llvm::Module> flat = flatten(*module, **machine);
  for (llvm::Function& kernel : *module) {
    if (!starts_on_all_threads(kernel)) continue;
    Effect worst = Effect::kNone;
    for (const llvm::Instruction& instruction : llvm::instructions(flat->getFunction(kernel.getName()))) {
      worst = std::max(worst, effect_of(instruction));
    }
    if (worst == Effect::kWrites) limit_to_one_thread(kernel);
    if (worst == Effect::kReads) meet_before_region(kernel);
  }

  llvm::Error error = llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    llvm::WriteBitcodeToFile(*module, out);
    return llvm::Error::success();
  });
  if (error) return Error{llvm::toString(std::move(error))};
  return {};
}

}  // namespace
}  // namespace heddle::device::bitcode

int main(int argc, char** argv) {
  if (argc != 2) {
    llvm::errs() << "usage: " << argv[0] << " BITCODE\n";
    return 2;
  }
  const heddle::Status mended = heddle::device::bitcode::mend(argv[1]);
  if (mended) return 0;
  llvm::errs() << "heddle: error: cannot mend the kernels in " << argv[1] << ": " << mended.error().message << '\n';
  return 1;
}
