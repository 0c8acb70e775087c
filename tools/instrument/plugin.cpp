// Puts a check before each access of host code and of cpu device code, after optimisation. check/hooks.hpp has the
// contract. Unlike a sanitizer's checks these tell reads from writes, so data that is only read stays on the fast path.

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <bit>
#include <vector>

#include "base/compiler.hpp"
#include "check/hooks.hpp"
#include "instrument/sweeps.hpp"

namespace heddle::instrument {
namespace {

using check::Hooks;
using llvm::dyn_cast;
using llvm::Instruction;
using llvm::isa;
using llvm::Value;
using Use = check::Use;

constexpr const char* kIsPrepared = "heddle-check";

/// Library functions that write through their arguments, perhaps the very values that were there.
bool writes_for_caller(llvm::StringRef name) {
  name.consume_front("__");
  constexpr std::array kStarts{"MPI_", "H5Dread", "nc_get_", "_ZNSi", "isoc99_", "isoc23_"};
  constexpr std::array kNames{"read",     "pread",  "pread64", "fread",  "fread_unlocked", "recv",
                              "recvfrom", "fgets",  "scanf",   "fscanf", "sscanf",         "sprintf",
                              "snprintf", "strcpy", "strncpy", "memcpy", "memset",         "memmove",
                              "qsort",    "readv",  "getline", "gzread", "strcat"};
  name.consume_back("_chk");
  return llvm::is_contained(kNames, name) ||
         llvm::any_of(kStarts, [&](const char* start) { return name.starts_with(start); });
}

/// Whether the first argument of such a function is only read.
bool only_sends(llvm::StringRef name) {
  return name.starts_with("MPI_") && name.contains_insensitive("send") && !name.contains("replace");
}

bool frees(llvm::StringRef name) {
  return name == "free" || name == "munmap" || name == "omp_free" || name.starts_with("_ZdlPv") ||
         name.starts_with("_ZdaPv");
}

/// Setting a bit-field loads its neighbours only to store them again.
bool is_only_merged(const llvm::LoadInst& load) {
  const Value* value = &load;
  while (value->hasOneUse()) {
    const auto* user = llvm::cast<Instruction>(value->user_back());
    if (const auto* store = dyn_cast<llvm::StoreInst>(user))
      return value != &load && store->getPointerOperand() == load.getPointerOperand();
    if (user->getOpcode() != Instruction::And && user->getOpcode() != Instruction::Or) break;
    value = user;
  }
  return false;
}

Use use_of(const llvm::LoadInst& load) {
  const auto carries = [](const llvm::User* user) { return isa<llvm::StoreInst, llvm::ShuffleVectorInst>(user); };
  return llvm::all_of(load.users(), carries) ? Use::kCopy : Use::kRead;
}

class Instrumenter {
 public:
  explicit Instrumenter(llvm::Function& function)
      : function_(function),
        layout_(function.getDataLayout()),
        builder_(function.getContext()),
        is_device_(function.getParent()->getModuleFlag("openmp-device") != nullptr) {}

  void run(llvm::FunctionAnalysisManager& analyses) {
    for (Instruction& instruction : llvm::instructions(function_)) originals_.push_back(&instruction);
    // Before any check takes an address.
    for (Instruction* instruction : originals_) {
      if (!is_device_ && isa<llvm::AllocaInst>(instruction) && llvm::PointerMayBeCaptured(instruction, true))
        escaping_.insert(instruction);
    }
    std::vector<SweptLoop> loops;
    if (!function_.hasOptNone())
      loops = SweepFinder(function_, analyses).find([&](Instruction& access) { return is_checked(access); });
    start_ = &*function_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    hoist_fixed_variables();
    builder_.SetInsertPoint(start_);
    hooks_ = find_hooks();
    if (is_device_) {
      arena_base_ = hook(offsetof(Hooks, base), builder_.getInt64Ty());
      arena_size_ = hook(offsetof(Hooks, size), builder_.getInt64Ty());
      arena_states_ = hook(offsetof(Hooks, states), builder_.getPtrTy());
    }
    for (const SweptLoop& loop : loops) check_ahead(loop);
    for (Instruction* instruction : originals_) visit(*instruction);
  }

