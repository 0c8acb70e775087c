#pragma once

#include "device/emu/kernel_abi.hpp"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

/// Most kernels only share out the iterations of loops, and cannot tell which thread runs which. One thread can then
/// stand for a whole team, and passes through memory in order, with vectors, as host code would.
namespace heddle::device::emu {

/// Notes on each kernel how far it can be narrowed. For before the runtime is inlined.
void find_narrow_kernels(llvm::Module& module);

Narrowing narrowing_of(const llvm::Function& function);

/// For after the runtime is inlined.
void assume_one_thread(llvm::Function& kernel);

}  // namespace heddle::device::emu
