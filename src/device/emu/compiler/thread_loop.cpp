#include "device/emu/compiler/thread_loop.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "base/text.hpp"
#include "device/emu/compiler/emitter.hpp"
#include "device/emu/compiler/narrow.hpp"

namespace heddle::device::emu {
namespace {

using llvm::Function;
using llvm::GlobalVariable;
using llvm::Instruction;
using llvm::Value;

/// Collects the stores through `address` in `function`. False if anything else there uses it.
bool is_only_stored_to(Value& address, const Function& function, llvm::SmallVector<Instruction*>& stores) {
  return llvm::all_of(address.uses(), [&](llvm::Use& use) {
    auto* const instruction = llvm::dyn_cast<Instruction>(use.getUser());
    if (instruction != nullptr && instruction->getFunction() != &function) return true;
    if (llvm::isa<llvm::GEPOperator, llvm::AddrSpaceCastOperator>(use.getUser())) {
      return is_only_stored_to(*use.getUser(), function, stores);
    }
    if (!llvm::isa<llvm::StoreInst>(use.getUser()) || use.getOperandNo() != llvm::StoreInst::getPointerOperandIndex()) {
      return false;
    }
    stores.push_back(instruction);
    return true;
  });
}

/// The device runtime sets up state that most kernels never read. Those stores can outnumber a small kernel's own.
void drop_unread_shared_stores(Function& kernel) {
  for (const Instruction& instruction : llvm::instructions(kernel)) {
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr && (call->getCalledFunction() == nullptr || !call->getCalledFunction()->isDeclaration()))
      return;
  }
  for (GlobalVariable& variable : kernel.getParent()->globals()) {
    llvm::SmallVector<Instruction*> stores;
    // All the arrays that are only declared are one and the same.
    if (variable.getAddressSpace() == kSharedSpace && !variable.isDeclaration() &&
        is_only_stored_to(variable, kernel, stores)) {
      for (Instruction* store : stores) store->eraseFromParent();
    }
  }
}

/// Makes an unsigned division harmless wherever it is, and the same wherever it was defined.
void guard_divisor(Instruction& division) {
  Emitter emit(&division);
  division.setOperand(1, emit.CreateBinaryIntrinsic(llvm::Intrinsic::umax, emit.CreateFreeze(division.getOperand(1)),
                                                    llvm::ConstantInt::get(division.getType(), 1)));
}

/// Larger kernels gain too little from a second copy to be worth compiling twice.
constexpr unsigned kMostInstructionsToCopy = 400;

using Instructions = llvm::SetVector<Instruction*>;

/// The branches, and all that they depend on. Empty if that includes memory, or if the function calls another.
Instructions control_flow_of(Function& function) {
  Instructions slice;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (llvm::isa<llvm::CallBase>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction)) return {};
    if (instruction.isTerminator()) slice.insert(&instruction);
  }
  for (std::size_t index = 0; index < slice.size(); ++index) {
    // The first block reads only arguments and registers.
    if (slice[index]->mayReadOrWriteMemory() && !slice[index]->getParent()->isEntryBlock()) return {};
    for (Value* operand : slice[index]->operands()) {
      if (auto* const instruction = llvm::dyn_cast<Instruction>(operand)) slice.insert(instruction);
    }
  }
  return slice;
}

/// A copy of an entry, in which a thread that would repeat a loop goes to the empty block `repeats` instead.
struct LooplessCopy {
  explicit LooplessCopy(const Entry& entry) {
    llvm::ValueToValueMapTy copies;
    function = llvm::CloneFunction(entry.function, copies);
    thread = llvm::cast<llvm::PHINode>(copies[entry.thread]);
    llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
    llvm::FindFunctionBackedges(*function, back_edges);
    repeats = llvm::BasicBlock::Create(function->getContext(), "repeats", function);
    for (const auto& edge : back_edges) {
      auto* const from = const_cast<llvm::BasicBlock*>(edge.first);
      auto* const header = const_cast<llvm::BasicBlock*>(edge.second);
      if (header == thread->getParent()) continue;
      header->removePredecessor(from, true);
      Instruction* const branch = from->getTerminator();
      branch->setSuccessor(llvm::GetSuccessorNumber(from, header), repeats);
    }
  }

  Function* function;
  llvm::PHINode* thread;
  llvm::BasicBlock* repeats;
};

Function* make_loopless_kernel(const Entry& entry) {
  const LooplessCopy copy(entry);
  Emitter(copy.repeats).CreateUnreachable();
  // Threads now run several at once, so a fault has no one thread.
  auto* const announcement =
      llvm::cast<llvm::StoreInst>(&*llvm::find_if(*copy.thread->getParent(), llvm::IsaPred<llvm::StoreInst>));
  announcement->eraseFromParent();
  Emitter emit(copy.function->getEntryBlock().getTerminator());
  emit.CreateStore(emit.getInt32(kSomeThread), emit.register_address(offsetof(Registers, thread)));
  return copy.function;
}

}  // namespace

