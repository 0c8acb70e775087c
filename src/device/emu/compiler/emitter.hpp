#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cstddef>

#include "device/emu/kernel_abi.hpp"

namespace heddle::device::emu {

inline constexpr unsigned kSharedSpace = 3;

/// Builds the IR through which a kernel reaches the emulator.
class Emitter : public llvm::IRBuilder<> {
 public:
  using IRBuilder::IRBuilder;

  llvm::Module& module() const { return *GetInsertBlock()->getModule(); }

  /// `offset` is that of a field of `Registers`.
  llvm::Value* register_address(std::size_t offset) {
    llvm::Type* const type = llvm::ArrayType::get(getInt64Ty(), sizeof(Registers) / sizeof(std::uint64_t));
    auto* const registers = module().getOrInsertGlobal("heddle_emu_registers", type);
    registers->setThreadLocalMode(llvm::GlobalValue::InitialExecTLSModel);
    return CreateConstInBoundsGEP1_64(getInt8Ty(), CreateThreadLocalAddress(registers), offset);
  }

  /// A register that does not change under a running function. It is read on entry, and so outside all loops.
  llvm::Value* fixed_register(std::size_t offset, llvm::Type* type) {
    llvm::BasicBlock& entry = GetInsertBlock()->getParent()->getEntryBlock();
    Emitter at_entry(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
    return at_entry.CreateLoad(type, at_entry.register_address(offset));
  }

  /// Calls `heddle_emu_NAME`. The call keeps its own place and its caller's frame, for the lines in reports.
  llvm::CallInst* call_service(llvm::StringRef name, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments = {}) {
    llvm::SmallVector<llvm::Type*> parameters;
    for (const llvm::Value* argument : arguments) parameters.push_back(argument->getType());
    auto* const type = llvm::FunctionType::get(result, parameters, false);
    llvm::CallInst* const call =
        CreateCall(module().getOrInsertFunction(("heddle_emu_" + name).str(), type), arguments);
    call->addFnAttr(llvm::Attribute::NoMerge);
    call->setTailCallKind(llvm::CallInst::TCK_NoTail);
    return call;
  }

  /// What is built next runs only if `condition` holds.
  void enter_rare_branch(llvm::Value* condition) {
    llvm::MDNode* const weights = llvm::MDBuilder(getContext()).createUnlikelyBranchWeights();
    SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, GetInsertPoint(), false, weights));
  }

  /// Stops the launch if a thread gets here.
  llvm::CallInst* fail(const llvm::Twine& cause) {
    llvm::CallInst* const call = call_service("fail", getVoidTy(), {CreateGlobalString(cause.str())});
    call->setDoesNotReturn();
    call->addFnAttr(llvm::Attribute::Cold);
    return call;
  }
};

}  // namespace heddle::device::emu
