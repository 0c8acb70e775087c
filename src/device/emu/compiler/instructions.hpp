#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <optional>

#include "device/emu/compiler/emitter.hpp"

namespace heddle::device::emu {

/// An NVVM intrinsic or a line of inline PTX, its name cut at the dots: {"fma", "rz", "ftz", "f"}.
struct GpuInstruction {
  llvm::SmallVector<llvm::StringRef, 6> words;
  llvm::SmallVector<llvm::Value*, 4> operands;
  llvm::Type* type;

  llvm::StringRef word(std::size_t index) const { return index < words.size() ? words[index] : ""; }
  bool has(llvm::StringRef wanted) const { return llvm::is_contained(words, wanted); }
};

/// Empty for a call that any processor can make.
std::optional<GpuInstruction> decode(llvm::CallInst& call);

/// Whether an atomic operation or a fence concerns only the thread's own team.
inline bool has_team_scope(const llvm::Instruction& atomic) {
  return llvm::getAtomicSyncScopeID(&atomic) == atomic.getContext().getOrInsertSyncScopeID("block");
}

/// Replaces all that only a GPU can execute. What cannot be emulated stops the launch, by name, when a thread gets
/// there. `thread` is the value that holds the thread's number, or null to read the register.
void lower_instructions(llvm::Function& function, llvm::Value* thread, std::uint32_t& next_site);

/// For the instructions that only compute. Null for any other.
llvm::Value* lower_arithmetic(Emitter& emit, const GpuInstruction& instruction);

}  // namespace heddle::device::emu
