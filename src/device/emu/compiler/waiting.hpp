#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Module.h>

namespace heddle::device::emu {

/// Makes threads take turns at the top of each loop that could be waiting for another thread's write. A lock's holder
/// is rarely there, so few turns are wasted. For before instructions are lowered.
void yield_in_polling_loops(llvm::Module& module);

/// In a function that has barriers or shuffles, and so fibers, makes threads take turns in each loop that steps by the
/// team's size. Neighbours then find each other's data in the cache. For before instructions are lowered.
void keep_lanes_abreast(llvm::Function& function);

/// Those in which a thread may have to let others run. For after instructions are lowered.
llvm::SmallPtrSet<const llvm::Function*, 16> functions_that_may_block(llvm::Module& module);

}  // namespace heddle::device::emu