Result<Entry> loop_over_threads(Function& kernel) {
  drop_unread_shared_stores(kernel);
  llvm::LLVMContext& context = kernel.getContext();
  Emitter emit(context);
  auto* const type =
      llvm::FunctionType::get(emit.getVoidTy(), {emit.getPtrTy(), emit.getInt32Ty(), emit.getInt32Ty()}, false);
  Function* const entry = Function::Create(type, Function::InternalLinkage, "", kernel.getParent());
  entry->takeName(&kernel);
  entry->addFnAttrs(llvm::AttrBuilder(context, kernel.getAttributes().getFnAttrs()));
  entry->setSubprogram(kernel.getSubprogram());

  llvm::BasicBlock* const start = llvm::BasicBlock::Create(context, "start", entry);
  llvm::BasicBlock* const loop = llvm::BasicBlock::Create(context, "thread", entry);
  llvm::BasicBlock* const body = &kernel.getEntryBlock();
  for (Instruction& instruction : llvm::make_early_inc_range(*body)) {
    auto* const variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable != nullptr && variable->isStaticAlloca()) variable->moveBefore(*start, start->end());
  }
  entry->splice(entry->end(), &kernel);

  emit.SetInsertPoint(start);
  for (llvm::Argument& parameter : kernel.args()) {
    if (parameter.hasByValAttr() || kernel.getDataLayout().getTypeAllocSize(parameter.getType()) > sizeof(void*)) {
      return Error{format("kernel '%s' has a parameter that is wider than a pointer", entry->getName().str().c_str())};
    }
    Value* const slot = emit.CreateConstGEP1_32(emit.getPtrTy(), entry->getArg(0), parameter.getArgNo());
    parameter.replaceAllUsesWith(emit.CreateLoad(parameter.getType(), slot));
  }
  emit.CreateBr(loop);

  emit.SetInsertPoint(loop);
  llvm::PHINode* const thread = emit.CreatePHI(emit.getInt32Ty(), 2);
  emit.CreateStore(thread, emit.register_address(offsetof(Registers, thread)));
  emit.CreateAssumption(
      emit.CreateICmpULT(thread, emit.fixed_register(offsetof(Registers, threads), emit.getInt32Ty())));
  Value* const stack = emit.CreateStackSave();
  emit.CreateBr(body);

  llvm::BasicBlock* const latch = llvm::BasicBlock::Create(context, "next", entry);
  for (llvm::BasicBlock& block : *entry) {
    if (llvm::isa_and_present<llvm::ReturnInst>(block.getTerminator())) {
      llvm::ReplaceInstWithInst(block.getTerminator(), llvm::BranchInst::Create(latch));
    }
  }
  llvm::BasicBlock* const done = llvm::BasicBlock::Create(context, "done", entry);
  emit.SetInsertPoint(latch);
  emit.CreateStackRestore(stack);
  Value* const next = emit.CreateAdd(thread, emit.getInt32(1), "", true, true);
  emit.CreateCondBr(emit.CreateICmpEQ(next, entry->getArg(2)), done, loop);
  thread->addIncoming(entry->getArg(1), start);
  thread->addIncoming(next, latch);
  Emitter(done).CreateRetVoid();

  const std::uint64_t parameters = kernel.arg_size();
  kernel.replaceAllUsesWith(llvm::ConstantPointerNull::get(kernel.getType()));
  kernel.eraseFromParent();
  return Entry{.function = entry, .thread = thread, .parameters = parameters, .narrowing = narrowing_of(*entry)};
}

void hoist_uniform_arithmetic(const Entry& entry) {
  llvm::BasicBlock* const start = &entry.function->getEntryBlock();
  const auto is_uniform = [&](const Value* value) {
    const auto* const instruction = llvm::dyn_cast<Instruction>(value);
    return instruction == nullptr || instruction->getParent() == start;
  };
  const llvm::ReversePostOrderTraversal<Function*> definitions_first(entry.function);
  for (llvm::BasicBlock* block : llvm::drop_begin(definitions_first)) {
    for (Instruction& instruction : llvm::make_early_inc_range(*block)) {
      const unsigned opcode = instruction.getOpcode();
      const bool computes = llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::CmpInst, llvm::SelectInst,
                                      llvm::FreezeInst, llvm::MinMaxIntrinsic>(instruction);
      if (!computes || opcode == Instruction::SDiv || opcode == Instruction::SRem) continue;
      if (!llvm::all_of(instruction.operands(), is_uniform)) continue;
      instruction.dropUBImplyingAttrsAndMetadata();
      instruction.moveBefore(start->getTerminator()->getIterator());
      if (instruction.isIntDivRem()) guard_divisor(instruction);
    }
  }
}

Function* add_loopless_version(const Entry& entry) {
  if (entry.function->hasOptNone() || entry.function->getInstructionCount() > kMostInstructionsToCopy ||
      control_flow_of(*entry.function).empty()) {
    return entry.function;
  }
  // The chooser takes each thread's branches, as far as its first repeat, and does nothing else.
  const LooplessCopy chooser(entry);
  llvm::stripDebugInfo(*chooser.function);
  const Instructions needed = control_flow_of(*chooser.function);
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(*chooser.function))) {
    if (needed.contains(&instruction)) continue;
    if (!instruction.use_empty()) instruction.replaceAllUsesWith(llvm::PoisonValue::get(instruction.getType()));
    instruction.eraseFromParent();
  }

  Emitter emit(&chooser.function->getEntryBlock().front());
  Value* const any_repeats = emit.CreateAlloca(emit.getInt1Ty());
  emit.CreateStore(emit.getFalse(), any_repeats);
  llvm::BasicBlock* const next_thread = chooser.thread->getIncomingBlock(1);
  emit.SetInsertPoint(chooser.repeats);
  emit.CreateStore(emit.getTrue(), any_repeats);
  emit.CreateBr(next_thread);

  emit.SetInsertPoint(next_thread->getTerminator()->getSuccessor(0)->getTerminator());
  Value* const chosen =
      emit.CreateSelect(emit.CreateLoad(emit.getInt1Ty(), any_repeats), entry.function, make_loopless_kernel(entry));
  emit.CreateCall(chooser.function->getFunctionType(), chosen,
                  llvm::to_vector_of<Value*>(llvm::make_pointer_range(chooser.function->args())))
      ->setTailCall();
  return chooser.function;
}

}  // namespace heddle::device::emu