 private:
  /// Checks split the entry block, and a variable outside it would be allocated at run time.
  void hoist_fixed_variables() {
    for (Instruction* instruction : originals_) {
      auto* const variable = dyn_cast<llvm::AllocaInst>(instruction);
      if (variable != nullptr && variable->isStaticAlloca() && start_->comesBefore(variable))
        variable->moveBefore(function_.getEntryBlock().begin());
    }
  }

  Value* size_of(llvm::Type* type) {
    return builder_.CreateTypeSize(builder_.getInt64Ty(), layout_.getTypeStoreSize(type));
  }

  bool may_be_mapped(const Value* pointer) const {
    const Value* const object = llvm::getUnderlyingObject(pointer);
    const auto* const global = dyn_cast<llvm::GlobalVariable>(object);
    return pointer->getType()->getPointerAddressSpace() == 0 && (global == nullptr || !global->isConstant()) &&
           (!isa<llvm::AllocaInst>(object) || escaping_.contains(object));
  }

  /// For a load or a store.
  bool is_checked(const Instruction& access) const {
    const auto* const load = dyn_cast<llvm::LoadInst>(&access);
    return may_be_mapped(llvm::getLoadStorePointerOperand(&access)) && (load == nullptr || !is_only_merged(*load));
  }

  /// Whether `condition` holds and the hook admits the sweep, whose accesses then need no checks.
  Value* admit(const Sweep& sweep, Use use, Value* condition, Instruction* entry) {
    llvm::BasicBlock* const before = entry->getParent();
    builder_.SetInsertPoint(entry);
    builder_.SetCurrentDebugLocation(sweep.accesses.front()->getDebugLoc());
    only_if(condition, true);
    llvm::CallInst* const answer =
        call_hook(offsetof(Hooks, admit_sweep), builder_.getInt1Ty(), sweep.begin, sweep.size, use);
    builder_.SetInsertPoint(entry);
    llvm::PHINode* const is_admitted = builder_.CreatePHI(builder_.getInt1Ty(), 2);
    is_admitted->addIncoming(builder_.getFalse(), before);
    is_admitted->addIncoming(answer, answer->getParent());
    for (const Instruction* access : sweep.accesses) admitted_[access] = is_admitted;
    return is_admitted;
  }

  void check_ahead(const SweptLoop& loop) {
    Value* may_write = loop.is_long;
    for (const Sweep& sweep : loop.reads) {
      Value* const is_admitted = admit(sweep, Use::kRead, loop.is_long, loop.entry);
      may_write = builder_.CreateAnd(may_write, is_admitted);
    }
    for (const Sweep& sweep : loop.writes) admit(sweep, Use::kWrite, may_write, loop.entry);
  }

  void visit(Instruction& instruction) {
    builder_.SetInsertPoint(&instruction);
    if (isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
      if (!is_checked(instruction)) return;
      if (Value* is_admitted = admitted_.lookup(&instruction)) only_if(builder_.CreateNot(is_admitted), false);
      const auto* const load = dyn_cast<llvm::LoadInst>(&instruction);
      check(llvm::getLoadStorePointerOperand(&instruction), size_of(llvm::getLoadStoreType(&instruction)),
            load != nullptr ? use_of(*load) : Use::kWrite);
    } else if (isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
      for (const Use use : {Use::kRead, Use::kWrite})
        check(instruction.getOperand(0), size_of(instruction.getOperand(1)->getType()), use);
    } else if (auto* fill = dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      if (auto* copy = dyn_cast<llvm::MemTransferInst>(fill))
        check(copy->getRawSource(), copy->getLength(), Use::kCopy);
      check(fill->getRawDest(), fill->getLength(), Use::kWrite);
    } else if (auto* intrinsic = dyn_cast<llvm::IntrinsicInst>(&instruction)) {
      visit_intrinsic(*intrinsic);
    } else if (auto* variable = dyn_cast<llvm::AllocaInst>(&instruction)) {
      const auto starts = [](const llvm::User* user) { return isa<llvm::LifetimeIntrinsic>(user); };
      builder_.SetInsertPoint(variable->isStaticAlloca() ? start_ : variable->getNextNode());
      if (llvm::none_of(variable->users(), starts)) renew(*variable);
    } else if (auto* call = dyn_cast<llvm::CallBase>(&instruction); call != nullptr && !is_device_) {
      visit_host_call(*call);
    }
  }

