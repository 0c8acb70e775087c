#pragma once

#include <cstdint>

#include "base/result.hpp"
#include "device/emu/kernel_abi.hpp"

namespace llvm {
class Function;
class Value;
}  // namespace llvm

namespace heddle::device::emu {

/// A kernel in the form of a `KernelEntry`.
struct Entry {
  llvm::Function* function;
  llvm::Value* thread;  ///< The loop's counter.
  std::uint64_t parameters;
  Narrowing narrowing;
};

/// Replaces a kernel with a function that holds its body in a loop over threads.
Result<Entry> loop_over_threads(llvm::Function& kernel);

/// Works out before the loop what is the same for all threads, such as the team's share of the iterations. LLVM leaves
/// in the loop whatever follows a division that a branch guards. For after instructions are lowered.
void hoist_uniform_arithmetic(const Entry& entry);

/// A worksharing loop mostly gives each thread one iteration, yet being a loop it keeps the loop over threads from
/// using vectors. This gives the entry to use instead: it works out whether any thread of the team would repeat any
/// loop, and if none would, runs a copy of the kernel that has no loops. For after `hoist_uniform_arithmetic`.
llvm::Function* add_loopless_version(const Entry& entry);

}  // namespace heddle::device::emu
