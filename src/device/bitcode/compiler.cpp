#include "device/bitcode/compiler.hpp"

#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include <cstdlib>
#include <map>
#include <vector>

#include "device/gpu/abi.hpp"
#include "os/report.hpp"

extern "C" const char heddle_device_runtime[], heddle_device_runtime_end[];

namespace heddle::device::bitcode {
namespace {

constexpr const char* kTriple = "nvptx64-nvidia-cuda";
constexpr unsigned kSharedAddressSpace = 3;

bool is_kernel(const llvm::GlobalValue& value) {
  const auto* function = llvm::dyn_cast<llvm::Function>(&value);
  return function != nullptr && function->getCallingConv() == llvm::CallingConv::PTX_Kernel;
}

bool host_may_ask_for(const llvm::GlobalValue& value) {
  if (llvm::isa<llvm::Function>(value)) return is_kernel(value);
  return value.getAddressSpace() != kSharedAddressSpace && !value.hasHiddenVisibility();
}

/// Turns `llvm.global_ctors` or `llvm.global_dtors` into a kernel.
void make_list_kernel(llvm::Module& module, const char* list_name, const char* kernel_name, bool backwards) {
  llvm::GlobalVariable* list = module.getNamedGlobal(list_name);
  if (list == nullptr) return;
  std::multimap<std::uint64_t, llvm::Value*> by_priority;
  for (llvm::Value* operand : list->getInitializer()->operands()) {
    auto* entry = llvm::cast<llvm::Constant>(operand);
    by_priority.emplace(entry->getAggregateElement(0U)->getUniqueInteger().getZExtValue(),
                        entry->getAggregateElement(1U));
  }
  list->eraseFromParent();
  if (by_priority.empty()) return;

  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), false);
  auto* kernel = llvm::Function::Create(type, llvm::Function::ExternalLinkage, kernel_name, module);
  kernel->setCallingConv(llvm::CallingConv::PTX_Kernel);
  auto* block = llvm::BasicBlock::Create(module.getContext(), "", kernel);
  for (const auto& entry : by_priority) {
    llvm::CallInst::Create(type, entry.second)->insertInto(block, backwards ? block->begin() : block->end());
  }
  llvm::ReturnInst::Create(module.getContext(), block);
}

/// The OpenMP optimiser ran when the program was built. Now it could only add calls that nothing would link.
void retire_openmp_optimizer(llvm::Module& module) {
  llvm::NamedMDNode* flags = module.getModuleFlagsMetadata();
  if (flags == nullptr) return;
  const std::vector<llvm::MDNode*> all(flags->op_begin(), flags->op_end());
  flags->clearOperands();
  for (llvm::MDNode* flag : all) {
    if (!llvm::cast<llvm::MDString>(flag->getOperand(1))->getString().starts_with("openmp")) flags->addOperand(flag);
  }
}

/// The runtime needs the optimiser to tell it the sizes of the variables.
void optimize_around_copyprivate(llvm::Module& module) {
  llvm::Function* entry_point = module.getFunction("__kmpc_copyprivate");
  if (entry_point == nullptr) return;
  for (llvm::User* user : entry_point->users()) {
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(user))
      call->getFunction()->removeFnAttr(llvm::Attribute::OptimizeNone);
  }
}

Status add_runtime(llvm::Module& module, std::uint32_t instrumentation) {
  const llvm::StringRef bytes(heddle_device_runtime, heddle_device_runtime_end - heddle_device_runtime);
  auto runtime = llvm::cantFail(llvm::getLazyBitcodeModule({bytes, "device runtime"}, module.getContext()));
  // What the runtime keeps alive for a link ahead of time would be dead code here.
  runtime->getNamedGlobal("llvm.compiler.used")->eraseFromParent();
  if (Status linked = link_library(module, std::move(runtime)); !linked) return linked;
  if (llvm::GlobalVariable* kind = module.getNamedGlobal("__omp_rtl_debug_kind")) {
    kind->setInitializer(llvm::ConstantInt::get(kind->getValueType(), instrumentation));
    kind->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  make_list_kernel(module, "llvm.global_ctors", gpu::kConstructorKernel, false);
  make_list_kernel(module, "llvm.global_dtors", gpu::kDestructorKernel, true);
  retire_openmp_optimizer(module);
  optimize_around_copyprivate(module);
  llvm::internalizeModule(module, host_may_ask_for);
  return {};
}

/// The user reads this program's output only if it fails, and remarks would then hide the reason.
void report_only_errors(const llvm::DiagnosticInfo* diagnostic, void* /*context*/) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::DiagnosticPrinterRawOStream printer(llvm::errs());
  diagnostic->print(printer);
  llvm::errs() << '\n';
  std::exit(1);
}

Result<std::string> compile(std::uint32_t instrumentation, std::span<char* const> arguments, Backend backend) {
  const auto input = llvm::MemoryBuffer::getSTDIN();
  if (!input) return Error{"cannot read the image: " + input.getError().message()};
  static auto* const context = new llvm::LLVMContext;  // Taking it apart would only cost time.
  context->setDiagnosticHandlerCallBack(report_only_errors);
  auto parsed = llvm::parseBitcodeFile(**input, *context);
  if (!parsed) return Error{"cannot read the image's bitcode: " + llvm::toString(parsed.takeError())};
  llvm::Module& module = *parsed->release();
  if (!module.getTargetTriple().isNVPTX()) return Error{"the image is for " + module.getTargetTriple().str()};
  if (const Status added = add_runtime(module, instrumentation); !added) return added.error();
  return backend(module, arguments);
}

// LLVM's shared library has another C++ library than this program, and so another handler.
[[gnu::constructor]] void handle_failing_allocations() {
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { os::fatal("out of memory"); });
  llvm::install_out_of_memory_new_handler();
}

}  // namespace

Status link_library(llvm::Module& module, std::unique_ptr<llvm::Module> library) {
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  const auto hide = [](llvm::Module& linked, const llvm::StringSet<>& added) {
    llvm::internalizeModule(linked, [&](const llvm::GlobalValue& value) {
      return !added.contains(value.getName()) || value.hasProtectedVisibility();
    });
  };
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded, hide)) {
    return Error{"cannot link the image with its libraries"};
  }
  for (llvm::Function& function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
  }
  return {};
}

Result<std::unique_ptr<llvm::TargetMachine>> make_nvptx_machine(const std::string& architecture,
                                                                const std::string& features) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  const llvm::Triple triple(kTriple);
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) return Error{error};
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, architecture, features, {}, std::nullopt, std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

// Through the C interface, whose header compiles in a tenth of the time.
void optimize(llvm::Module& module, llvm::TargetMachine& machine, const char* passes) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetSLPVectorization(options, 1);
  llvm::cantFail(llvm::unwrap(
      LLVMRunPasses(llvm::wrap(&module), passes, reinterpret_cast<LLVMTargetMachineRef>(&machine), options)));
  LLVMDisposePassBuilderOptions(options);
}

int run_compiler(int argc, char** argv, Backend backend) {
  if (argc < 2) {
    llvm::errs() << "usage: " << argv[0] << " INSTRUMENTATION [ARGUMENTS...] <IMAGE >CODE\n";
    return 2;
  }
  const Result<std::string> code = compile(std::strtoul(argv[1], nullptr, 10), {argv + 2, argv + argc}, backend);
  if (!code) {
    llvm::errs() << code.error().message << '\n';
    return 1;
  }
  llvm::outs() << *code;
  return 0;
}

}  // namespace heddle::device::bitcode