  void visit_intrinsic(llvm::IntrinsicInst& call) {
    switch (call.getIntrinsicID()) {
      case llvm::Intrinsic::lifetime_start:
        if (auto* variable = dyn_cast<llvm::AllocaInst>(call.getArgOperand(0))) renew(*variable);
        break;
      case llvm::Intrinsic::masked_load:
      case llvm::Intrinsic::masked_gather: check_lanes(call, 0, call.getType(), Use::kRead); break;
      case llvm::Intrinsic::masked_store:
      case llvm::Intrinsic::masked_scatter: check_lanes(call, 1, call.getArgOperand(0)->getType(), Use::kWrite); break;
      default: break;
    }
  }

  /// The mask follows the address.
  void check_lanes(llvm::IntrinsicInst& call, unsigned operand, llvm::Type* type, Use use) {
    const auto* const vector = dyn_cast<llvm::FixedVectorType>(type);
    Value* const addresses = call.getArgOperand(operand);
    for (unsigned lane = 0; vector != nullptr && lane < vector->getNumElements(); ++lane) {
      Value* const address = addresses->getType()->isVectorTy()
                                 ? builder_.CreateExtractElement(addresses, lane)
                                 : builder_.CreateConstGEP1_32(vector->getElementType(), addresses, lane);
      Value* const is_active = builder_.CreateExtractElement(call.getArgOperand(operand + 1), lane);
      check(builder_.CreateSelect(is_active, address, llvm::Constant::getNullValue(address->getType())),
            size_of(vector->getElementType()), use);
    }
  }

  void visit_host_call(llvm::CallBase& call) {
    const llvm::Function* const callee = call.getCalledFunction();
    const llvm::StringRef name = callee != nullptr && callee->isDeclaration() ? callee->getName() : "";
    for (unsigned index = 0; index < call.arg_size(); ++index) {
      Value* const argument = call.getArgOperand(index);
      if (!argument->getType()->isPointerTy()) continue;
      if (index == 0 && frees(name)) check(argument, builder_.getInt64(1), Use::kRenew);
      if (writes_for_caller(name) && !call.onlyReadsMemory(index) && (index != 0 || !only_sends(name)))
        check(argument, builder_.getInt64(1), Use::kHandOver);
    }
    const llvm::Attribute allocates = call.getFnAttr(llvm::Attribute::AllocSize);
    const bool maps = (name == "mmap" || name == "mmap64") && call.arg_size() > 1;
    if ((!allocates.isValid() && !maps) || !call.getType()->isPointerTy() || call.isMustTailCall()) return;
    auto* const invoke = dyn_cast<llvm::InvokeInst>(&call);
    builder_.SetInsertPoint(invoke != nullptr
                                ? llvm::SplitEdge(call.getParent(), invoke->getNormalDest())->getTerminator()
                                : call.getNextNode());
    const auto [each, count] = maps ? std::pair(1U, std::optional<unsigned>()) : allocates.getAllocSizeArgs();
    Value* const size = call.getArgOperand(each);
    check(&call, count ? builder_.CreateMul(size, call.getArgOperand(*count)) : size, Use::kRenew);
  }

  void renew(llvm::AllocaInst& variable) {
    if (!escaping_.contains(&variable)) return;
    Value* const count = builder_.CreateZExtOrTrunc(variable.getArraySize(), builder_.getInt64Ty());
    check(&variable, builder_.CreateMul(count, size_of(variable.getAllocatedType())), Use::kRenew);
  }

