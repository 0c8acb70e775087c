#include "device/emu/compiler/rewrite.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Pass.h>
#include <llvm/Transforms/IPO/ExpandVariadics.h>

#include "base/text.hpp"
#include "device/emu/compiler/instructions.hpp"
#include "device/emu/compiler/narrow.hpp"
#include "device/emu/compiler/thread_loop.hpp"
#include "device/emu/compiler/waiting.hpp"
#include "device/emu/compiler/watch.hpp"

namespace heddle::device::emu {
namespace {

using llvm::Constant;
using llvm::Function;
using llvm::GlobalVariable;
using llvm::Instruction;
using llvm::Module;
using llvm::StringRef;
using llvm::Value;

bool is_kernel(const Function& function) { return function.getCallingConv() == llvm::CallingConv::PTX_Kernel; }

/// The variables that the host may ask for by name.
llvm::SmallVector<GlobalVariable*> take_exported_variables(Module& module) {
  llvm::SmallPtrSet<const Value*, 16> used;
  for (GlobalVariable& list : llvm::make_early_inc_range(module.globals())) {
    // Flang leaves several of these lists, with numbers after their names.
    if (!list.getName().starts_with("llvm.used") && !list.getName().starts_with("llvm.compiler.used")) continue;
    for (const Value* entry : list.getInitializer()->operands()) used.insert(entry->stripPointerCasts());
    list.eraseFromParent();
  }
  llvm::SmallVector<GlobalVariable*> exported;
  for (GlobalVariable& variable : module.globals()) {
    if (variable.isDeclaration() || variable.getAddressSpace() == kSharedSpace || variable.hasAppendingLinkage())
      continue;
    if (variable.hasLocalLinkage() && !used.contains(&variable)) continue;
    variable.setConstant(false);
    exported.push_back(&variable);
  }
  return exported;
}

/// Builds the `ProgramRecord`.
class RecordWriter {
 public:
  explicit RecordWriter(Module& module) : module_(module) {}

  void add_kernel(const Entry& entry, Function* start, bool may_block) {
    kernels_.push_back(record({text(entry.function->getName()), start, number(entry.parameters),
                               number(may_block ? 1 : 0), number(static_cast<std::uint64_t>(entry.narrowing))}));
  }

  void add_exported(GlobalVariable& variable) {
    exported_.push_back(variable_record(variable, variable.getName(), &variable));
  }

  /// These two ignore a variable that is not watched.
  void add_global(GlobalVariable& variable) { add_watched(watched_globals_, variable, &variable); }
  void add_shared(GlobalVariable& variable, std::uint64_t offset) {
    add_watched(watched_shared_, variable, number(offset));
  }

  GlobalVariable* finish(std::uint64_t static_shared_bytes) {
    const auto table = [&](const Records& records) { return record({store(record(records)), number(records.size())}); };
    return store(record({table(kernels_), table(exported_), number(static_shared_bytes), table(watched_globals_),
                         table(watched_shared_)}));
  }

 private:
  using Records = llvm::SmallVector<Constant*>;

  void add_watched(Records& records, GlobalVariable& variable, Constant* address) {
    if (!variable.hasAttribute(kWatchedSizeAttribute)) return;
    records.push_back(variable_record(variable, llvm::demangle(variable.getName()), address));
  }

  Constant* variable_record(const GlobalVariable& variable, StringRef name, Constant* address) {
    std::uint64_t size = module_.getDataLayout().getTypeAllocSize(variable.getValueType());
    if (variable.hasAttribute(kWatchedSizeAttribute)) {
      size = std::stoull(variable.getAttribute(kWatchedSizeAttribute).getValueAsString().str());
    }
    return record({text(name), address, number(size)});
  }

  Constant* number(std::uint64_t value) {
    return llvm::ConstantInt::get(llvm::Type::getInt64Ty(module_.getContext()), value);
  }
  Constant* record(llvm::ArrayRef<Constant*> fields) {
    return llvm::ConstantStruct::getAnon(module_.getContext(), fields);
  }
  Constant* text(StringRef characters) {
    return store(llvm::ConstantDataArray::getString(module_.getContext(), characters));
  }

  GlobalVariable* store(Constant* value) {
    return new GlobalVariable(module_, value->getType(), true, GlobalVariable::PrivateLinkage, value);
  }

  Module& module_;
  Records kernels_;
  Records exported_;
  Records watched_globals_;
  Records watched_shared_;
};

/// Gives each shared variable an offset in the team's memory, and returns where the dynamic part starts.
Result<std::uint64_t> place_shared_variables(Module& module, RecordWriter& records) {
  llvm::SmallVector<Constant*> variables;
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() != kSharedSpace) continue;
    // Those that are only declared all stand for dynamic shared memory, which comes last.
    variables.insert(variable.isDeclaration() ? variables.end() : variables.begin(), &variable);
  }
  llvm::convertUsersOfConstantsToInstructions(variables);

