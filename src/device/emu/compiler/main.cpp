// emu-compile, the emulator's LLVM half. It has two jobs:
//
//   emu-compile INSTRUMENTATION run|watch HOST < bitcode > shared object
//   emu-compile 0 lines OFFSET... < shared object > the frames of each offset, one on a line
//
// HOST only keeps different processors apart in the cache.

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/DebugInfo/Symbolize/Symbolize.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Target/TargetMachine.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "base/text.hpp"
#include "device/bitcode/compiler.hpp"
#include "device/emu/compiler/narrow.hpp"
#include "device/emu/compiler/rewrite.hpp"
#include "device/emu/compiler/watch.hpp"
#include "device/emu/kernel_abi.hpp"
#include "os/module.hpp"

namespace heddle::device::emu {
namespace {

[[noreturn]] void fail(const llvm::Twine& why) {
  llvm::errs() << why << '\n';
  std::exit(1);
}

LLVMTargetMachineRef host_machine() {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMInitializeNativeAsmParser();
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  if (LLVMGetTargetFromTriple(LLVM_HOST_TRIPLE, &target, &message) != 0) fail(message);
  return LLVMCreateTargetMachine(target, LLVM_HOST_TRIPLE, LLVMGetHostCPUName(), LLVMGetHostCPUFeatures(),
                                 LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
}

void run_passes(llvm::Module& module, const char* pipeline, LLVMTargetMachineRef machine) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetSLPVectorization(options, 1);
  llvm::ExitOnError()(llvm::unwrap(LLVMRunPasses(llvm::wrap(&module), pipeline, machine, options)));
}

const char* system_library(const char* name) {
  void* const handle = dlopen(name, RTLD_LAZY);
  link_map* library = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0) fail(dlerror());
  return library->l_name;
}

/// Becomes the linker, which writes to standard output.
[[noreturn]] void link(const std::string& object) {
  const std::string emulator = os::own_directory() + "/emu.so";
  execl(HEDDLE_LLD, HEDDLE_LLD, "-shared", "--threads=1", "--eh-frame-hdr", "-z", "defs", "-z", "now", "-o", "-",
        object.c_str(), emulator.c_str(), "--as-needed", system_library(LIBM_SO), system_library(LIBC_SO),
        system_library(LIBGCC_S_SO), nullptr);
  fail(format("cannot run %s: %m\n  hint: install LLD 22 (Debian's lld-22)", HEDDLE_LLD));
}

Result<std::string> compile(llvm::Module& module, std::span<char* const> arguments) {
  const bool watched = !arguments.empty() && llvm::StringRef(arguments[0]) == kWatchArgument;
  watched ? prepare_to_watch(module) : find_narrow_kernels(module);
  // The GPU's optimiser goes first, so that what runs here has the barriers that a GPU would see.
  const auto gpu = bitcode::make_nvptx_machine("sm_90", "+ptx78");
  if (!gpu) return gpu.error();
  bitcode::optimize(module, **gpu);
  if (watched) watch_accesses(module);

  LLVMTargetMachineRef machine = host_machine();
  const Status rewritten =
      rewrite_for_host(module, llvm::Triple(LLVM_HOST_TRIPLE), *llvm::unwrap(LLVMCreateTargetDataLayout(machine)));
  if (!rewritten) return rewritten.error();
  if (llvm::verifyModule(module, &llvm::errs())) fail("the code is not valid once rewritten for the host");
  run_passes(module, "default<O3>", machine);
  guard_stacks(module);

  const std::string object = format("/proc/self/fd/%d", memfd_create("kernels.o", 0));
  char* message = nullptr;
  if (LLVMTargetMachineEmitToFile(machine, llvm::wrap(&module), object.c_str(), LLVMObjectFile, &message) != 0) {
    fail(message);
  }
  link(object);
}

void print_lines(std::span<char* const> offsets) {
  llvm::symbolize::LLVMSymbolizer symbolizer({.PathStyle = llvm::DILineInfoSpecifier::FileLineInfoKind::RawValue});
  for (const char* offset : offsets) {
    const llvm::DIInliningInfo frames = llvm::ExitOnError()(
        symbolizer.symbolizeInlinedCode("/proc/self/fd/0", {.Address = std::strtoull(offset, nullptr, 0)}));
    for (std::uint32_t index = 0; index < frames.getNumberOfFrames(); ++index) {
      const llvm::DILineInfo& frame = frames.getFrame(index);
      // The functions that compilers make of a target region all have one name, which only matters without a line.
      const llvm::StringRef name = frame.FunctionName;
      const bool outlined = name.starts_with("__omp_offloading_") || name.contains("omp_outlined");
      if (frame.Line == 0) {
        llvm::outs() << "in " << name << '\n';
      } else {
        llvm::outs() << "at " << frame.FileName << ':' << frame.Line << (outlined ? "" : " in " + name.str()) << '\n';
      }
    }
  }
}

}  // namespace
}  // namespace heddle::device::emu

int main(int argc, char** argv) {
  using namespace heddle::device;
  if (argc < 3 || llvm::StringRef(argv[2]) != "lines") {
    return bitcode::run_compiler(argc, argv,
                                 [](llvm::Module& module, auto arguments) { return emu::compile(module, arguments); });
  }
  emu::print_lines(std::span(argv, argc).subspan(3));
}