  /// As a value that the code generator cannot see through. It would load a symbol's address in each block, and take
  /// quadratic time to merge the loads.
  Value* find_hooks() {
    Value* const symbol = function_.getParent()->getOrInsertGlobal(
        check::kHooksSymbol, llvm::ArrayType::get(builder_.getInt8Ty(), sizeof(Hooks)));
    auto* const type = llvm::FunctionType::get(symbol->getType(), {symbol->getType()}, false);
    llvm::CallInst* const copy = builder_.CreateCall(llvm::InlineAsm::get(type, "", "=r,0", false), {symbol});
    copy->setDoesNotAccessMemory();
    copy->setDoesNotThrow();
    return copy;
  }

  /// On the host they change while the program runs, and their order matters.
  Value* hook(std::size_t offset, llvm::Type* type) {
    Value* const field = builder_.CreateConstGEP1_64(builder_.getInt8Ty(), hooks_, offset);
    return builder_.CreateAlignedLoad(type, field, llvm::Align(sizeof(void*)), !is_device_);
  }

  void only_if(Value* condition, bool is_likely) {
    llvm::MDBuilder weights(function_.getContext());
    const llvm::DebugLoc line = builder_.getCurrentDebugLocation();
    builder_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
        condition, builder_.GetInsertPoint(), false,
        is_likely ? weights.createLikelyBranchWeights() : weights.createUnlikelyBranchWeights()));
    builder_.SetCurrentDebugLocation(line);
  }

  /// Whether all of the states have `bits`, or with `is_negated` whether none has any of them.
  Value* all_have(Value* states, std::uint64_t size, std::uint8_t bits, bool is_negated = false) {
    Value* const wanted = builder_.getInt(llvm::APInt::getSplat(8 * std::min<unsigned>(size, 8), llvm::APInt(8, bits)));
    Value* joined = nullptr;
    for (std::uint64_t done = 0; done < size; done += 8) {
      Value* const part = builder_.CreateAlignedLoad(
          wanted->getType(), builder_.CreatePtrAdd(states, builder_.getInt64(done)), llvm::Align(1));
      joined = joined == nullptr ? part
               : is_negated      ? builder_.CreateOr(joined, part)
                                 : builder_.CreateAnd(joined, part);
    }
    return builder_.CreateIsNull(builder_.CreateAnd(is_negated ? joined : builder_.CreateNot(joined), wanted));
  }

  void only_if_kernel_must_ask(Value* address, std::uint64_t size, Use use) {
    Value* const offset = builder_.CreateSub(address, arena_base_);
    only_if(builder_.CreateICmpULT(offset, arena_size_), true);
    Value* const states = builder_.CreatePtrAdd(arena_states_, offset);
    only_if(builder_.CreateNot(all_have(states, size, use == Use::kWrite ? check::kMayWrite : check::kMayRead)), false);
  }

  void only_if_host_must_ask(Value* address, std::uint64_t size, Use use) {
    llvm::Type* const word = builder_.getInt64Ty();
    Value* const page =
        builder_.CreateAnd(builder_.CreateLShr(address, check::kPageBits), hook(offsetof(Hooks, page_mask), word));
    Value* const entry =
        builder_.CreateLoad(word, builder_.CreateGEP(word, hook(offsetof(Hooks, pages), builder_.getPtrTy()), page));
    only_if(builder_.CreateIsNotNull(entry), false);
    if (use > Use::kCopy || !std::has_single_bit(size)) return;
    // With no states to read, any memory will do.
    Value* const has_none = builder_.CreateTrunc(entry, builder_.getInt1Ty());
    Value* const states = builder_.CreateSelect(
        has_none, hooks_, builder_.CreateIntToPtr(builder_.CreateAdd(address, entry), builder_.getPtrTy()));
    Value* const is_free = use == Use::kWrite ? all_have(states, size, check::kHostMayWrite)
                                              : all_have(states, size, check::kHostLacks, true);
    only_if(builder_.CreateOr(has_none, builder_.CreateNot(is_free)), false);
  }