  const llvm::DataLayout& layout = module.getDataLayout();
  std::uint64_t size = 0;
  for (Constant* each : variables) {
    auto* const variable = llvm::cast<GlobalVariable>(each);
    const bool dynamic = variable->isDeclaration();
    const std::uint64_t offset =
        llvm::alignTo(size, dynamic ? llvm::Align(kSharedAlignment) : layout.getPreferredAlign(variable));
    size = dynamic ? offset : offset + layout.getTypeAllocSize(variable->getValueType());
    records.add_shared(*variable, offset);
    variable->removeDeadConstantUsers();
    llvm::DenseMap<Function*, Value*> addresses;
    for (llvm::Use& use : llvm::make_early_inc_range(variable->uses())) {
      auto* const user = llvm::dyn_cast<Instruction>(use.getUser());
      if (user == nullptr) {
        return Error{format("a global variable starts out with the address of the shared variable '%s'",
                            variable->getName().str().c_str())};
      }
      Value*& address = addresses[user->getFunction()];
      if (address == nullptr) {
        Emitter emit(&*user->getFunction()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
        Value* const base = emit.fixed_register(offsetof(Registers, shared), emit.getPtrTy());
        address = emit.CreateAddrSpaceCast(emit.CreateConstInBoundsGEP1_64(emit.getInt8Ty(), base, offset),
                                           variable->getType());
      }
      use.set(address);
    }
    variable->eraseFromParent();
  }
  return size;
}

/// The host's function that stands for one which a GPU's driver or math library provides. Empty for any other name:
/// what would not link for a GPU must not work here.
std::string host_function_for(StringRef name) {
  if (name == "printf" || name == "vprintf") return "heddle_emu_vprintf";
  if (name == "__assertfail") return "heddle_emu_assertion_failed";
  if (name.starts_with("heddle_emu_") || name == "malloc" || name == "free") return name.str();
  if (name.consume_front("__nv_")) name.consume_front("fast_");
  return is_in_math_library(name.str()) ? name.str() : "";
}

/// Hides all that the program defines, so that no name clashes with the host's, and binds what it does not.
Status resolve_names(Module& module) {
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.isDeclaration() || value.hasAppendingLinkage()) continue;
    value.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (auto* const object = llvm::dyn_cast<llvm::GlobalObject>(&value)) {
      object->setComdat(nullptr);
      object->setSection("");
    }
    // The code generator calls the host's library by name.
    if (!host_function_for(value.getName()).empty() || value.getName().starts_with("mem")) {
      value.setName(value.getName() + ".device");
    }
  }
  std::string missing;
  for (llvm::GlobalObject& object : module.global_objects()) {
    object.removeDeadConstantUsers();
    if (!object.isDeclaration() || object.use_empty() || object.getName().starts_with("llvm.")) continue;
    object.setVisibility(llvm::GlobalValue::DefaultVisibility);
    object.setDSOLocal(false);
    const std::string name = host_function_for(object.getName());
    if (name.empty() && object.hasExternalWeakLinkage()) {
      object.replaceAllUsesWith(Constant::getNullValue(object.getType()));
    } else if (name.empty()) {
      missing += format("%s'%s'", missing.empty() ? "" : ", ", llvm::demangle(object.getName()).c_str());
    } else if (llvm::GlobalValue* const known = module.getNamedValue(name); known == nullptr) {
      object.setName(name);
    } else if (known != &object) {
      object.replaceAllUsesWith(known);
    }
  }
  if (!missing.empty()) return Error{"the device code uses " + missing + ", which nothing defines for the GPU"};
  return {};
}

/// What held of a GPU's registers and barriers does not hold of the loads and calls that replace them.
void forget_gpu_attributes(Function& function) {
  using llvm::Attribute;
  llvm::AttributeMask stale;
  for (const Attribute::AttrKind kind :
       {Attribute::Memory, Attribute::Speculatable, Attribute::NoSync, Attribute::NoFree, Attribute::NoRecurse,
        Attribute::NoCallback, Attribute::WillReturn, Attribute::Convergent}) {
    stale.addAttribute(kind);
  }
  stale.addAttribute("target-cpu").addAttribute("target-features").addAttribute("frame-pointer");
  function.removeFnAttrs(stale);
  function.setUWTableKind(llvm::UWTableKind::Async);
  for (const llvm::Use& use : function.uses()) {
    if (auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser())) call->removeFnAttrs(stale);
  }
}

