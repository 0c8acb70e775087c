// cuda-compile INSTRUMENTATION ARCHITECTURE PTX_VERSION [LIBDEVICE]: turns a bitcode image into PTX.
#include "device/bitcode/compiler.hpp"

#include <llvm-c/TargetMachine.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>

namespace heddle::device::cuda {
namespace {

/// The C name of a maths intrinsic that a GPU has no instruction for, or else empty.
std::string library_name_of(const llvm::Function& intrinsic) {
  constexpr llvm::StringLiteral kNames[] = {"acos", "asin",  "atan", "atan2",  "cos",     "cosh",  "exp",   "exp10",
                                            "exp2", "ldexp", "log",  "log10",  "log2",    "pow",   "powi",  "sin",
                                            "sinh", "tan",   "tanh", "lround", "llround", "lrint", "llrint"};
  const llvm::StringRef name = intrinsic.getName().drop_front(llvm::StringRef("llvm.").size()).split('.').first;
  if (std::ranges::find(kNames, name) == std::end(kNames)) return "";
  const llvm::Type* type = intrinsic.getArg(0)->getType();
  if (!type->isFloatTy() && !type->isDoubleTy()) return "";
  return (name.starts_with("lr") ? "l" : "") + name.str() + (type->isFloatTy() ? "f" : "");
}

/// Points the module's maths at NVIDIA's library, and links that.
Status link_maths(llvm::Module& module, const char* libdevice) {
  auto file = llvm::MemoryBuffer::getFile(libdevice);
  if (!file) return Error{std::string("cannot read ") + libdevice + ": " + file.getError().message()};
  auto library = llvm::getOwningLazyBitcodeModule(std::move(*file), module.getContext());
  if (!library) return Error{std::string("cannot read ") + libdevice + ": " + llvm::toString(library.takeError())};

  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (!function.isDeclaration()) continue;
    const std::string name = "__nv_" + (function.isIntrinsic() ? library_name_of(function) : function.getName().str());
    const llvm::Function* replacement = (*library)->getFunction(name);
    if (replacement == nullptr || replacement->getFunctionType() != function.getFunctionType()) continue;
    function.replaceAllUsesWith(module.getOrInsertFunction(name, function.getFunctionType()).getCallee());
    function.eraseFromParent();
  }
  return bitcode::link_library(module, std::move(*library));
}

/// The back end would crash on these, or leave the driver to reject them with no hint.
Status check_defined(const llvm::Module& module, bool has_libdevice) {
  constexpr llvm::StringLiteral kFromDriver[] = {"vprintf", "malloc", "free", "__assertfail",
                                                 "__heddle_dynamic_shared"};
  std::string missing;
  for (const llvm::GlobalObject& object : module.global_objects()) {
    if (!object.isDeclaration() || object.use_empty()) continue;
    if (std::ranges::find(kFromDriver, object.getName()) != std::end(kFromDriver)) continue;
    const auto* function = llvm::dyn_cast<llvm::Function>(&object);
    const std::string name =
        function != nullptr && function->isIntrinsic() ? library_name_of(*function) : llvm::demangle(object.getName());
    if (!name.empty()) missing += (missing.empty() ? "'" : ", '") + name + "'";
  }
  if (missing.empty()) return {};
  return Error{
      "the kernels use " + missing + ", which nothing defines for the GPU" +
      (has_libdevice ? "" : "\n  hint: maths functions need libdevice.10.bc from the CUDA toolkit; set CUDA_HOME")};
}

Result<std::string> emit_ptx(llvm::Module& module, llvm::TargetMachine& machine) {
  char* error = nullptr;
  LLVMMemoryBufferRef ptx = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(reinterpret_cast<LLVMTargetMachineRef>(&machine), llvm::wrap(&module),
                                          LLVMAssemblyFile, &error, &ptx) != 0) {
    return Error{error};
  }
  return llvm::unwrap(ptx)->getBuffer().str();
}

Result<std::string> compile(llvm::Module& module, std::span<char* const> arguments) {
  if (arguments.size() < 2) return Error{"expected an architecture and a PTX version"};
  const auto machine = bitcode::make_nvptx_machine(arguments[0], std::string("+ptx") + arguments[1]);
  if (!machine) return machine.error();
  const bool has_libdevice = arguments.size() > 2;
  if (has_libdevice) {
    if (const Status linked = link_maths(module, arguments[2]); !linked) return linked.error();
  }
  bitcode::optimize(module, **machine);
  if (const Status defined = check_defined(module, has_libdevice); !defined) return defined.error();
  return emit_ptx(module, **machine);
}

}  // namespace
}  // namespace heddle::device::cuda

int main(int argc, char** argv) {
  return heddle::device::bitcode::run_compiler(argc, argv, [](llvm::Module& module, std::span<char* const> arguments) {
    return heddle::device::cuda::compile(module, arguments);
  });
}