  /// Leaves the builder where it was.
  void check(Value* pointer, Value* size, Use use) {
    if (!may_be_mapped(pointer)) return;
    const bool is_global = isa<llvm::GlobalVariable>(llvm::getUnderlyingObject(pointer));
    Instruction* const place = &*builder_.GetInsertPoint();
    Value* const address = builder_.CreatePtrToInt(pointer, builder_.getInt64Ty());
    const auto* const constant = dyn_cast<llvm::ConstantInt>(size);
    const std::uint64_t bytes = constant != nullptr ? constant->getZExtValue() : UINT64_MAX;
    if (!is_device_ && bytes <= check::kWidestInline) only_if_host_must_ask(address, bytes, use);
    if (is_device_ && bytes <= check::kWidestInline && std::has_single_bit(bytes) && !is_global)
      only_if_kernel_must_ask(address, bytes, use);
    call_hook(offsetof(Hooks, on_access), builder_.getVoidTy(), address, size, use);
    builder_.SetInsertPoint(place);
  }

  llvm::CallInst* call_hook(std::size_t offset, llvm::Type* result, Value* address, Value* size, Use use) {
    llvm::Type* const word = builder_.getInt64Ty();
    llvm::CallInst* const call = builder_.CreateCall(
        llvm::FunctionType::get(result, {word, word, builder_.getInt32Ty()}, false), hook(offset, builder_.getPtrTy()),
        {address, builder_.CreateZExtOrTrunc(size, word), builder_.getInt32(static_cast<std::uint32_t>(use))});
    // Reports know an access by the address that its call returns to.
    call->setCannotMerge();
    call->setDoesNotThrow();
    return call;
  }

  llvm::Function& function_;
  const llvm::DataLayout& layout_;
  llvm::IRBuilder<> builder_;
  const bool is_device_;
  Instruction* start_ = nullptr;  ///< The first that is not a variable.
  Value* hooks_ = nullptr;
  // On the device these hooks never change, so they are read once.
  Value* arena_base_ = nullptr;
  Value* arena_size_ = nullptr;
  Value* arena_states_ = nullptr;
  std::vector<Instruction*> originals_;
  llvm::SmallPtrSet<const Value*, 16> escaping_;
  llvm::DenseMap<const Instruction*, Value*> admitted_;  ///< Whether each access of a sweep has been checked ahead.
};

/// Before optimisation: a sanitizer's attribute keeps the optimiser from inventing loads.
struct Prepare : llvm::PassInfoMixin<Prepare> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    // The emulator instruments GPU code itself.
    if (module.getTargetTriple().isGPU()) return llvm::PreservedAnalyses::all();
    for (llvm::Function& function : module) {
      if (function.isDeclaration() || function.hasFnAttribute(llvm::Attribute::SanitizeAddress)) continue;
      function.addFnAttr(llvm::Attribute::SanitizeAddress);
      function.addFnAttr(kIsPrepared);
    }
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }  // NOLINT(readability-identifier-naming)
};

struct Instrument : llvm::PassInfoMixin<Instrument> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& analyses) {
    if (module.getTargetTriple().isGPU() || module.getNamedValue(check::kHooksSymbol) != nullptr)
      return llvm::PreservedAnalyses::all();
    for (llvm::Function& function : module) {
      if (function.isDeclaration() || function.hasFnAttribute(llvm::Attribute::Naked)) continue;
      if (function.hasFnAttribute(kIsPrepared)) function.removeFnAttr(llvm::Attribute::SanitizeAddress);
      function.removeFnAttr(llvm::Attribute::Memory);
      auto& of_functions = analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module).getManager();
      Instrumenter(function).run(of_functions);
      of_functions.invalidate(function, llvm::PreservedAnalyses::none());
    }
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }  // NOLINT(readability-identifier-naming)
};

void add_passes(llvm::PassBuilder& pipeline) {
  pipeline.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, auto...) { passes.addPass(Prepare()); });
  pipeline.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, auto...) { passes.addPass(Instrument()); });
}

}  // namespace
}  // namespace heddle::instrument

HEDDLE_EXPORT llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "heddle", HEDDLE_VERSION, heddle::instrument::add_passes};
}
