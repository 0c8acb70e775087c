#pragma once

#include "base/result.hpp"

namespace llvm {
class DataLayout;
class Module;
class Triple;
}  // namespace llvm

namespace heddle::device::emu {

/// Turns a whole NVPTX program, with its device runtime linked in, into host IR that follows kernel_abi.hpp.
Status rewrite_for_host(llvm::Module& module, const llvm::Triple& host, const llvm::DataLayout& host_layout);

/// Makes each function stop the launch rather than overflow its stack. For after inlining, when frames are final.
void guard_stacks(llvm::Module& module);

/// Whether the host's math library has it, and so stands in for the GPU's.
bool is_in_math_library(const std::string& name);

}  // namespace heddle::device::emu
