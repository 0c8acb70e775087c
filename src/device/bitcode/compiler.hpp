// What the programs that compile bitcode images share. device/gpu/compile.hpp starts them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/function_ref.hpp"
#include "base/result.hpp"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace heddle::device::bitcode {

/// Gets the image with the device runtime linked in and tracing settled, and the compiler's own arguments.
///
/// Only kernels and variables that the host may ask for are external, no function names a processor, and constructors
/// and destructors are the kernels `gpu::kConstructorKernel` and `gpu::kDestructorKernel`. Nothing is optimised yet.
using Backend = FunctionRef<Result<std::string>(llvm::Module& module, std::span<char* const> arguments)>;

/// A compiler's whole `main`: reads the image from standard input, and writes the result or the error.
int run_compiler(int argc, char** argv, Backend backend);

/// For a GPU such as "sm_90", and a PTX version such as "+ptx78".
Result<std::unique_ptr<llvm::TargetMachine>> make_nvptx_machine(const std::string& architecture,
                                                                const std::string& features);

/// `passes` are as `opt` takes them. Functions built with -O0 stay as they are.
void optimize(llvm::Module& module, llvm::TargetMachine& machine, const char* passes = "default<O3>");

/// Adds, as internal, the definitions in `library` that `module` needs.
Status link_library(llvm::Module& module, std::unique_ptr<llvm::Module> library);

}  // namespace heddle::device::bitcode
