#pragma once

namespace llvm {
class Module;
}  // namespace llvm

namespace heddle::device::emu {

/// On a variable that has a gap after it: its size without the gap.
inline constexpr const char* kWatchedSizeAttribute = "heddle-size";

/// For before the GPU's optimiser: keeps it from reading memory that the program does not.
void prepare_to_watch(llvm::Module& module);

/// For after it: puts a gap after each variable, and a call of the emulator before each access that could go astray.
void watch_accesses(llvm::Module& module);

}  // namespace heddle::device::emu
