#include "device/emu/compiler/waiting.hpp"

#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/InstIterator.h>

#include "device/emu/compiler/instructions.hpp"

namespace heddle::device::emu {
namespace {

using llvm::Function;
using llvm::Instruction;
using llvm::Module;
using llvm::StringRef;
using llvm::Value;
using Instructions = llvm::SetVector<Instruction*>;

/// The instructions that satisfy `wanted`, and the calls that may lead to one.
Instructions leading_to(Module& module, llvm::function_ref<bool(Instruction&)> wanted) {
  Instructions found;
  llvm::SmallVector<Instruction*> indirect_calls;
  for (Function& function : module) {
    for (Instruction& instruction : llvm::instructions(function)) {
      if (wanted(instruction)) found.insert(&instruction);
      const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr && !call->isInlineAsm() && !llvm::isa<Function>(call->getCalledOperand())) {
        indirect_calls.push_back(&instruction);
      }
    }
  }
  llvm::SmallPtrSet<Function*, 16> visited;
  for (std::size_t index = 0; index < found.size(); ++index) {
    Function* const function = found[index]->getFunction();
    if (!visited.insert(function).second) continue;
    for (const llvm::Use& use : function->uses()) {
      auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
      if (call != nullptr && call->isCallee(&use)) {
        found.insert(call);
      } else {
        found.insert_range(indirect_calls);
      }
    }
  }
  return found;
}

/// Whether a loop could be using it to watch for another thread's write.
bool polls(Instruction& instruction) {
  if (auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    const std::optional<GpuInstruction> decoded = decode(*call);
    return call->isInlineAsm() ||
           (decoded &&
            llvm::is_contained({"membar", "fence", "nanosleep", "atomic", "barrier", "bar"}, decoded->word(0)));
  }
  if (!instruction.isAtomic() && !instruction.isVolatile()) return false;
  return llvm::isa<llvm::FenceInst, llvm::LoadInst>(instruction) || !instruction.use_empty();
}

bool blocks(Instruction& instruction) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
  return name.consume_front("heddle_emu_") &&
         llvm::is_contained({"meet", "active_mask", "barrier", "yield", "pace", "idle", "exit"}, name);
}

/// Whether it has no effect, and its result can only be changed by a thread of the same team.
bool only_watches_team(Instruction& instruction) {
  if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    return load->getPointerAddressSpace() == kSharedSpace || has_team_scope(*load);
  }
  if (auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    const std::optional<GpuInstruction> decoded = decode(*call);
    return decoded && decoded->word(0) == "nanosleep";
  }
  return llvm::isa<llvm::FenceInst>(instruction) ||
         !(llvm::isa<llvm::PHINode>(instruction) || instruction.mayReadOrWriteMemory());
}

/// Such a loop is a barrier made by hand: once all threads that can run are in one, none will ever leave.
bool is_idle_loop(const llvm::Cycle& cycle) {
  return cycle.getNumBlocks() == 1 && llvm::all_of(*cycle.getHeader(), only_watches_team);
}

void idle_before_repeating(llvm::BasicBlock* loop) {
  llvm::BasicBlock* const repeat = llvm::SplitEdge(loop, loop);
  Emitter emit(&loop->front());
  llvm::PHINode* const again = emit.CreatePHI(emit.getInt32Ty(), 2);
  for (llvm::BasicBlock* from : llvm::predecessors(loop))
    again->addIncoming(emit.getInt32(from == repeat ? 1 : 0), from);
  Emitter(repeat->getTerminator()).call_service("idle", emit.getVoidTy(), {again});
}

void yield_now_and_then(llvm::BasicBlock* header, StringRef service) {
  Emitter emit(&*header->getFirstInsertionPt());
  Value* const patience = emit.register_address(offsetof(Registers, patience));
  Value* const left = emit.CreateSub(emit.CreateLoad(emit.getInt32Ty(), patience), emit.getInt32(1));
  emit.CreateStore(left, patience);
  emit.enter_rare_branch(emit.CreateIsNeg(left));
  emit.call_service(service, emit.getVoidTy());
}

bool is_team_size(const Value* value) {
  if (const auto* const cast = llvm::dyn_cast<llvm::CastInst>(value)) return is_team_size(cast->getOperand(0));
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == "llvm.nvvm.read.ptx.sreg.ntid.x";
}

bool steps_by_team_size(const Instruction& instruction) {
  return instruction.getOpcode() == Instruction::Add && llvm::any_of(instruction.operands(), is_team_size);
}

}  // namespace

void yield_in_polling_loops(Module& module) {
  llvm::MapVector<Function*, llvm::SmallVector<llvm::BasicBlock*>> polling;
  for (Instruction* instruction : leading_to(module, polls)) {
    polling[instruction->getFunction()].push_back(instruction->getParent());
  }
  llvm::MapVector<llvm::BasicBlock*, bool> header_is_idle;
  for (const auto& [function, blocks] : polling) {
    llvm::CycleInfo cycles;
    cycles.compute(*function);
    for (llvm::BasicBlock* block : blocks) {
      for (const llvm::Cycle* cycle = cycles.getCycle(block); cycle != nullptr; cycle = cycle->getParentCycle()) {
        header_is_idle[cycle->getHeader()] = is_idle_loop(*cycle);
      }
    }
  }
  for (const auto& [header, is_idle] : header_is_idle) {
    if (is_idle) {
      idle_before_repeating(header);
    } else {
      yield_now_and_then(header, "yield");
    }
  }
}

void keep_lanes_abreast(Function& function) {
  const auto meets = [](Instruction& instruction) {
    auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const std::optional<GpuInstruction> decoded = call != nullptr ? decode(*call) : std::nullopt;
    return decoded && llvm::is_contained({"barrier", "shfl"}, decoded->word(0));
  };
  if (llvm::none_of(llvm::instructions(function), meets)) return;
  llvm::CycleInfo cycles;
  cycles.compute(function);
  llvm::SetVector<llvm::BasicBlock*> headers;
  for (const Instruction& instruction : llvm::make_filter_range(llvm::instructions(function), steps_by_team_size)) {
    const llvm::Cycle* const cycle = cycles.getCycle(instruction.getParent());
    // A loop that polls has its own turns, which also watch for a stall.
    const auto is_quiet = [](llvm::BasicBlock* block) { return llvm::none_of(*block, polls); };
    if (cycle != nullptr && llvm::all_of(cycle->blocks(), is_quiet)) headers.insert(cycle->getHeader());
  }
  for (llvm::BasicBlock* header : headers) yield_now_and_then(header, "pace");
}

llvm::SmallPtrSet<const Function*, 16> functions_that_may_block(Module& module) {
  llvm::SmallPtrSet<const Function*, 16> functions;
  for (const Instruction* instruction : leading_to(module, blocks)) functions.insert(instruction->getFunction());
  return functions;
}

}  // namespace heddle::device::emu
