// cuda-compile INSTRUMENTATION ARCHITECTURE PTX_VERSION [LIBDEVICE]: turns a bitcode image into PTX.
#include "device/bitcode/compiler.hpp"

#include <llvm-c/TargetMachine.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <map>

#include "device/cuda/unroll.hpp"
#include "device/gpu/abi.hpp"

namespace heddle::device::cuda {
namespace {

/// The C name of a maths intrinsic that a GPU has no instruction for, or else empty.
std::string library_name_of(const llvm::Function& intrinsic) {
  constexpr llvm::StringLiteral kNames[] = {"acos", "asin",  "atan", "atan2",  "cos",     "cosh",  "exp",   "exp10",
                                            "exp2", "ldexp", "log",  "log10",  "log2",    "pow",   "powi",  "sin",
                                            "sinh", "tan",   "tanh", "lround", "llround", "lrint", "llrint"};
  const llvm::StringRef name = intrinsic.getName().drop_front(llvm::StringRef("llvm.").size()).split('.').first;
  if (!std::ranges::contains(kNames, name)) return "";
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
    if (std::ranges::contains(kFromDriver, object.getName())) continue;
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

/// Finds recursion and arrays of variable length, for which the driver cannot size a thread's stack.
class StackAnalysis {
 public:
  explicit StackAnalysis(const llvm::Module& module) {
    for (const llvm::Function& function : module) {
      if (function.hasAddressTaken()) pointed_to_.emplace(function.getFunctionType(), &function);
    }
  }

  bool is_bounded(const llvm::Function& function) {
    // A function counts as unbounded while it is being visited, which is what a cycle then finds.
    const auto [known, is_new] = bounded_.emplace(&function, false);
    if (!is_new) return known->second;
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if ((local != nullptr && !local->isStaticAlloca()) || (call != nullptr && !is_bounded(*call))) return false;
    }
    return known->second = true;
  }

 private:
  bool is_bounded(const llvm::CallBase& call) {
    if (const auto* callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand())) return is_bounded(*callee);
    const auto [first, last] = pointed_to_.equal_range(call.getFunctionType());
    return std::all_of(first, last, [&](const auto& candidate) { return is_bounded(*candidate.second); });
  }

  std::multimap<const llvm::FunctionType*, const llvm::Function*> pointed_to_;
  std::map<const llvm::Function*, bool> bounded_;
};

void mark_unbounded_stack(llvm::Module& module) {
  StackAnalysis stack(module);
  if (std::ranges::all_of(module, [&](const llvm::Function& function) { return stack.is_bounded(function); })) return;
  llvm::Type* byte = llvm::Type::getInt8Ty(module.getContext());
  module.getOrInsertGlobal(gpu::kUnboundedStackName, byte)->setInitializer(llvm::Constant::getNullValue(byte));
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
  if (mark_reading_loops(module)) bitcode::optimize(module, **machine, "function(instsimplify,adce,loop-unroll<O3>)");
  if (const Status defined = check_defined(module, has_libdevice); !defined) return defined.error();
  mark_unbounded_stack(module);
  return emit_ptx(module, **machine);
}

}  // namespace
}  // namespace heddle::device::cuda

int main(int argc, char** argv) {
  return heddle::device::bitcode::run_compiler(argc, argv, [](llvm::Module& module, std::span<char* const> arguments) {
    return heddle::device::cuda::compile(module, arguments);
  });
}
