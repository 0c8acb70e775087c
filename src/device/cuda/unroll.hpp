#pragma once

namespace llvm {
class Module;
}

namespace heddle::device::cuda {

/// Asks LLVM to unroll the short loops in which threads take turns to read memory, as in a sum. Such a thread otherwise
/// has one load in flight, too few to fill a GPU's memory bus. Returns whether it found any.
bool mark_reading_loops(llvm::Module& module);

}  // namespace heddle::device::cuda