void fail_below_stack_limit(Instruction& place, Value* bytes) {
  Emitter emit(&place);
  const auto as_number = [&](Value* pointer) { return emit.CreatePtrToInt(pointer, emit.getInt64Ty()); };
  Value* const limit = emit.CreateLoad(emit.getPtrTy(), emit.register_address(offsetof(Registers, stack_limit)));
  Value* const room = emit.CreateSub(as_number(emit.CreateStackSave()), as_number(limit));
  emit.enter_rare_branch(bytes != nullptr ? emit.CreateOr(emit.CreateIsNeg(room), emit.CreateICmpULT(room, bytes))
                                          : emit.CreateIsNeg(room));
  emit.fail(format("a thread's stack grew past a GPU's limit of %zu KiB", kMaxStackBytes >> 10));
}

void guard_stack(Function& function) {
  const llvm::DataLayout& layout = function.getDataLayout();
  llvm::SmallVector<llvm::AllocaInst*> variables;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (auto* const variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) variables.push_back(variable);
  }
  std::uint64_t frame_bytes = 0;
  llvm::erase_if(variables, [&](llvm::AllocaInst* variable) {
    if (!variable->isStaticAlloca()) return false;
    const std::uint64_t bytes = variable->getAllocationSize(layout).value_or(llvm::TypeSize::getZero());
    // One that would take the frame past the limit is left below the check, and so is made only if there is room.
    if (frame_bytes + bytes > kMaxStackBytes) return false;
    frame_bytes += bytes;
    variable->moveBefore(function.getEntryBlock().begin());
    return true;
  });
  for (llvm::AllocaInst* variable : variables) {
    Emitter emit(variable);
    fail_below_stack_limit(*variable,
                           emit.CreateMul(emit.CreateZExtOrTrunc(variable->getArraySize(), emit.getInt64Ty()),
                                          emit.getInt64(layout.getTypeAllocSize(variable->getAllocatedType()))));
  }
  fail_below_stack_limit(*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), nullptr);
}

}  // namespace

bool is_in_math_library(const std::string& name) {
  static void* const library = dlopen(LIBM_SO, RTLD_LAZY);
  Dl_info found{};
  return dladdr(dlsym(library, name.c_str()), &found) != 0 && StringRef(found.dli_fname).ends_with(LIBM_SO);
}

Status rewrite_for_host(Module& module, const llvm::Triple& host, const llvm::DataLayout& host_layout) {
  if (module.getDataLayout().getPointerSize(kSharedSpace) != sizeof(void*)) {
    return Error{"the device code was built with 32-bit pointers"};
  }
  // The GPU's va_list is no host's, so variadic calls are lowered while the module is still the GPU's.
  llvm::legacy::PassManager variadics;
  variadics.add(llvm::createExpandVariadicsPass(llvm::ExpandVariadicsMode::Lowering));
  variadics.run(module);
  // With optimisation, Clang's -g asks for PTX's own line directives, of which the host would make no tables.
  if (llvm::any_of(module.debug_compile_units(), std::mem_fn(&llvm::DICompileUnit::isDebugDirectivesOnly))) {
    llvm::stripNonLineTableDebugInfo(module);
  }
  module.setTargetTriple(host);
  module.setDataLayout(host_layout);

  RecordWriter records(module);
  for (GlobalVariable* variable : take_exported_variables(module)) records.add_exported(*variable);
  for (GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() != kSharedSpace) records.add_global(variable);
  }
  for (Function& function : module) {
    if (narrowing_of(function) != Narrowing::kNone) {
      assume_one_thread(function);
    } else {
      keep_lanes_abreast(function);
    }
  }
  yield_in_polling_loops(module);

  std::uint32_t next_site = 0;
  llvm::SmallVector<Entry> entries;
  for (Function* function : llvm::to_vector(llvm::make_pointer_range(module))) {
    if (function->isDeclaration()) continue;
    Value* thread = nullptr;
    if (is_kernel(*function)) {
      const Result<Entry> entry = loop_over_threads(*function);
      if (!entry) return entry.error();
      entries.push_back(*entry);
      function = entry->function;
      thread = entry->thread;
    }
    forget_gpu_attributes(*function);
    lower_instructions(*function, thread, next_site);
  }
  const Result<std::uint64_t> shared_bytes = place_shared_variables(module, records);
  if (!shared_bytes) return shared_bytes.error();

  const auto blocking = functions_that_may_block(module);
  for (const Entry& entry : entries) {
    const bool may_block = blocking.contains(entry.function);
    const bool loops_over_threads = !may_block && entry.narrowing == Narrowing::kNone;
    if (loops_over_threads) hoist_uniform_arithmetic(entry);
    records.add_kernel(entry, loops_over_threads ? add_loopless_version(entry) : entry.function, may_block);
  }
  GlobalVariable* const program = records.finish(*shared_bytes);
  Status resolved = resolve_names(module);
  program->setName(kProgramSymbol);
  program->setLinkage(GlobalVariable::ExternalLinkage);
  return resolved;
}

void guard_stacks(Module& module) {
  for (Function& function : module) {
    if (!function.isDeclaration()) guard_stack(function);
  }
}

}  // namespace heddle::device::emu
